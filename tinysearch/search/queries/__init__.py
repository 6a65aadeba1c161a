"""One file for each type of query: its class, how it compiles, its terms and its explanation."""
