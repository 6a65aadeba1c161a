"""Sorting matches by fields.

A document sorts by its least value, or its greatest when descending. Documents without one come last in both
directions, and ties go to the earlier document.
"""

from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tinysearch.codec.bitmaps import BATCH_ROOM, BATCH_WORDS, get_bit, list_batch
from tinysearch.codec.columns import DOC_BITS, DOC_MASK, Array, Table, number_at, places_of
from tinysearch.errors import QueryError
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    i64,
    inline,
    kernel,
    local,
    pointer,
    popcount,
    routine,
    stack,
    u32,
)
from tinysearch.schema import Column, Float, Keyword, Schema
from tinysearch.search.conditions import column_field

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment

Sort = str | Sequence[str]

SCORE = "_score"  # The key that stands for the score, unless a field has this name.
LAST = (1 << 32) - 1  # The rank of a document without a value.


class Key(Struct):
    column: Ref[Table]
    descending: int


class Best(Struct):
    """A heap of the first `room` documents so far, the last of them on top."""

    keys: Ptr[Key]
    key_count: int
    entries: Ptr[i64]  # Each is `rank << DOC_BITS | doc`, with the rank by the first key.
    count: int
    room: int


@inline
def ordinal_of(key: Key, doc: int) -> int:
    """The ordinal that the document sorts by; 0 if it has none."""
    column = key.column
    if not column.is_ragged:
        return number_at(column.ordinals, doc)
    first, end = places_of(column, doc)
    return number_at(column.ordinals, end - 1 if key.descending else first) if first < end else 0


@inline
def rank_of(key: Key, ordinal: int) -> int:
    """Ranks ascend in the key's order, and wrap ordinal 0 around to `LAST`."""
    return (-ordinal if key.descending else ordinal) - 1 & LAST


@routine
def precedes(best: Best, left: int, right: int) -> bool:
    if left >> DOC_BITS == right >> DOC_BITS:
        for number in range(1, best.key_count):
            key = best.keys[number]
            ours = rank_of(key, ordinal_of(key, left & DOC_MASK))
            theirs = rank_of(key, ordinal_of(key, right & DOC_MASK))
            if ours != theirs:
                return ours < theirs
    return left < right


@routine
def sink(best: Best, at: int, entry: int) -> None:
    """Put the entry at `at`, or as far below as it belongs."""
    entries, child = best.entries, 2 * at + 1
    while child < best.count:
        if child + 1 < best.count and precedes(best, entries[child], entries[child + 1]):
            child += 1
        if precedes(best, entries[child], entry):
            break
        entries[at] = entries[child]
        at, child = child, 2 * child + 1
    entries[at] = entry


@routine
def offer(best: Best, entry: int) -> int:
    """Keep the entry if it is among the first. Return the greatest entry that is still worth offering."""
    entries = best.entries
    if best.count < best.room:
        entries[best.count] = entry
        best.count += 1
        if best.count < best.room:
            return LAST << DOC_BITS | DOC_MASK
        for at in range(best.count >> 1, -1, -1):
            sink(best, at, entries[at])
    elif precedes(best, entry, entries[0]):
        sink(best, 0, entry)
    return entries[0] if best.key_count == 1 else entries[0] | DOC_MASK


@inline
def walk_in_order(best: Best, matches: Ptr[i64], budget: int) -> bool:
    """Offer matches in the first key's order until no later one can enter. False if that takes too long."""
    key, limit = best.keys[0], LAST << DOC_BITS
    column = key.column
    for step in range(column.distinct):
        ordinal = column.distinct - step if key.descending else step + 1
        rank = rank_of(key, ordinal)
        for at in range(number_at(column.starts, ordinal), number_at(column.starts, ordinal + 1)):
            doc = number_at(column.docs, at)
            budget -= 1
            if rank << DOC_BITS | doc > limit or budget < 0:
                return budget >= 0
            if get_bit(matches, doc) and ordinal_of(key, doc) == ordinal:
                limit = offer(best, rank << DOC_BITS | doc)
    return best.count == best.room


@inline
def scan_matches(best: Best, matches: Ptr[i64], words: int) -> None:
    key, limit = best.keys[0], LAST << DOC_BITS | DOC_MASK
    docs = stack(u32, BATCH_ROOM)
    for start in range(0, words, BATCH_WORDS):
        for i in range(list_batch(matches, start, words, docs)):
            entry = rank_of(key, ordinal_of(key, docs[i])) << DOC_BITS | docs[i]
            if entry <= limit:
                limit = offer(best, entry)


