"""Where an index's bytes live: the directory, and the checksummed files in it."""
