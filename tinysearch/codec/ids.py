"""Document ids: a column from document number to id, and a hash table back.

ids.text    blocks of 16 ids, each padded with NULs to its block's longest, so a read is one cache miss
ids.bounds  u32 for each block, and one more: the sum of the widths of the blocks before it
ids.table   linear probing; a slot is 0, or a fingerprint above the document's number plus one
"""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tinysearch.codec.container import Container, ContainerWriter, Region, verified
from tinysearch.codec.hashing import hash_bytes
from tinysearch.codec.packing import get_bit
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    cast,
    copy,
    extend,
    fill,
    i64,
    inline,
    kernel,
    pointer,
    prefetch,
    reserve,
    routine,
    shift_right,
    stack,
    trailing_zeros,
    u8,
    u32,
    wrapping_add,
)

BLOCK = 16
FINGERPRINT_BITS = 4  # At least; it also takes what is left of the slot's last byte.
READ_AHEAD = 16
LOW_BITS = 0x0101010101010101
HIGH_BITS = 0x8080808080808080 - (1 << 64)


class Table(Struct):
    """The shape of the hash table."""

    slots: int
    slot_bytes: int
    doc_bits: int
    multiplier: int  # Odd, and random for each segment, so that no set of ids crowds one part of the table.


class Ids(Struct):
    text: Ref[Region]
    bounds: Ref[Region]
    entries: Ref[Region]
    table: Table


class Encoder(Struct):
    count: int
    done: int
    live: Ptr[i64]
    bounds: Ptr[u32]
    entries: Ptr[u8]
    table: Table
    text: Buffer


