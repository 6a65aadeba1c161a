"""Document ids: a column from document number to id, and a hash table back.

ids.text    blocks of 16 ids: the start that they share, then the rest of each, padded with NULs to one width
ids.blocks  i64 for each block: its offset << 26 | the size of the shared start << 13 | the width
ids.table   linear probing; a slot is 0, or a fingerprint above the document's number plus one
"""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tinysearch import limits, utf8
from tinysearch.codec.bitmaps import get_bit
from tinysearch.codec.ordering import PADDING, shared_prefix, string_size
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
    load_vector,
    pointer,
    prefetch,
    reserve,
    shift_right,
    stack,
    store_vector,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.native.padding import ID_PADDING, WORD_PADDING
from tinysearch.store.container import Container, ContainerWriter, Region, verified
from tinysearch.store.hashing import hash_bytes

BLOCK_BITS = 4
BLOCK = 1 << BLOCK_BITS
BLOCK_EDGES = BLOCK + 1
FINGERPRINT_BITS = 4  # At least; it also takes what is left of the slot's last byte.
SIZE_BITS = 13
SIZE_MASK = (1 << SIZE_BITS) - 1
READ_AHEAD = 32  # Keys looked up together.
ID_ROOM = limits.ID_BYTES + ID_PADDING


class Table(Struct):
    """The shape of the hash table."""

    slots: int
    slot_bytes: int
    doc_bits: int
    multiplier: int  # Odd, and random for each segment, so that no set of ids crowds one part of the table.


class Ids(Struct):
    text: Ref[Region]
    blocks: Ref[Region]
    entries: Ref[Region]
    table: Table


class Encoder(Struct):
    count: int
    done: int
    live: Ptr[i64]
    blocks: Ptr[i64]
    entries: Ptr[u8]
    table: Table
    written: int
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
def insert(encoder: Encoder, digest: int, doc: int) -> None:
    table = encoder.table
    slot = home_slot(table, digest)
    while read_slot(table, encoder.entries + slot * table.slot_bytes):
        slot = next_slot(table, slot)
    cast(i64, encoder.entries + slot * table.slot_bytes)[0] |= (
        fingerprint(table, digest) << table.doc_bits | doc + 1
    )


@inline
def encode_block(encoder: Encoder, text: Ptr[u8], starts: Ptr[i64], members: int) -> None:
    shared, longest, digests = SIZE_MASK, 0, stack(i64, BLOCK)
    for i in range(members):
        size = starts[i + 1] - starts[i] - 1
        digests[i] = hash_bytes(text + starts[i], size)
        prefetch(encoder.entries + home_slot(encoder.table, digests[i]) * encoder.table.slot_bytes)
        shared = shared_prefix(text + starts[0], text + starts[i], min(shared, size))
        longest = max(longest, size)
    width = longest - shared
    block = extend(encoder.text, shared + members * width)
    fill(block, 0, shared + members * width)
    copy(block, text + starts[0], shared)
    for i in range(members):
        id, size = text + starts[i], starts[i + 1] - starts[i] - 1
        copy(block + (shared + i * width), id + shared, size - shared)
        if not encoder.live or get_bit(encoder.live, encoder.done + i):
            insert(encoder, digests[i], encoder.done + i)
    encoder.blocks[encoder.done >> BLOCK_BITS] = (encoder.written << SIZE_BITS | shared) << SIZE_BITS | width
    encoder.written += shared + members * width
    encoder.done += members


@kernel
def encode_blocks(encoder: Encoder, text: Ptr[u8], size: int) -> int:
    """Encode the whole blocks among these NUL-terminated ids; return how many bytes that used."""
    starts = stack(i64, BLOCK_EDGES)
    starts[0] = 0
    while encoder.done < encoder.count:
        members = min(BLOCK, encoder.count - encoder.done)
        for i in range(members):
            if starts[i] == size:
                return starts[0]
            starts[i + 1] = starts[i] + string_size(text + starts[i]) + 1
        encode_block(encoder, text, starts, members)
        starts[0] = starts[members]
    return starts[0]


def join_ids(ids: Sequence[str]) -> bytes:
    """Ids as the kernels take them, each followed by a NUL. What cannot be an id matches none."""
    text = "\0".join([*ids, ""])
    if text.count("\0") != len(ids):
        return join_ids(["" if "\0" in id else id for id in ids])
    return utf8.encode(text)


