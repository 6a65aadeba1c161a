"""The limits past which input is refused. Each is far above real use."""

DOCUMENT_BYTES = 512 << 20
ID_BYTES = 4096
TOKEN_BYTES = 1 << 20
DOCUMENT_NESTING = 100
FIELDS = 1000
NESTED_FIELDS = 1000  # Inferred inside objects, beside FIELDS. Past it, values overflow and are not refused.
NESTED_FIELDS_OF_A_KEY = 500  # So that one object whose keys are data leaves room for the others.
PATH_LETTERS = 256  # In the name of such a field.
TEXT_VALUES = 1_000_000  # Strings in one text field of one document.
SYNONYM_LENGTH = 200  # Characters in one synonym or stop word.
SEGMENT_DOCUMENTS = (1 << 31) - 2

QUERY_NESTING = 50
QUERY_SETS = 1024  # Prefixes, wildcards and fuzzy words in one query. Each walks the dictionary.
SLOP = 1000
BOOST = 1e12  # Also the largest field weight.
NESTED_BOOST = 1e100  # The product of the boosts around a clause. It keeps every score finite.
K1 = 1e6  # Scores are rounded to a share of k1 + 1, so a larger one would cost digits.