def _table(count: int, multiplier: int) -> Table:
    doc_bits = count.bit_length()
    return Table(count + count // 4 + 1, (doc_bits + FINGERPRINT_BITS + 7) // 8, doc_bits, multiplier)


@inline
def home_slot(table: Table, digest: int) -> int:
    return shift_right(shift_right(digest * table.multiplier, 32) * table.slots, 32)


@inline
def next_slot(table: Table, slot: int) -> int:
    return slot + 1 if slot + 1 < table.slots else 0


@inline
def fingerprint(table: Table, digest: int) -> int:
    return digest >> 16 & ((1 << 8 * table.slot_bytes - table.doc_bits) - 1)


@inline
def read_slot(table: Table, place: Ptr[u8]) -> int:
    return cast(i64, place)[0] & ((1 << 8 * table.slot_bytes) - 1)


@inline
def length_of(text: Ptr[u8], most: int) -> int:
    """The bytes before the first NUL, or `most` if that is less."""
    size = 0
    while size < most and text[size]:
        size += 1
    return size


@inline
def insert(encoder: Encoder, digest: int, doc: int) -> None:
    table = encoder.table
    slot = home_slot(table, digest)
    while read_slot(table, encoder.entries + slot * table.slot_bytes):
        slot = next_slot(table, slot)
    cast(i64, encoder.entries + slot * table.slot_bytes)[0] |= (
        fingerprint(table, digest) << table.doc_bits | doc + 1
    )


@kernel
def encode_blocks(encoder: Encoder, text: Ptr[u8], size: int) -> int:
    """Encode the whole blocks among these NUL-terminated ids; return how many bytes that used."""
    lengths = stack(i64, BLOCK)
    used = 0
    while encoder.done < encoder.count:
        members = min(BLOCK, encoder.count - encoder.done)
        end, width = used, 0
        for i in range(members):
            if end == size:
                return used
            lengths[i] = length_of(text + end, size - end)
            width = max(width, lengths[i])
            end += lengths[i] + 1
        block = extend(encoder.text, members * width)
        fill(block, 0, members * width)
        for i in range(members):
            copy(block + i * width, text + used, lengths[i])
            if get_bit(encoder.live, encoder.done + i) if encoder.live else 1:
                insert(encoder, hash_bytes(text + used, lengths[i]), encoder.done + i)
            used += lengths[i] + 1
        encoder.bounds[(encoder.done >> 4) + 1] = encoder.bounds[encoder.done >> 4] + width
        encoder.done += members
    return used


def join_ids(ids: Sequence[str]) -> bytes:
    """Ids as the kernels take them, each followed by a NUL. What cannot be an id matches none."""
    text = "\0".join([*ids, ""])
    if text.count("\0") != len(ids):
        return join_ids(["" if "\0" in id else id for id in ids])
    return text.encode(errors="surrogatepass")


def write_ids(
    out: ContainerWriter, joined: Iterable[bytes], count: int, live: NDArray[np.int64] | None = None
) -> None:
    """Write `count` ids, given in pieces from `join_ids`. Only `live` ones, all distinct, can be found."""
    table = _table(count, int.from_bytes(os.urandom(7)) << 7 | 1)
    bounds = np.zeros(-(-count // BLOCK) + 1, np.uint32)
    entries = np.zeros(table.slots * table.slot_bytes + 8, np.uint8)
    encoder = Encoder(count, 0, pointer(live), pointer(bounds), pointer(entries), table)
    out.add("ids.text")
    rest = b""
    for piece in joined:
        rest += piece
        rest = rest[encode_blocks(encoder, pointer(rest), len(rest)) :]
        out.write(encoder.text.view())
        encoder.text.size = 0
    out.add("ids.bounds", bounds)
    out.add("ids.table", entries[:-8])
    out.meta["ids"] = [count, table.multiplier]


@inline
def bounds_of(ids: Ids, doc: int) -> Ptr[u32]:
    return cast(u32, verified(ids.bounds, (doc >> 4) * 4, 8))


@inline
def offset_of(bounds: Ptr[u32], doc: int) -> int:
    return bounds[0] * BLOCK + (doc & BLOCK - 1) * (bounds[1] - bounds[0])


@inline
def prefetch_id(ids: Ids, doc: int) -> None:
    prefetch(ids.text.chunks.data + ids.text.start + offset_of(bounds_of(ids, doc), doc))


@inline
def append_id(ids: Ids, doc: int, out: Buffer) -> None:
    bounds = bounds_of(ids, doc)
    width = bounds[1] - bounds[0]
    source = verified(ids.text, offset_of(bounds, doc), width)
    target = reserve(out, width + 1)
    size, step = 0, 8
    while step == 8 and size < width:
        word = cast(i64, source + size)[0]
        cast(i64, target + size)[0] = word
        step = trailing_zeros(wrapping_add(word, -LOW_BITS) & ~word & HIGH_BITS) >> 3  # Up to its first NUL.
        size += step
    size = min(size, width)
    target[size] = 0
    out.size += size + 1


@routine
def append_ids(ids: Ids, docs: Ptr[u32], count: int, out: Buffer) -> None:
    """Append each document's id, and a NUL after it."""
    fetched = 0
    for i in range(count):
        while fetched < min(i + READ_AHEAD, count):
            prefetch_id(ids, docs[fetched])
            fetched += 1
        append_id(ids, docs[i], out)


@kernel
def read_ids(ids: Ids, docs: Ptr[u32], count: int, out: Buffer) -> None:
    append_ids(ids, docs, count, out)


@inline
def has_id(ids: Ids, doc: int, key: Ptr[u8], size: int) -> bool:
    bounds = bounds_of(ids, doc)
    width = bounds[1] - bounds[0]
    held = verified(ids.text, offset_of(bounds, doc), width)
    same = 0
    while same < min(size, width) and held[same] == key[same]:
        same += 1
    return same == size and (size == width or held[size] == 0)


@inline
def look_up(ids: Ids, key: Ptr[u8], size: int) -> int:
    table = ids.table
    digest = hash_bytes(key, size)
    slot = home_slot(table, digest)
    while True:
        entry = read_slot(table, verified(ids.entries, slot * table.slot_bytes, table.slot_bytes))
        doc = (entry & (1 << table.doc_bits) - 1) - 1
        if doc < 0 or (entry >> table.doc_bits == fingerprint(table, digest) and has_id(ids, doc, key, size)):
            return doc
        slot = next_slot(table, slot)


@kernel
def find_ids(ids: Ids, keys: Ptr[u8], size: int, out: Ptr[i64]) -> int:
    """Look up NUL-terminated keys, writing each one's document or -1 to `out`, if given. Return the last."""
    at, doc = 0, -1
    while at < size:
        length = length_of(keys + at, size - at)
        doc = look_up(ids, keys + at, length)
        if out:
            out[0] = doc
            out += 1
        at += length + 1
    return doc


class IdColumn:
    """A segment's ids. It knows nothing of deletes made after the segment was written."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self.count, multiplier = container.meta["ids"]
        text, bounds, entries = (container.region(f"ids.{part}") for part in ("text", "bounds", "table"))
        self.native = Ids(pointer(text), pointer(bounds), pointer(entries), _table(self.count, multiplier))

    def find(self, id: str) -> int:
        """The document with this id, or -1."""
        key = join_ids([id])
        return find_ids(self.native, key, len(key), None)  # type: ignore[arg-type]

    def find_many(self, ids: Sequence[str]) -> NDArray[np.int64]:
        return self.find_joined(join_ids(ids))

    def find_joined(self, joined: bytes) -> NDArray[np.int64]:
        docs = np.empty(joined.count(0), np.int64)
        find_ids(self.native, pointer(joined), len(joined), pointer(docs))
        return docs

    def read(self, docs: ArrayLike) -> list[str]:
        return self.read_joined(docs).decode().split("\0")[:-1]

    def read_joined(self, docs: ArrayLike) -> bytes:
        numbers, out = np.ascontiguousarray(docs, np.uint32), Buffer()
        read_ids(self.native, pointer(numbers), len(numbers), out)
        return out.view().tobytes()

    def __getitem__(self, doc: int) -> str:
        """One id, in a fraction of the time that a call to a kernel takes."""
        start, end = self._container.read("ids.bounds", doc // BLOCK * 4, doc // BLOCK * 4 + 8).cast("I")
        offset = start * BLOCK + doc % BLOCK * (end - start)
        return str(self._container.read("ids.text", offset, offset + end - start), "utf-8").rstrip("\0")