def write_ids(
    out: ContainerWriter, joined: Iterable[bytes], count: int, live: NDArray[np.int64] | None = None
) -> None:
    """Write `count` ids, given in pieces from `join_ids`. Only `live` ones, all distinct, can be found."""
    table = _table(count, int.from_bytes(os.urandom(7)) << 7 | 1)
    blocks = np.zeros(-(-count // BLOCK), np.int64)
    entries = np.zeros(table.slots * table.slot_bytes + WORD_PADDING, np.uint8)
    encoder = Encoder(count, 0, pointer(live), pointer(blocks), pointer(entries), table)
    out.add("ids.text")
    rest = b""
    for piece in joined:
        rest += piece
        rest = rest[encode_blocks(encoder, pointer(rest + PADDING), len(rest)) :]
        out.write(encoder.text.view())
        encoder.text.size = 0
    out.add("ids.blocks", blocks)
    out.add("ids.table", entries[:-WORD_PADDING])
    out.meta["ids"] = [count, table.multiplier]


@inline
def block_of(ids: Ids, doc: int) -> tuple[int, int, int]:
    """The offset of the document's block, the size of the start that its ids share, and their width."""
    entry = cast(i64, verified(ids.blocks, (doc >> BLOCK_BITS) * 8, 8))[0]
    return entry >> 2 * SIZE_BITS, entry >> SIZE_BITS & SIZE_MASK, entry & SIZE_MASK


@inline
def prefetch_block_of(ids: Ids, doc: int) -> None:
    prefetch(ids.blocks.chunks.data + (ids.blocks.start + (doc >> BLOCK_BITS) * 8))


@inline
def prefetch_id(ids: Ids, doc: int) -> None:
    offset, shared, width = block_of(ids, doc)
    block = ids.text.chunks.data + (ids.text.start + offset)
    prefetch(block)
    prefetch(block + (shared + (doc & BLOCK - 1) * width + ID_PADDING))  # Where its own part's load ends.


@inline
def copy_to_nul(target: Ptr[u8], source: Ptr[u8], most: int) -> int:
    """Copy up to a NUL or `most` bytes, a vector at a time, and return how many count."""
    size = 0
    while True:
        letters = load_vector(source + size)
        store_vector(target + size, letters)
        step = trailing_zeros(letters == 0)
        if step < 32 or size + 32 >= most:
            return min(size + step, most)
        size += 32


@inline
def spell_id(ids: Ids, doc: int, target: Ptr[u8]) -> int:
    """Write the id, and up to ID_PADDING bytes more. Return its size."""
    offset, shared, width = block_of(ids, doc)
    own = shared + (doc & BLOCK - 1) * width
    block = verified(ids.text, offset, own + width)
    copy_to_nul(target, block, shared)
    return shared + copy_to_nul(target + shared, block + own, width)


@inline
def append_id(ids: Ids, doc: int, out: Buffer) -> None:
    """Append the id, and a NUL after it."""
    target = reserve(out, ID_ROOM)
    size = spell_id(ids, doc, target)
    target[size] = 0
    out.size += size + 1


@kernel
def read_ids(ids: Ids, docs: Ptr[u32], count: int, out: Buffer) -> None:
    for i in range(count):
        append_id(ids, docs[i], out)


@inline
def has_id(ids: Ids, doc: int, key: Ptr[u8], size: int) -> bool:
    held = stack(u8, ID_ROOM)
    return spell_id(ids, doc, held) == size and shared_prefix(held, key, size) == size


@inline
def look_up(ids: Ids, key: Ptr[u8], size: int, digest: int) -> int:
    table = ids.table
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
    sizes, digests = stack(i64, READ_AHEAD), stack(i64, READ_AHEAD)
    slots, doc = ids.entries.chunks.data + ids.entries.start, -1
    while size:
        count = at = 0
        while count < READ_AHEAD and at < size:
            sizes[count] = string_size(keys + at)
            digests[count] = hash_bytes(keys + at, sizes[count])
            prefetch(slots + home_slot(ids.table, digests[count]) * ids.table.slot_bytes)
            count, at = count + 1, at + sizes[count] + 1
        for i in range(count):
            doc = look_up(ids, keys, sizes[i], digests[i])
            keys += sizes[i] + 1
            if out:
                out[0] = doc
                out += 1
        size -= at
    return doc


class IdColumn:
    """A segment's ids. It knows nothing of deletes made after the segment was written."""

    def __init__(self, container: Container) -> None:
        self.count, multiplier = container.meta["ids"]
        text, blocks, entries = (container.region(f"ids.{part}") for part in ("text", "blocks", "table"))
        self.native = Ids(pointer(text), pointer(blocks), pointer(entries), _table(self.count, multiplier))

    def find(self, id: str) -> int:
        """The document with this id, or -1."""
        key = join_ids([id])
        return find_ids(self.native, key + PADDING, len(key), None)  # type: ignore[arg-type]

    def find_joined(self, joined: bytes) -> NDArray[np.int64]:
        docs = np.empty(joined.count(0), np.int64)
        find_ids(self.native, pointer(joined + PADDING), len(joined), pointer(docs))
        return docs

    def read(self, docs: ArrayLike) -> list[str]:
        return self.read_joined(docs).decode().split("\0")[:-1]

    def read_joined(self, docs: ArrayLike) -> bytes:
        numbers, out = np.ascontiguousarray(docs, np.uint32), Buffer()
        read_ids(self.native, pointer(numbers), len(numbers), out)
        return out.view().tobytes()
