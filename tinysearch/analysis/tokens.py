"""The tokenizer as Python sees it: a string's tokens as they are spelt, and their offsets."""

import threading
from collections.abc import Sequence

import numpy as np

from tinysearch.analysis.tokenizer import SPAN_ROOM, WINDOW, Scanner, scan
from tinysearch.native import Ptr, cast, copy, i64, inline, kernel, local, pointer, stack, u8, u32

PADDING = bytes(WINDOW)
SHORT_TEXT = 1 << 14  # Bytes. Each thread keeps room for the tokens of a text this long.
HEAD_BYTES = 8
HEAD_MASKS = [(b"\xdf" * size).ljust(HEAD_BYTES, b"\0") for size in range(HEAD_BYTES)]  # All bits but case.
SPACE = ord(" ")
HIGH_BITS = int.from_bytes(b"\x80" * HEAD_BYTES, signed=True)


def pack_heads(heads: Sequence[str]) -> bytes:
    """The filter for `find_spellings` that passes the ASCII tokens that start with one of these."""
    # The last byte stays free, to show a combining mark that would change the letter before it.
    cut = {head.encode()[: HEAD_BYTES - 1] for head in heads}
    return b"".join([head.ljust(HEAD_BYTES, b"\0") + HEAD_MASKS[len(head)] for head in cut])


ANY_HEAD = pack_heads([""])


@inline
def may_start_with(token: Ptr[u8], heads: Ptr[i64], count: int) -> bool:
    """Whether the token's first bytes are one of the heads, in either case, or are not ASCII.

    Each head is two words: its bytes, and a mask of the bits that must agree.
    """
    first = cast(i64, token)[0]
    passes = first & HIGH_BITS != 0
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
    text: Ptr[u8], size: int, characters: int, heads: Ptr[i64], head_count: int, room: Ptr[u32]
) -> int:
    """List the tokens that pass the filter of heads, and return the bytes of their spellings.

    `room` takes their offsets, in characters; and from word 2 * `size` on, each spelling and a space.
    """
    scanner = local(Scanner)
    scanner.text = text
    scanner.size = size
    spans = stack(u32, SPAN_ROOM)
    spellings = cast(u8, room + 2 * size)
    written = counted_bytes = counted_characters = 0
    while scanner.at < size:
        for i in range(scan(scanner, spans)):
            start, end = spans[2 * i], spans[2 * i + 1]
            if not may_start_with(text + start, heads, head_count):
                continue
            copy(spellings + written, text + start, end - start)
            written += end - start + 1
            spellings[written - 1] = SPACE
            if characters == size:
                room[0], room[1] = start, end
            else:
                room[0] = counted_characters + count_characters(text, counted_bytes, start)
                room[1] = counted_characters = room[0] + count_characters(text, start, end)
                counted_bytes = end
            room += 2
    return written


class Room:
    """Memory for what `list_tokens` writes about a text of up to `size` bytes."""

    def __init__(self, size: int) -> None:
        words = np.empty(3 * size + 1, np.uint32)
        self.address = pointer(words)
        self.words = words.data
        self.bytes = words.data.cast("B")


class ThreadRoom(threading.local):
    def __init__(self) -> None:
        self.room = Room(SHORT_TEXT)


_thread = ThreadRoom()


def find_spellings(text: str, heads: bytes = ANY_HEAD) -> tuple[list[str], Sequence[int]]:
    """The text's tokens, and their offsets: start, end, start, end... valid until this thread's next call."""
    encoded = text.encode("utf-8", "surrogatepass")
    size = len(encoded)
    room = _thread.room if size <= SHORT_TEXT else Room(size)
    written = list_tokens(encoded + PADDING, size, len(text), heads, len(heads) >> 4, room.address)  # type: ignore[arg-type]
    spellings = str(room.bytes[8 * size : 8 * size + written], "utf-8").split(" ")
    spellings.pop()
    return spellings, room.words
