"""A file or pipe as text, decompressed, to be consumed a piece at a time."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import partial

import webencodings

from tinysearch import limits
from tinysearch.sources.batch import Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 256 << 10
SAMPLE_SIZE = 2 << 20  # A table's header and the types of fields are found in so many characters.
UNDECODED = "the text is not in the expected encoding. Pass --encoding with its own, such as cp1252."
ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # A frame, or a skippable one, as from pzstd.


def unpacked(file: io.BufferedReader) -> Iterator[bytes]:
    magic = file.peek(4)
    plain: io.BufferedIOBase = file
    if magic.startswith(b"\x1f\x8b\x08"):
        plain = gzip.GzipFile(fileobj=file)
    elif ZSTD.match(magic):
        plain = zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: 31})
    try:
        # read1 returns what a pipe holds now, so a slow feed is indexed as it comes.
        yield from iter(partial(plain.read if file.seekable() else plain.read1, CHUNK_BYTES), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
        raise Unreadable(f"the compressed data is damaged or cut short ({error}). Fetch it again.") from None


def _decoded(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """A byte-order mark outranks `encoding`. A bad byte becomes a lone surrogate and spoils its record."""
    try:
        named = webencodings.Encoding(encoding, codecs.lookup(encoding))
        yield from webencodings.iter_decode(chunks, named, "surrogateescape")[0]
    except UnicodeError:
        raise Unreadable(UNDECODED) from None


def first_undecoded(text: str) -> int | None:
    """Where the first byte lies that was not of the encoding."""
    try:
        _ = text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


class Stream:
    """`pending` holds the text that has been read and not consumed; it starts on line `line`."""

    def __init__(self, chunks: Iterable[bytes], encoding: str) -> None:
        self.pending, self.line, self.ended = "", 1, False
        self._chunks = _decoded(chunks, encoding)
        self.fill(1)

    def fill(self, size: int) -> None:
        """Read until `size` characters are pending, or to the end."""
        parts, total = [self.pending], len(self.pending)
        while total < size and not self.ended:
            parts.append(next(self._chunks, ""))
            self.ended, total = not parts[-1], total + len(parts[-1])
        self.pending = "".join(filter(None, parts))

    def grow(self) -> None:
        """Read on, because what is pending is not a whole record. Doubling keeps a huge one linear."""
        size, limit = len(self.pending), limits.DOCUMENT_BYTES
        if size > limit:
            cause = f"the record is over the limit of {limit >> 20} MB, or never ends. Split it."
            raise Unreadable(cause, self.line)
        self.fill(min(2 * size if size > CHUNK_BYTES else size, limit) + 1)

    def consume(self, size: int, lines: int) -> None:
        self.pending = self.pending[size:]
        self.line += lines

    def text(self, whole: bool = False) -> str:
        """The pending text, or all that is left, for a reader that cannot pass over a bad byte."""
        while whole and not self.ended:
            self.grow()
        if (at := first_undecoded(self.pending)) is not None:
            raise Unreadable(UNDECODED, self.line + self.pending.count("\n", 0, at))
        return self.pending
