"""The term dictionary: sorted, prefix-compressed blocks of terms, searched in place.

    block = the size of its terms (varint), up to 16 terms, postings offset, positions offset, their entries
    term  = sizes (prefix << 4 | suffix; a 15 is followed by a varint to add), suffix bytes
    entry = [written, unless ALWAYS], documents << 1 | dense, postings size, positions size (all varints)

Two arrays index the blocks: the sort key of each one's first term, and its offset.
"""

from tinysearch.codec.ordering import compare_bytes, shared_prefix, sort_key
from tinysearch.codec.varints import Reader, read_varint, write_varint
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    append,
    append_buffer,
    append_bytes,
    cast,
    copy,
    extend,
    i64,
    inline,
    kernel,
    load_vector,
    prefetch,
    routine,
    trailing_zeros,
    u8,
)
from tinysearch.store.container import Region, verified

BLOCK_TERMS = 16
LONG = 15
NEARBY = 4  # The blocks whose keys fill a vector.

# Whether a term's occurrences are written as the term itself: `kettl` never is, and `run` sometimes.
# An entry that starts with its documents starts with at least 2, and so reads as ALWAYS.
NEVER, SOMETIMES, ALWAYS = range(3)


class TermInfo(Struct):
    """Where a term's lists are."""

    documents: int
    dense: bool
    written: int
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
    terms: Buffer  # Of the block being filled.
    entries: Buffer
    previous: Buffer
    count: int
    longest: int


@kernel
def end_block(writer: DictionaryWriter) -> None:
    if writer.terms.size:
        cast(i64, extend(writer.offsets, 8))[0] = tell(writer.blocks)
        write_varint(writer.blocks.buffer, writer.terms.size)
        append_buffer(writer.blocks.buffer, writer.terms)
        append_buffer(writer.blocks.buffer, writer.entries)
        writer.terms.size = writer.entries.size = writer.previous.size = 0


@routine
def add_term(writer: DictionaryWriter, term: Ptr[u8], size: int, entry: TermInfo) -> None:
    """Terms come in ascending order, and their lists lie end to end. After the last, call `end_block`."""
    out, entries, previous = writer.terms, writer.entries, writer.previous
    if writer.count % BLOCK_TERMS == 0:
        end_block(writer)
        cast(i64, extend(writer.keys, 8))[0] = sort_key(term, size)
        write_varint(entries, entry.postings_start)
        write_varint(entries, entry.positions_start)
    prefix = shared_prefix(term, previous.data, min(size, previous.size))
    suffix = size - prefix
    append(out, min(prefix, LONG) << 4 | min(suffix, LONG))
    if prefix >= LONG:
        write_varint(out, prefix - LONG)
    if suffix >= LONG:
        write_varint(out, suffix - LONG)
    append_bytes(out, term + prefix, suffix)
    if entry.written != ALWAYS:
        append(entries, entry.written)
    write_varint(entries, entry.documents << 1 | entry.dense)
    write_varint(entries, entry.postings_size)
    write_varint(entries, entry.positions_size)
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
    entries: Reader
    entry_ordinal: int  # Entries are read only when asked for.
    entry: TermInfo


@inline
def start_at(cursor: TermCursor, dictionary: Dictionary, block: int) -> None:
    """Stand just before the block's first term."""
    cursor.dictionary = dictionary
    cursor.ordinal = block * BLOCK_TERMS - 1


@inline
def prefetch_block(dictionary: Dictionary, block: int) -> None:
    start = dictionary.blocks.chunks.data + (dictionary.blocks.start + dictionary.offsets[block])
    prefetch(start)
    prefetch(start + 64)
    prefetch(start + 128)


@routine
def enter_block(cursor: TermCursor) -> None:
    offsets = cursor.dictionary.offsets + cursor.ordinal // BLOCK_TERMS
    cursor.reader.at = verified(cursor.dictionary.blocks, offsets[0], offsets[1] - offsets[0])
    size = read_varint(cursor.reader)
    cursor.entries.at, cursor.entry_ordinal = cursor.reader.at + size, cursor.ordinal - 1


@inline
def next_term(cursor: TermCursor) -> bool:
    """Step forward; False at the end."""
    cursor.ordinal += 1
    if cursor.ordinal >= cursor.dictionary.count:
        return False
    if cursor.ordinal % BLOCK_TERMS == 0:
        enter_block(cursor)
    reader = cursor.reader
    prefix, suffix = reader.at[0] >> 4, reader.at[0] & LONG
    reader.at += 1
    cursor.prefix = prefix + read_varint(reader) if prefix == LONG else prefix
    cursor.suffix_size = suffix + read_varint(reader) if suffix == LONG else suffix
    cursor.suffix = reader.at
    reader.at += cursor.suffix_size
    return True


@routine
def read_term_info(cursor: TermCursor) -> TermInfo:
    """Where the current term's lists are."""
    reader, entry = cursor.entries, cursor.entry
    if (cursor.entry_ordinal + 1) % BLOCK_TERMS == 0 and cursor.entry_ordinal < cursor.ordinal:
        entry.postings_start, entry.postings_size = read_varint(reader), 0
        entry.positions_start, entry.positions_size = read_varint(reader), 0
    for _ in range(cursor.ordinal - cursor.entry_ordinal):
        entry.written = min(reader.at[0], ALWAYS)
        reader.at += entry.written != ALWAYS
        documents = read_varint(reader)
        entry.documents, entry.dense = documents >> 1, documents & 1 == 1
        entry.postings_start += entry.postings_size
        entry.positions_start += entry.positions_size
        entry.postings_size = read_varint(reader)
        entry.positions_size = read_varint(reader)
    cursor.entry_ordinal = cursor.ordinal
    return entry


@inline
def starts_with(cursor: TermCursor, start: Ptr[u8], size: int) -> bool:
    """Whether the term does, given that the one before did, or that `start` was just sought."""
    missing = size - cursor.prefix
    return (
        missing <= 0
        or shared_prefix(cursor.suffix, start + cursor.prefix, min(missing, cursor.suffix_size)) == missing
    )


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


@inline
def seek(cursor: TermCursor, dictionary: Dictionary, term: Ptr[u8], size: int) -> bool:
    """Move to the first term at or after `term`, and say whether it is that term."""
    return seek_from(cursor, dictionary, find_block(cursor, dictionary, term, size), term, size)


@routine
def seek_from(cursor: TermCursor, dictionary: Dictionary, block: int, term: Ptr[u8], size: int) -> bool:
    """`seek`, given the result of `find_block`."""
    start_at(cursor, dictionary, block)
    return step_up_to(cursor, term, size, 0)


@inline
def seek_ahead(cursor: TermCursor, term: Ptr[u8], size: int, matched: int) -> None:
    """`seek` a term that sorts after the cursor's, shares `matched` bytes with it, and is probably close."""
    dictionary, key = cursor.dictionary, sort_key(term, size)
    block = cursor.ordinal // BLOCK_TERMS
    has_keys = (block + NEARBY + 1) * BLOCK_TERMS < dictionary.count
    passed = trailing_zeros(~(load_vector(dictionary.keys + (block + 1)) < key)) if has_keys else NEARBY
    if passed >= NEARBY or (size >= 8 and dictionary.keys[block + passed + 1] == key):
        seek(cursor, dictionary, term, size)
    elif passed:
        seek_from(cursor, dictionary, block + passed, term, size)
    else:
        step_up_to(cursor, term, size, matched)


@inline
def step_up_to(cursor: TermCursor, term: Ptr[u8], size: int, matched: int) -> bool:
    """End a `seek`. The cursor's term sorts before `term`, and shares its first `matched` bytes."""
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
