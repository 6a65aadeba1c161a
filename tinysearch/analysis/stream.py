"""A text's tokens, a batch at a time: the tokenizer, then the steps that add tokens to it."""

from tinysearch.analysis.compounds import Compound, add_token, end_join
from tinysearch.analysis.pairs import LastCharacter, add_pair
from tinysearch.analysis.token_list import PART, Token, emit
from tinysearch.analysis.tokenizer import SPAN_ROOM, Scanner, scan
from tinysearch.native import Buffer, Ptr, Struct, cast, inline, routine, size_of, stack, u8, u32


class TokenStream(Struct):
    scanner: Scanner
    splits: bool
    pairs: bool
    compound: Compound
    last_character: LastCharacter
    tokens: Buffer  # The latest batch.


@inline
def start_text(stream: TokenStream, text: Ptr[u8], size: int) -> None:
    stream.scanner.text, stream.scanner.size, stream.scanner.at = text, size, 0
    stream.compound.gap = stream.compound.runs = stream.last_character.end = 0


@inline
def has_more(stream: TokenStream) -> bool:
    return stream.scanner.at < stream.scanner.size


@inline
def batch_of(stream: TokenStream) -> Ptr[Token]:
    return cast(Token, stream.tokens.data)


@routine
def next_batch(stream: TokenStream) -> int:
    """Read some more tokens, and return how many. They come in order of their ends."""
    offsets, tokens = stack(u32, SPAN_ROOM), stream.tokens
    text, size = stream.scanner.text, stream.scanner.size
    tokens.size = 0
    for i in range(scan(stream.scanner, offsets)):
        start, end = offsets[2 * i], offsets[2 * i + 1]
        if stream.splits:
            add_token(stream.compound, tokens, text, size, start, end)
        else:
            emit(tokens, start, end, PART, False)
        if stream.pairs:
            add_pair(stream.last_character, tokens, text, start, end)
    if not has_more(stream):
        end_join(stream.compound, tokens)
    return tokens.size // size_of(Token)