@kernel
def first_documents(
    keys: Ptr[Key], key_count: int, matches: Ptr[i64], words: int, k: int, out: Ptr[i64]
) -> int:
    """Write the first `k` matches in order; return how many there are."""
    total = 0
    for word in range(words):
        total += popcount(matches[word])
    best = local(Best)
    best.keys, best.key_count, best.entries, best.room = keys, key_count, out, min(k, total)
    if not best.room:
        return 0
    # A walk meets a match every `documents / total` steps, unless matching and the order are correlated.
    if best.room * (words * 64 // total) > total or not walk_in_order(best, matches, 2 * total):
        best.count = 0
        scan_matches(best, matches, words)
    while best.count:
        last = out[0]
        best.count -= 1
        sink(best, 0, out[best.count])
        out[best.count] = last & DOC_MASK
    return best.room


@kernel
def read_ordinals(key: Key, docs: Ptr[i64], count: int) -> None:
    """Replace each document with the ordinal that it sorts by."""
    for i in range(count):
        docs[i] = ordinal_of(key, docs[i])


class SortKey(NamedTuple):
    """One field's values for some documents, in a form that compares across segments and shards."""

    values: Array
    missing: Array
    descending: bool


def sorted_documents(
    segments: Sequence["Segment"], matches: Sequence[Array], schema: Schema, sort: Sort, k: int
) -> tuple[Array, Array]:
    """The first `k` matches (a bitmap for each segment), as their segments' numbers and their own."""
    fields = [
        (name, field, descending) for name, field, descending in sort_fields(schema, sort, segments) if field
    ]
    found = []
    for segment, bitmap in zip(segments, matches, strict=True):
        keys = array("q")
        for name, field, descending in fields:
            keys.extend((segment.columns.get(name, field).address, descending))
        out = np.empty(min(k, segment.size), np.int64)
        words = (segment.size + 63) >> 6
        count = first_documents(_address(keys), len(fields), pointer(bitmap), words, len(out), pointer(out))
        found.append(out[:count])
    if len(found) == 1:
        return np.zeros(len(found[0]), np.int64), found[0]
    numbers = np.arange(len(found)).repeat(list(map(len, found)))
    docs = np.concatenate(found) if found else numbers
    order = sort_order(sort_keys(segments, numbers, docs, schema, sort))[:k]
    return numbers[order], docs[order]


def _address(words: "array[int]") -> "Ptr[Key]":
    return words.buffer_info()[0]  # type: ignore[return-value]


def has_score(schema: Schema, sort: Sort) -> bool:
    names = sort if isinstance(sort, list | tuple) else [sort]
    return SCORE not in schema and (SCORE in names or f"-{SCORE}" in names)


def sort_fields(
    schema: Schema, sort: Sort, segments: Sequence["Segment"] = ()
) -> list[tuple[str, Column | None, bool]]:
    """Each key's name and field, or None for the score, and whether it descends."""
    names = [sort] if isinstance(sort, str) else sort
    if not isinstance(names, list | tuple) or not names:
        raise QueryError(
            f'sort takes a field name, such as "year" or "-year", or a list of them; got {sort!r}.'
        )
    fields = []
    for name in names:
        descending = isinstance(name, str) and name.startswith("-") and name not in schema
        bare = name[1:] if descending else name
        is_score = bare == SCORE and bare not in schema
        fields.append(
            (bare, None if is_score else column_field(schema, bare, "sort by", segments), descending)
        )
    return fields


def sort_keys(
    segments: Sequence["Segment"], numbers: Array, docs: Array, schema: Schema, sort: Sort, scores: Any = None
) -> list[SortKey]:
    """What the documents sort by. `docs[i]` is in segment `numbers[i]`, and scores `scores[i]`."""
    places = [(segments[number], np.flatnonzero(numbers == number)) for number in set(numbers.tolist())]
    keys = []
    for name, field, descending in sort_fields(schema, sort):
        if field is None:
            keys.append(SortKey(scores, np.zeros(len(docs), bool), descending))
            continue
        if isinstance(field, Keyword):
            values = np.full(len(docs), "", object)
        else:
            values = np.zeros(len(docs), np.float64 if isinstance(field, Float) else np.int64)
        missing = np.ones(len(docs), bool)
        for segment, slots in places:
            column = segment.columns.get(name, field)
            ordinals = docs[slots].astype(np.int64)
            read_ordinals(Key(column.address, descending), pointer(ordinals), len(ordinals))
            (held,) = ordinals.nonzero()
            values[slots[held]] = column.take(ordinals[held])
            missing[slots[held]] = False
        keys.append(SortKey(values, missing, descending))
    return keys


def sort_order(keys: Sequence[SortKey]) -> Array:
    """The order that the keys put their documents in. Ties keep the order that they are given in."""
    criteria = []
    for values, missing, descending in reversed(keys):
        if values.dtype == object:
            values = np.unique(values, return_inverse=True)[1]
        if descending:
            values = -values if values.dtype.kind == "f" else ~values  # The least integer has no negative.
        criteria += [values, missing]
    return np.lexsort(criteria)
