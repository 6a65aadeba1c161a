"""Adds each pair of neighbouring characters in the scripts that have no spaces: Lucene's CJK bigrams."""

from tinysearch.analysis.boundaries import properties_of, width_of
from tinysearch.analysis.table import CLASS_MASK, UNSPACED
from tinysearch.analysis.token_list import emit
from tinysearch.native import Buffer, Ptr, Struct, inline, u8

LEAST_LEAD = 0xE0  # The first byte of Thai, which comes before the other such scripts.


class LastCharacter(Struct):
    start: int
    end: int


@inline
def add_pair(last: LastCharacter, tokens: Buffer, text: Ptr[u8], start: int, end: int) -> None:
    """Take the token that was just put out. A pair is stacked on its second character."""
    lead = text[start]
    if lead >= LEAST_LEAD and properties_of(text + start, width_of(lead)) & CLASS_MASK == UNSPACED:
        if last.end == start and start > 0:
            emit(tokens, last.start, end, 1, False)
        last.start, last.end = start, end
