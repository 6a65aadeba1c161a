"""A file or pipe as UTF-8 bytes, decompressed, to be consumed a piece at a time."""

import codecs
import io
import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import zstandard

from tinysearch import limits
from tinysearch.sources.batch import Unreadable

CHUNK_BYTES = 256 << 10
PACKED_CHUNK_BYTES = 16 << 10  # Small, because a chunk may unpack to 30,000 times its size.
NOT_UTF8 = "the text is not UTF-8. Pass --encoding with the one it was saved in, such as cp1252 or utf-16."
DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b\x08": lambda: zlib.decompressobj(wbits=31),
    b"\x28\xb5\x2f": lambda: zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj(),
}


class Stream:
    """`pending` holds the bytes that have been read and not consumed; they start on line `line`."""

    def __init__(self, file: io.BufferedIOBase, encoding: str) -> None:
        self.pending = b""
        self.line = 1
        self.ended = False
        self._chunks = _unpacked(file)
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            self._chunks = _recoded(self._chunks, encoding)
        self.fill(len(codecs.BOM_UTF8) + 1)
        self.pending = self.pending.removeprefix(codecs.BOM_UTF8)

    def fill(self, size: int) -> None:
        """Read until `size` bytes are pending, or to the end."""
        parts, total = [self.pending], len(self.pending)
        while total < size and not self.ended:
            chunk = next(self._chunks, None)
            self.ended = chunk is None
            parts.append(chunk or b"")
            total += len(parts[-1])
        self.pending = b"".join(parts)

    def grow(self) -> None:
        """Read on, because what is pending is not a whole record. Doubling keeps a huge one linear."""
        if len(self.pending) > limits.DOCUMENT_BYTES:
            size = limits.DOCUMENT_BYTES >> 20
            raise Unreadable(
                f"the record is over the limit of {size} MB, or never ends. Split it.", self.line
            )
        doubled = 2 * len(self.pending) if len(self.pending) > CHUNK_BYTES else len(self.pending)
        self.fill(min(doubled, limits.DOCUMENT_BYTES) + 1)

    def consume(self, size: int, lines: int) -> None:
        self.pending = self.pending[size:]
        self.line += lines

    def text(self) -> str:
        """The pending characters."""
        try:
            return codecs.utf_8_decode(self.pending, "strict", self.ended)[0]
        except UnicodeDecodeError as error:
            raise Unreadable(NOT_UTF8, self.line + self.pending.count(b"\n", 0, error.start)) from None


def _unpacked(file: io.BufferedIOBase) -> Iterator[bytes]:
    magic = file.read(3)
    start = DECOMPRESSORS.get(magic)
    # read1 returns what a pipe holds now, so a slow feed is indexed as it comes.
    rest = iter(partial(file.read1, PACKED_CHUNK_BYTES if start else CHUNK_BYTES), b"")
    chunks = itertools.chain([magic], rest)
    return _decompressed(chunks, start) if start else chunks


def _decompressed(chunks: Iterator[bytes], start: Callable[[], Any]) -> Iterator[bytes]:
    """zstandard's own reader takes a truncated file for a short one, so this watches for each frame's end."""
    frame = start()
    try:
        for chunk in chunks:
            while chunk:
                frame = start() if frame.eof else frame
                yield frame.decompress(chunk)
                chunk = frame.unused_data
    except (zlib.error, zstandard.ZstdError) as error:
        raise Unreadable(f"the compressed data is damaged ({error}). Fetch the file again.") from None
    if not frame.eof:
        raise Unreadable("the compressed data is cut short. Fetch the file again.")


def _recoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(chunks, encoding))
    except UnicodeError as error:
        raise Unreadable(f"the text is not {encoding} ({error}). Pass another --encoding.") from None
