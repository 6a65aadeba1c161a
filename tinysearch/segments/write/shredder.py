"""Splits packed documents into a batch: the one way in for dicts, JSON and tables alike.

A kernel takes the values that plainly fit their fields, and has no word for any other. It leaves such a
document whole to `preparation.py`, which infers its fields, converts its values or refuses it.
"""

from tinysearch import limits
from tinysearch.codec import records
from tinysearch.codec.records import is_nothing, read_header, skip_value
from tinysearch.codec.strings import ABSENT
from tinysearch.codec.varints import Reader
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    append,
    append_bytes,
    copy,
    inline,
    kernel,
    local,
    routine,
    size_of,
    stack,
    u8,
)
from tinysearch.native.padding import WORD_PADDING
from tinysearch.segments.write import routes
from tinysearch.segments.write.batch import (
    INTEGER,
    KEYWORD,
    SCANNED,
    Batch,
    Value,
    add_string,
    add_value,
    begin_document,
    end_document,
)
from tinysearch.segments.write.routes import Route, route_of
from tinysearch.segments.write.scalars import (
    DOT,
    take_decimal,
    take_moment,
    take_name,
    take_number,
    take_tokens,
)

ADDED, FILLED, LEFT = range(3)  # What became of a document. It FILLED the batch, or was LEFT out of it.
DEPTH = limits.DOCUMENT_NESTING // 2
PATH_BYTES = limits.PATH_LETTERS
PATH_ROOM = PATH_BYTES + 1 + WORD_PADDING
MOST_VALUES = limits.TEXT_VALUES


class Shredder(Struct):
    batch: Ref[Batch]
    reader: Reader
    path: Ptr[u8]
    overflows: bool  # Under this top-level key, a value with no field goes to the overflow.


@inline
def take_scalar(shredder: Shredder, route: Route, path_size: int, kind: int, number: int) -> bool:
    batch, text = shredder.batch, shredder.reader.at
    if kind >= records.STRING:
        shredder.reader.at += number
    if is_nothing(kind, number):
        return True
    if route.kind == routes.TEXTS and kind == records.STRING:
        add_string(batch, route.place, route.use, text, number)
        return True
    if route.kind == routes.KEYWORDS or route.kind == routes.ID:
        return take_name(batch, route, kind, number, text)
    if route.kind == routes.FLOATS and kind == records.DECIMAL:
        return take_decimal(batch, route, number, text)
    if route.kind == routes.INTEGERS or route.kind == routes.FLOATS:
        return take_number(batch, route, kind, number)
    if route.kind == routes.DATES:
        return take_moment(batch, route, kind, number, text)
    if route.kind == routes.BOOLEANS and kind == records.BOOLEAN:
        add_value(batch, route.place, INTEGER, number)
        return True
    if route.kind == routes.UNKNOWN and shredder.overflows and kind <= records.LAST_KIND:
        add_string(batch, batch.routes.overflow, KEYWORD, shredder.path, path_size)
        if kind == records.STRING:
            add_string(batch, batch.routes.overflow, SCANNED, text, number)
        return batch.strings.size - batch.finished.strings < batch.routes.most_bytes
    return False


@routine
def pass_stored(reader: Reader, depth: int) -> bool:
    """Pass a value, and say whether it is sure to unpack."""
    kind, number = read_header(reader)
    if kind == records.LIST or kind == records.MAP:
        for _ in range(number):
            if depth > DEPTH or (kind == records.MAP and not pass_stored(reader, DEPTH + 1)):
                return False
            if not pass_stored(reader, depth + 1):
                return False
        return depth <= DEPTH
    if kind >= records.STRING:
        reader.at += number
    return kind <= records.LAST_KIND


@inline
def read_key(shredder: Shredder, start: int) -> int:
    """Put the next key in the path, from `start` on. Return the path's size, or ABSENT."""
    kind, size = read_header(shredder.reader)
    if kind != records.STRING or start + size > PATH_BYTES:
        return ABSENT
    copy(shredder.path + start, shredder.reader.at, size)
    shredder.reader.at += size
    return start + size


