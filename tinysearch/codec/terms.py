"""The term dictionary: sorted, prefix-compressed blocks of terms, searched in place.

    block = the size of its terms (varint), up to 16 terms, postings offset, positions offset, their infos
    term  = sizes (prefix << 4 | suffix; a 15 is followed by a varint to add), suffix bytes
    info  = [written, unless ALWAYS], documents << 1 | dense, postings size, positions size (all varints)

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
    prefetch,
    routine,
    u8,
)
from tinysearch.store.container import Region, verified

BLOCK_TERMS = 16
LONG = 15
GALLOP = 8  # How much further each leap of `seek_ahead` goes.

# Whether a term's occurrences are written as the term itself: `kettl` never is, and `run` sometimes.
# The first two are stored as they are. Neither can start `documents << 1`, so ALWAYS need not be stored.
NEVER, SOMETIMES, ALWAYS = 0, 1, 2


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
    infos: Buffer
    previous: Buffer
    count: int
    longest: int


@kernel
def end_block(writer: DictionaryWriter) -> None:
    if writer.terms.size:
        cast(i64, extend(writer.offsets, 8))[0] = tell(writer.blocks)
        write_varint(writer.blocks.buffer, writer.terms.size)
        append_buffer(writer.blocks.buffer, writer.terms)
        append_buffer(writer.blocks.buffer, writer.infos)
        writer.terms.size = writer.infos.size = writer.previous.size = 0


@routine
def add_term(writer: DictionaryWriter, term: Ptr[u8], size: int, info: TermInfo) -> None:
    """Terms come in ascending order, and their lists lie end to end. After the last, call `end_block`."""
    out, infos, previous = writer.terms, writer.infos, writer.previous
    if writer.count % BLOCK_TERMS == 0:
        end_block(writer)
        cast(i64, extend(writer.keys, 8))[0] = sort_key(term, size)
        write_varint(infos, info.postings_start)
        write_varint(infos, info.positions_start)
    prefix = shared_prefix(term, previous.data, min(size, previous.size))
    suffix = size - prefix
    append(out, min(prefix, LONG) << 4 | min(suffix, LONG))
    if prefix >= LONG:
        write_varint(out, prefix - LONG)
    if suffix >= LONG:
        write_varint(out, suffix - LONG)
    append_bytes(out, term + prefix, suffix)
    if info.written != ALWAYS:
        append(infos, info.written)
    write_varint(infos, info.documents << 1 | info.dense)
    write_varint(infos, info.postings_size)
    write_varint(infos, info.positions_size)
    previous.size = prefix
    append_bytes(previous, term + prefix, suffix)
    writer.count += 1
    writer.longest = max(writer.longest, size)


class Dictionary(Struct):
    blocks: Ref[Region]
    keys: Ptr[i64]
    offsets: Ptr[i64]  # One more than there are blocks.
    count: int
    # Of those two arrays. A search of the keys is right if the two that it ends between are sound.
    keys_region: Ref[Region]
    offsets_region: Ref[Region]


class TermCursor(Struct):
    """A place in a dictionary. Its term is the first `prefix` bytes of the one before, then the suffix."""

    dictionary: Ref[Dictionary]
    ordinal: int
    reader: Reader
    prefix: int
    suffix: Ptr[u8]
    suffix_size: int
    infos: Reader
    info_ordinal: int  # Term infos are read only when asked for.
    info: TermInfo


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
    dictionary, block = cursor.dictionary, cursor.ordinal // BLOCK_TERMS
    verified(dictionary.keys_region, 8 * block, 16)  # After the last key come the offsets.
    offsets = cast(i64, verified(dictionary.offsets_region, 8 * block, 16))
    cursor.reader.at = verified(dictionary.blocks, offsets[0], offsets[1] - offsets[0])
    size = read_varint(cursor.reader)
    cursor.infos.at, cursor.info_ordinal = cursor.reader.at + size, cursor.ordinal - 1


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
    reader, info = cursor.infos, cursor.info
    if (cursor.info_ordinal + 1) % BLOCK_TERMS == 0 and cursor.info_ordinal < cursor.ordinal:
        info.postings_start, info.postings_size = read_varint(reader), 0
        info.positions_start, info.positions_size = read_varint(reader), 0
    for _ in range(cursor.ordinal - cursor.info_ordinal):
        is_stored = (reader.at[0] == NEVER) | (reader.at[0] == SOMETIMES)
        info.written = reader.at[0] if is_stored else ALWAYS
        reader.at += is_stored
        documents = read_varint(reader)
        info.documents, info.dense = documents >> 1, documents & 1 == 1
        info.postings_start += info.postings_size
        info.positions_start += info.positions_size
        info.postings_size = read_varint(reader)
        info.positions_size = read_varint(reader)
    cursor.info_ordinal = cursor.ordinal
    return info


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
    """Complete the cursor's term, given the one before or the one just sought. Return its size.

    `term` needs WORD_PADDING.
    """
    if cursor.ordinal >= cursor.dictionary.count:
        return 0
    if cursor.suffix_size <= 8:  # Most are. Calling `copy` for them too slows a fuzzy walk by an eighth.
        cast(i64, term + cursor.prefix)[0] = cast(i64, cursor.suffix)[0]
    else:
        copy(term + cursor.prefix, cursor.suffix, cursor.suffix_size)
    return cursor.prefix + cursor.suffix_size


@inline
def block_count(dictionary: Dictionary) -> int:
    return (dictionary.count + BLOCK_TERMS - 1) // BLOCK_TERMS


@inline
def keys_up_to(keys: Ptr[i64], count: int, key: int) -> int:
    """How many of the ascending keys are at most `key`. The search has no branch to mispredict."""
    if count == 0:
        return 0
    low, span = 0, count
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
    high = keys_up_to(dictionary.keys, block_count(dictionary), key)
    if high and dictionary.keys[high - 1] == key and size >= 8:  # Eight bytes do not decide.
        low = keys_up_to(dictionary.keys, block_count(dictionary), key - 1)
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
    keys, blocks = dictionary.keys, block_count(dictionary)
    block = current = cursor.ordinal // BLOCK_TERMS
    if current + 1 < blocks and keys[current + 1] <= key:
        leap = GALLOP
        while block + leap < blocks and keys[block + leap] <= key:
            block += leap
            leap *= GALLOP
        block += keys_up_to(keys + (block + 1), min(leap, blocks - block) - 1, key)
    if size >= 8 and keys[block] == key:  # Eight bytes do not decide.
        seek(cursor, dictionary, term, size)
        return
    if block != current:
        start_at(cursor, dictionary, block)
        matched = 0
    step_up_to(cursor, term, size, matched)


@inline
def step_up_to(cursor: TermCursor, term: Ptr[u8], size: int, matched: int) -> bool:
    """End a `seek`. The cursor's term sorts before `term`, and shares its first `matched` bytes."""
    if size == 0:
        next_term(cursor)
        return False
    while next_term(cursor):
        # Most terms are still too early: they keep more of the term before than matched, or as much and then
        # have a lesser byte. Asking both in one comparison makes a fuzzy walk an eighth faster.
        if (cursor.prefix << 8) - cursor.suffix[0] > (matched << 8) - term[matched]:
            continue
        if cursor.prefix < matched:
            return False
        shared = shared_prefix(cursor.suffix, term + matched, min(cursor.suffix_size, size - matched))
        matched += shared
        if matched == size:
            return shared == cursor.suffix_size
        if shared < cursor.suffix_size and cursor.suffix[shared] > term[matched]:
            return False
    return False
