"""Takes out the punctuation that a token holds and its word does not."""

from tinysearch.analysis.filters import removing

# What `compounds.py` splits at, which leaves the parts joined. A period between digits is no separator.
join_parts = removing(
    r"[-_./@;\s\u2010\u2011\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f](?<!\d\.(?=\d))"
)

# Markdown and plain text write _emphasis_ with underscores, which Unicode counts as part of the word.
strip_emphasis = removing(r"_(?<![^\0]_)_*|_(?<!__)_*+(?![^\0])")
