"""Building, reading, merging and committing segments."""
