"""The term dictionary: sorted, prefix-compressed blocks of terms, searched in place.

    block = postings offset, positions offset (varints), then up to 16 entries
    entry = sizes (prefix << 4 | suffix; a 15 is followed by a varint to add), suffix bytes,
            documents << 1 | dense, postings size, positions size (varints)

Two arrays index the blocks: the sort key of each one's first term, and its offset.
"""

from tinysearch.codec.container import Region, verified
from tinysearch.codec.ordering import compare_bytes, shared_prefix, sort_key
from tinysearch.codec.packing import Reader, read_varint, write_varint
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    append,
    append_bytes,
    cast,
    copy,
    extend,
    i64,
    inline,
    prefetch,
    routine,
    u8,
)

BLOCK_TERMS = 16
LONG = 15


class Entry(Struct):
    """Where a term's lists are."""

    documents: int
    dense: bool
    postings_start: int
    postings_size: int
    positions_start: int
    positions_size: int


class Stream(Struct):
    """The latest bytes of a section; the first `drained` have gone to the file."""

    buffer: Buffer
    drained: int


@inline
def tell(stream: Stream) -> int:
    return stream.drained + stream.buffer.size


class DictionaryWriter(Struct):
    blocks: Stream
    keys: Buffer
    offsets: Buffer
    previous: Buffer
    count: int
    longest: int


@routine
def add_term(writer: DictionaryWriter, term: Ptr[u8], size: int, entry: Entry) -> None:
    """Terms come in ascending order, and their lists lie end to end."""
    out, previous = writer.blocks.buffer, writer.previous
    if writer.count % BLOCK_TERMS == 0:
        cast(i64, extend(writer.keys, 8))[0] = sort_key(term, size)
        cast(i64, extend(writer.offsets, 8))[0] = tell(writer.blocks)
        write_varint(out, entry.postings_start)
        write_varint(out, entry.positions_start)
        previous.size = 0
    prefix = shared_prefix(term, previous.data, min(size, previous.size))
    suffix = size - prefix
    append(out, min(prefix, LONG) << 4 | min(suffix, LONG))
    if prefix >= LONG:
        write_varint(out, prefix - LONG)
    if suffix >= LONG:
        write_varint(out, suffix - LONG)
    append_bytes(out, term + prefix, suffix)
    write_varint(out, entry.documents << 1 | entry.dense)
    write_varint(out, entry.postings_size)
    write_varint(out, entry.positions_size)
    previous.size = prefix
    append_bytes(previous, term + prefix, suffix)
    writer.count += 1
    writer.longest = max(writer.longest, size)


class Dictionary(Struct):
    blocks: Ref[Region]
    keys: Ptr[i64]
    offsets: Ptr[i64]  # One more than there are blocks.
    count: int


class TermCursor(Struct):
    """A place in a dictionary. Its term is the first `prefix` bytes of the one before, then the suffix."""

    dictionary: Ref[Dictionary]
    ordinal: int
    reader: Reader
    prefix: int
    suffix: Ptr[u8]
    suffix_size: int
    entry: Entry


@inline
def start_at(cursor: TermCursor, dictionary: Dictionary, block: int) -> None:
    """Stand just before the block's first term."""
    cursor.dictionary = dictionary
    cursor.ordinal = block * BLOCK_TERMS - 1


@routine
def enter_block(cursor: TermCursor) -> None:
    offsets = cursor.dictionary.offsets + cursor.ordinal // BLOCK_TERMS
    cursor.reader.at = verified(cursor.dictionary.blocks, offsets[0], offsets[1] - offsets[0])
    prefetch(cursor.reader.at + 64)
    prefetch(cursor.reader.at + 128)
    entry = cursor.entry
    entry.postings_start, entry.postings_size = read_varint(cursor.reader), 0
    entry.positions_start, entry.positions_size = read_varint(cursor.reader), 0


@inline
def next_term(cursor: TermCursor) -> bool:
    """Step forward; False at the end."""
    cursor.ordinal += 1
    if cursor.ordinal >= cursor.dictionary.count:
        return False
    if cursor.ordinal % BLOCK_TERMS == 0:
        enter_block(cursor)
    reader, entry = cursor.reader, cursor.entry
    prefix, suffix = reader.at[0] >> 4, reader.at[0] & LONG
    reader.at += 1
    cursor.prefix = prefix + read_varint(reader) if prefix == LONG else prefix
    cursor.suffix_size = suffix + read_varint(reader) if suffix == LONG else suffix
    cursor.suffix = reader.at
    reader.at += cursor.suffix_size
    documents = read_varint(reader)
    entry.documents, entry.dense = documents >> 1, documents & 1 == 1
    entry.postings_start += entry.postings_size
    entry.positions_start += entry.positions_size
    entry.postings_size = read_varint(reader)
    entry.positions_size = read_varint(reader)
    return True


@routine
def spell_next(cursor: TermCursor, term: Ptr[u8]) -> int:
    """Step forward, and turn `term` from the last term into this one. Return its size, or 0 at the end."""
    return spell(cursor, term) if next_term(cursor) else 0


@inline
def spell(cursor: TermCursor, term: Ptr[u8]) -> int:
    """Complete the cursor's term, given the one before or the one just sought. Return its size."""
    if cursor.ordinal >= cursor.dictionary.count:
        return 0
    copy(term + cursor.prefix, cursor.suffix, cursor.suffix_size)
    return cursor.prefix + cursor.suffix_size


@inline
def blocks_up_to(dictionary: Dictionary, key: int) -> int:
    """How many blocks have a key of at most `key`. The search has no branch to mispredict."""
    keys, low = dictionary.keys, 0
    span = (dictionary.count + BLOCK_TERMS - 1) // BLOCK_TERMS
    if span == 0:
        return 0
    while span > 1:
        half = span >> 1
        prefetch(keys + (low + (half >> 1)))
        prefetch(keys + (low + half + (half >> 1)))
        low += half * (keys[low + half] <= key)
        span -= half
    return low + (keys[low] <= key)


@routine
def find_block(cursor: TermCursor, dictionary: Dictionary, term: Ptr[u8], size: int) -> int:
    """The last block that starts at or before the term, else the first."""
    key = sort_key(term, size)
    high = blocks_up_to(dictionary, key)
    if high and dictionary.keys[high - 1] == key and size >= 8:  # Eight bytes do not decide.
        low = blocks_up_to(dictionary, key - 1)
        while low < high:
            middle = (low + high) >> 1
            start_at(cursor, dictionary, middle)
            next_term(cursor)
            if compare_bytes(cursor.suffix, cursor.suffix_size, term, size) <= 0:
                low = middle + 1
            else:
                high = middle
    return max(high - 1, 0)


@routine
def seek(cursor: TermCursor, dictionary: Dictionary, term: Ptr[u8], size: int) -> bool:
    """Move to the first term at or after `term`, and say whether it is that term."""
    start_at(cursor, dictionary, find_block(cursor, dictionary, term, size))
    matched = 0  # The bytes that the previous entry, which sorts before the term, shares with it.
    while next_term(cursor):
        if cursor.prefix < matched:
            return False
        if cursor.prefix == matched:
            shared = shared_prefix(cursor.suffix, term + matched, min(cursor.suffix_size, size - matched))
            matched += shared
            if matched == size:
                return shared == cursor.suffix_size
            if shared < cursor.suffix_size and cursor.suffix[shared] > term[matched]:
                return False
    return False
