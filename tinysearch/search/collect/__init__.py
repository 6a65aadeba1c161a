"""What a search can make of all its matches, besides ranking them."""
