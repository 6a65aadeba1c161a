"""All the padding that kernels rely on. They move words and vectors, so they pass the ends of their data.

What padding holds never matters. The checked mode (`checking.py`) fails a kernel that goes any further.
"""

# Bytes that can be read after the data.
WORD_PADDING = 8  # Terms, ids and their table, norms and columns are read eight bytes at a time.
TEXT_PADDING = 64  # Text that is tokenised or split into cells is read two vectors at a time.
FILE_PADDING = 64  # Ends a segment file (it is part of the format). Bit packing needs the most, 36.

# Bytes that can be read and written after the data.
BUFFER_PADDING = 128  # After all that was reserved in a `Buffer`.
ID_PADDING = 32  # An id is spelt out a vector at a time.

# Elements that can be written after those asked for.
WORD_LIST_PADDING = 8  # Listing the members of one word of a bitmap.
MEMBER_LIST_PADDING = 64 + WORD_LIST_PADDING  # Listing a given number of members, which ends in a whole word.
SPAN_PADDING = 128  # The tokenizer lists all the tokens of a window, each as two offsets.
