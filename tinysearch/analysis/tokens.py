"""The token stream as Python sees it: a string's tokens as they are spelt, and their offsets."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from tinysearch import utf8
from tinysearch.analysis.chain import Chain
from tinysearch.analysis.stream import TokenStream, batch_of, has_more, next_batch, start_text
from tinysearch.analysis.token_list import PART
from tinysearch.analysis.tokenizer import CASE_BIT, LOWER_A, WINDOW, ZERO, bytes_within
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_buffer,
    append_bytes,
    cast,
    extend,
    i64,
    inline,
    kernel,
    pointer,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.native.memory import MEMORY

PADDING = bytes(WINDOW)
SHORT_TEXT = 1 << 14  # Bytes. Each thread keeps room for the tokens of a text this long.
NUMBERS = 5
HEAD_BYTES = 8
HEAD_MASKS = [
    (b"\xdf" * size).ljust(HEAD_BYTES, b"\0") for size in range(HEAD_BYTES + 1)
]  # All bits but case.


class Tokens(NamedTuple):
    spellings: list[str]
    numbers: Sequence[int]  # For each: its start and end in characters, its position, span and `linked`.


def pack_heads(heads: Sequence[str]) -> bytes:
    """The filter for `find_tokens` that drops the ASCII words which start with none of these."""
    cut = {head.encode()[:HEAD_BYTES] for head in heads}
    return b"".join([head.ljust(HEAD_BYTES, b"\0") + HEAD_MASKS[len(head)] for head in cut])


ANY_HEAD = pack_heads([""])


class Listing(Struct):
    stream: TokenStream
    numbers: Buffer
    spellings: Buffer  # Each ends in a NUL.


@inline
def is_alphanumeric(token: Ptr[u8], size: int) -> bool:
    """Whether it is short, and only ASCII letters and digits, so that it starts as its term does."""
    others = ~(bytes_within(token, CASE_BIT, LOWER_A, 26) | bytes_within(token, 0, ZERO, 10))
    return trailing_zeros(others) >= size


@inline
def has_head(token: Ptr[u8], heads: Ptr[i64], count: int) -> bool:
    """Whether the token starts with one. Each is two words: its bytes, and a mask of the bits that count."""
    first = cast(i64, token)[0]
    passes = False
    for i in range(count):
        passes |= (first ^ heads[2 * i]) & heads[2 * i + 1] == 0
    return passes


@inline
def count_characters(text: Ptr[u8], start: int, end: int) -> int:
    count = 0
    for i in range(start, end):
        count += text[i] & 0xC0 != 0x80
    return count


@kernel
def list_tokens(
    listing: Listing, text: Ptr[u8], size: int, characters: int, heads: Ptr[i64], head_count: int
) -> int:
    """List the tokens that pass the filter of heads; return how many. The output is all in `numbers`."""
    stream = listing.stream
    start_text(stream, text, size)
    listing.numbers.size = listing.spellings.size = 0
    counted_bytes = counted_characters = listed = 0
    position = -1
    while has_more(stream):
        for i in range(next_batch(stream)):
            token = batch_of(stream)[i]
            start, end = token.start, token.end
            position += token.span == PART
            if is_alphanumeric(text + start, end - start) and not has_head(text + start, heads, head_count):
                continue
            append_bytes(listing.spellings, text + start, end - start)
            append(listing.spellings, 0)
            if characters < size:
                counted_characters += count_characters(text, counted_bytes, end)
                counted_bytes = end
                start, end = counted_characters - count_characters(text, start, end), counted_characters
            numbers = cast(u32, extend(listing.numbers, 4 * NUMBERS))
            numbers[0], numbers[1], numbers[2] = start, end, position
            numbers[3], numbers[4] = token.span, token.linked
            listed += 1
    append_buffer(listing.numbers, listing.spellings)
    return listed


class Lister:
    """A listing for one kind of token stream, with its buffers."""

    def __init__(self, chain: Chain) -> None:
        self.listing = Listing()
        self.listing.stream.splits, self.listing.stream.pairs = chain.splits, chain.pairs
        self.address, self.output = pointer(self.listing), self.listing.numbers


class ThreadListers(threading.local):
    def __init__(self) -> None:
        self.listers: dict[Chain, Lister] = {}


_thread = ThreadListers()


def find_tokens(text: str, chain: Chain, heads: bytes = ANY_HEAD) -> Tokens:
    encoded = utf8.encode(text)
    if len(encoded) > SHORT_TEXT:
        lister = Lister(chain)
    else:
        lister = _thread.listers.get(chain) or _thread.listers.setdefault(chain, Lister(chain))
    count = list_tokens(lister.address, encoded + PADDING, len(encoded), len(text), heads, len(heads) >> 4)  # type: ignore[arg-type]
    if not count:
        return Tokens([], ())
    output = MEMORY.from_address(lister.output.data)[: lister.output.size - 1]
    end = 4 * NUMBERS * count
    return Tokens(output[end:].decode().split("\0"), memoryview(output)[:end].cast("I"))
