"""Sorting matches by keys of which one is the score.

It takes the first matches by the keys before the score, or else by the score: enough of them to hold all
that tie with the k-th. Only those are scored and sorted by all the keys.
"""

import numpy as np

from tinysearch.codec.columns import Array
from tinysearch.search.collect.sorting import Sort, SortKey, sort_fields, sort_keys, sorted_documents
from tinysearch.search.compiler import Runner, read_hits
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import rank_among

GROWTH = 8


def keys_of(reader: IndexReader, numbers: Array, scores: Array | None, sort: Sort) -> list[SortKey]:
    """What these documents of the corpus sort by."""
    bases = np.array(reader.bases)
    segments = bases.searchsorted(numbers, "right") - 1
    return sort_keys(reader.segments, segments, numbers - bases[segments], reader.schema, sort, scores)


def contenders(reader: IndexReader, runner: Runner, clauses: bytes, sort: Sort, k: int) -> bytes:
    """The record of some hits, among which are the first k."""
    fields = sort_fields(reader.schema, sort)
    place = [field for _, field, _ in fields].index(None)
    if place and k:
        return rank_among(
            reader, clauses, _first_by_columns(reader, runner.matches(clauses), sort[:place], k)
        )
    wanted = 2 * k if fields[0][2] or not k else reader.size
    while True:
        record = runner.rank(clauses, min(wanted, reader.size))
        scores = read_hits(record)[1]
        if not k or len(scores) < wanted or wanted >= reader.size or scores[k - 1] != scores[-1]:
            return record
        wanted *= GROWTH


def _first_by_columns(reader: IndexReader, matches: list[Array], sort: Sort, k: int) -> list[int]:
    wanted = 2 * k
    while True:
        segments, docs = sorted_documents(reader.segments, matches, reader.schema, sort, wanted)
        numbers = np.array(reader.bases)[segments] + docs
        if len(numbers) < wanted or any(
            values[0] != values[1] or missing[0] != missing[1]
            for values, missing, _ in keys_of(reader, numbers[[k - 1, -1]], None, sort)
        ):
            return list(numbers.tolist())
        wanted *= GROWTH