@routine
def take_object(shredder: Shredder, route: Route, path_size: int, count: int, depth: int) -> bool:
    if route.is_opaque or depth > DEPTH:
        return False
    table, overflowed = shredder.batch.routes, shredder.overflows
    shredder.overflows |= (table.is_full or route.is_full) and table.overflow != ABSENT
    shredder.path[path_size] = DOT
    for _ in range(count):
        size = read_key(shredder, path_size + 1)
        if size == ABSENT:
            return False
        child = route_of(table, shredder.path, size)
        if child.is_unstored or not take_value(shredder, child, size, depth + 1):
            return False
    shredder.overflows = overflowed
    return True


@routine
def take_value(shredder: Shredder, route: Route, path_size: int, depth: int) -> bool:
    if route.kind == routes.STORED:
        return pass_stored(shredder.reader, depth)
    kind, number = read_header(shredder.reader)
    is_list = kind == records.LIST and route.kind != routes.ID
    if is_list and route.kind == routes.TOKENS and depth == 0:
        return take_tokens(shredder.batch, route, shredder.reader, number)
    for _ in range(number if is_list else 1):
        if is_list:
            kind, number = read_header(shredder.reader)
        if kind == records.MAP:
            if not take_object(shredder, route, path_size, number, depth + is_list):
                return False
        elif kind == records.LIST or not take_scalar(shredder, route, path_size, kind, number):
            return False
    return True


@inline
def take_document(shredder: Shredder) -> bool:
    """Its record is the entries that are stored, under a header of their own."""
    batch, reader, start = shredder.batch, shredder.reader, shredder.reader.at
    kind, count = read_header(reader)
    if kind != records.MAP:
        return False
    stored, header = 0, batch.records.size
    append(batch.records, 0)
    for _ in range(count):
        entry, size = reader.at, read_key(shredder, 0)
        if size == ABSENT:
            return False
        route = route_of(batch.routes, shredder.path, size)
        if not take_value(shredder, route, size, 0) or reader.at - start > batch.routes.most_bytes:
            return False
        if not route.is_unstored:
            append_bytes(batch.records, entry, reader.at - entry)
            stored += 1
    records.set_map_header(batch.records, header, stored)
    values = (batch.values.size - batch.finished.values) // size_of(Value)
    return batch.ids.size > batch.finished.ids and values <= MOST_VALUES


@routine
def shred(batch: Batch, reader: Reader) -> int:
    """The reader passes the document only if it is added."""
    if not batch.is_open:
        return LEFT
    shredder = local(Shredder)
    shredder.batch, shredder.reader.at, shredder.path = batch, reader.at, stack(u8, PATH_ROOM)
    begin_document(batch)
    if not take_document(shredder):
        return LEFT
    end_document(batch)
    reader.at = shredder.reader.at
    return FILLED if batch.size >= batch.limit else ADDED


@kernel
def add_packed(batch: Batch, packed: Ptr[u8]) -> int:
    reader = local(Reader)
    reader.at = packed
    return shred(batch, reader)


class Chunk(Struct):
    """A packed list of documents."""

    reader: Reader
    count: int
    done: int


@kernel
def add_chunk(batch: Batch, chunk: Chunk) -> int:
    """Go on to the chunk's end, or past a document that fills the batch or is left out."""
    outcome = ADDED
    if not chunk.done:
        read_header(chunk.reader)
    while outcome == ADDED and chunk.done < chunk.count:
        outcome = shred(batch, chunk.reader)
        if outcome == LEFT:
            skip_value(chunk.reader)
        chunk.done += 1
    return outcome


@inline
def append_string(out: Buffer, reader: Reader) -> None:
    _, size = read_header(reader)
    append_bytes(out, reader.at, size)
    reader.at += size


@kernel
def add_prepared(batch: Batch, packed: Ptr[u8]) -> int:
    """Add `[id, record, place, use, value, place, use, value, ...]`, which `preparation.py` has checked."""
    if not batch.is_open:
        return LEFT
    reader = local(Reader)
    reader.at = packed
    begin_document(batch)
    _, count = read_header(reader)
    append_string(batch.ids, reader)
    append_string(batch.records, reader)
    for _ in range(count // 3):
        place, use = read_header(reader)[1], read_header(reader)[1]
        _, number = read_header(reader)
        if use & (SCANNED | KEYWORD):
            add_string(batch, place, use, reader.at, number)
            reader.at += number
        else:
            add_value(batch, place, use, number)
    end_document(batch)
    return FILLED if batch.size >= batch.limit else ADDED
