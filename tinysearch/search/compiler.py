"""The one owner of the bytes that go to the search kernel and come back from it.

`kernels/program.py` has the grammar of programs, and `kernels/execution.py` that of results.
"""

import ctypes
import functools
import re
import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch import limits, utf8
from tinysearch.codec.ordering import PADDING
from tinysearch.codec.postings import NO_DOC
from tinysearch.errors import QueryError
from tinysearch.native import Struct, pointer
from tinysearch.native.memory import MEMORY
from tinysearch.schema import Column, Float, Keyword
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.doc_set_scorer import LIST_ENDING, DocSet
from tinysearch.search.kernels.execution import execute
from tinysearch.search.kernels.expansion import Members
from tinysearch.search.kernels.occurrences import Occurrence, list_occurrences
from tinysearch.search.kernels.ordinals import FLOATS, INTEGERS, STRING_END, STRINGS, Spans
from tinysearch.search.kernels.program import (
    END,
    FILTER,
    MUST,
    MUST_NOT,
    OP_ALL,
    OP_BOOLEAN,
    OP_CONDITION,
    OP_DIS_MAX,
    OP_DOC_SET,
    OP_PHRASE,
    OP_SYNONYM,
    OP_TERM_SET,
    OP_TERMS,
    SHOULD,
    Instruction,
)
from tinysearch.search.kernels.run import COUNT, FREQUENCIES, MATCH, RANK, Run
from tinysearch.search.reader import IndexReader
from tinysearch.search.timeouts import current_deadline

__all__ = ["FILTER", "MUST", "MUST_NOT", "SHOULD", "Program"]

KEPT_BYTES = 16 << 20  # A run that has grown past this is not kept for the next query.
TERMS_A_QUERY = 256  # When counting documents. Each term holds memory until its query ends.
HOLE = "\uffff" * 3  # It stands for terms in a template. No address or number has nine such bytes.
HITS_HEADER = struct.Struct("2q")  # A record's size, and its number of hits.
NO_HITS = HITS_HEADER.pack(HITS_HEADER.size, 0)
FLOAT, INTEGER = np.dtype(np.float64), np.dtype(np.int64)

_occurrence_type = functools.cache(lambda: np.dtype(Occurrence))


def _packer(record: type[Struct]) -> Callable[..., bytes]:
    """Packs the record's fields, given in order. Setting attributes takes several times as long."""
    return struct.Struct("".join("d" if kind is float else "q" for kind in record.layout.values())).pack


_pack_instruction, _pack_spans, _pack_set = map(_packer, (Instruction, Spans, DocSet))


def _instruction(
    opcode: int,
    occur: int,
    boost: float = 0.0,
    minimum: int = 0,
    similarity: int = 0,
    frequencies: int = 0,
    slop: int = 0,
    lifted: bool = False,
    columns: int = 0,
    sets: int = 0,
    words: int = 0,
    chosen: int = 0,
    as_written: bool = False,
) -> bytes:
    return _pack_instruction(
        opcode,
        occur,
        boost,
        minimum,
        similarity,
        frequencies,
        slop,
        lifted,
        columns,
        sets,
        words,
        chosen,
        as_written,
    )


def _strings(strings: Sequence[str]) -> bytes:
    return utf8.encode("\0".join(strings) + "\0\0") if strings else b"\0"


_LIST_ENDING = array("I", [NO_DOC] * LIST_ENDING)
_ROOT = _instruction(OP_BOOLEAN, MUST)


class Program:
    """Clauses of a query's outermost Boolean, in the making. It keeps alive all that their bytes point to."""

    def __init__(self, reader: IndexReader) -> None:
        self.reader = reader
        self.adds_up = True  # Whether the open node takes any number of optional clauses, and sums them.
        self._scores = True  # Whether it counts towards a score.
        self._outer: list[tuple[bool, bool]] = []
        self._parts: list[bytes] = []
        self._owned: list[Any] = []
        self._term_sets = 0

    @property
    def clauses(self) -> bytes:
        return b"".join(self._parts)

    def scores(self, occur: int) -> bool:
        """Whether a clause that is added now counts towards a score."""
        return self._scores and occur in (SHOULD, MUST)

    def begin_boolean(self, occur: int, minimum: int = 0) -> None:
        """Open a node. It needs a required clause, or else a `minimum` of only optional ones."""
        self._begin(_instruction(OP_BOOLEAN, occur, 0.0, minimum), occur, minimum <= 1)

    def begin_dis_max(self, occur: int) -> None:
        self._begin(_instruction(OP_DIS_MAX, occur, 0.0, 1), occur, False)

    def begin_synonym(self, group: CombinedFields, occur: int, boost: float, frequency: int) -> None:
        """Open a node for terms and phrases in `unsaturated` groups, which score together as one word."""
        given = self._frequencies(group, [""], frequency)
        self._begin(_instruction(OP_SYNONYM, occur, boost, 1, group.address, given), occur, False)

    def _begin(self, instruction: bytes, occur: int, adds_up: bool) -> None:
        self._parts.append(instruction)
        self._outer.append((self.adds_up, self._scores))
        self.adds_up, self._scores = adds_up, self._scores and occur in (SHOULD, MUST)

    def end(self) -> None:
        self._parts.append(END)
        self.adds_up, self._scores = self._outer.pop()

    def terms(
        self, group: CombinedFields, terms: list[str], occur: int, boost: float, frequency: int = 0
    ) -> None:
        """A clause for each distinct term. A `frequency` gives them all its idf."""
        given = self._frequencies(group, terms, frequency)
        self._parts += _instruction(OP_TERMS, occur, boost, 0, group.address, given), _strings(terms)

    def phrase(
        self,
        group: CombinedFields,
        terms: list[str],
        occur: int,
        boost: float,
        slop: int,
        lifted: bool,
        frequency: int = 0,
    ) -> None:
        given = self._frequencies(group, terms, frequency)
        self._parts += (
            _instruction(OP_PHRASE, occur, boost, 0, group.address, given, slop, lifted),
            _strings(terms),
        )

    def term_set(
        self,
        group: CombinedFields,
        words: Members,
        chosen: bytes | None,
        occur: int,
        boost: float,
        frequency: int,
    ) -> None:
        """One clause for the words, or the `chosen` among them, under the idf of `frequency`."""
        self._term_sets += 1
        if self._term_sets > limits.QUERY_SETS:
            raise QueryError(
                f"The query has more than {limits.QUERY_SETS:,} prefixes, wildcards and fuzzy words. "
                "Split it, or give a filter a list of values."
            )
        self._owned.append(group)
        given, mask = self._address(array("q", [frequency])), self._address(chosen) if chosen else 0
        self._parts.append(
            _instruction(
                OP_TERM_SET, occur, boost, 0, group.address, given, words=self._address(words), chosen=mask
            )
        )

    def condition(
        self, name: str, field: Column, points: list[Any], ranges: list[Any], occur: int, boost: float
    ) -> None:
        """A filter for these single values and ranges, as `Spans` has them."""
        kind = STRINGS if isinstance(field, Keyword) else FLOATS if isinstance(field, Float) else INTEGERS
        if kind == STRINGS:
            strings = [*[point.encode("utf-8", utf8.ERRORS) for point in points], *ranges, PADDING]
            values = self._address(bytes([STRING_END]).join(strings))
        else:
            values = self._address(array("d" if kind == FLOATS else "q", points + ranges))
        instruction = _instruction(OP_CONDITION, occur, boost, columns=self.reader.columns(name, field))
        self._parts += instruction, _pack_spans(kind, len(points), len(ranges) >> 1, values)

    def documents(self, segments: Sequence[Any], occur: int, boost: float = 0.0) -> None:
        """These documents of each segment, which are distinct and ascending."""
        lists = (array("I", docs) + _LIST_ENDING for docs in segments)
        packed = b"".join([_pack_set(len(docs) - LIST_ENDING, self._address(docs), 0, 0) for docs in lists])
        self._parts.append(_instruction(OP_DOC_SET, occur, boost, sets=self._address(packed)))

    def everything(self, occur: int, boost: float) -> None:
        self._parts.append(_instruction(OP_ALL, occur, boost))

    def _frequencies(self, group: CombinedFields, terms: list[str], frequency: int) -> int:
        self._owned.append(group)
        if frequency:
            return self._address(array("q", [frequency] * len(terms)))
        if not self.reader.is_shard and group.everywhere is None:
            return 0
        known = frequencies_in_corpus(self.reader, group, terms)
        return self._address(array("q", map(known.__getitem__, terms)))

    def _address(self, memory: Any) -> int:
        address: int = pointer(memory)
        self._owned.append(address)
        return address


class Template:
    """A program compiled for holes, which so serves for any terms. Hole i is the term HOLE + str(i)."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._start, *rest = re.split(utf8.encode(HOLE) + b"([0-9]+)", program.clauses)
        self._holes = list(zip(map(int, rest[::2]), rest[1::2], strict=True))

    def fill(self, lists: list[list[str]]) -> bytes:
        """No list that fills a hole is empty."""
        parts = [self._start]
        for hole, after in self._holes:
            parts += "\0".join(lists[hole]).encode("utf-8", utf8.ERRORS), after
        return b"".join(parts)


class Runner:
    """Runs queries, each given as a program's clauses, with some more clauses that they all share."""

    def __init__(self, shared: Program) -> None:
        self._shared = shared
        self._opening = struct.pack("q", shared.reader.address) + _ROOT
        self._ending = shared.clauses + END
        self._last_ending = self._ending + END

    def rank(self, clauses: bytes, k: int) -> bytes:
        """The record of the best k hits."""
        return _run(self._opening + clauses + self._last_ending, RANK, k) if k else NO_HITS

    def rank_many(self, queries: list[bytes], k: int) -> list[bytes]:
        if not k or not queries:
            return [NO_HITS] * len(queries)
        output = _run(
            self._opening + (self._ending + self._opening).join(queries) + self._last_ending, RANK, k
        )
        records, end = [], 0
        for _ in queries:
            start, end = end, end + HITS_HEADER.unpack_from(output, end)[0]
            records.append(output[start:end])
        return records

    def count(self, clauses: bytes) -> int:
        return int.from_bytes(_run(self._opening + clauses + self._last_ending, COUNT), "little")

    def bitmap(self, clauses: bytes) -> NDArray[np.int64]:
        """Of the live matches in the corpus."""
        words = np.zeros(self._shared.reader.bases[-1] >> 6, np.int64)
        _run(self._opening + clauses + self._last_ending, MATCH, 0, pointer(words))
        return words

    def matches(self, clauses: bytes) -> list[NDArray[np.int64]]:
        """A bitmap of the live matches for each segment."""
        reader, words = self._shared.reader, self.bitmap(clauses)
        return [
            words[base >> 6 : (base + segment.size + 63) >> 6]
            for segment, base in zip(reader.segments, reader.bases, strict=False)
        ]


def document_frequencies(reader: IndexReader, group: CombinedFields, terms: list[str]) -> dict[str, int]:
    """How many of the reader's own live documents have each term."""
    distinct = list(dict.fromkeys(terms))
    return dict(zip(distinct, _count(reader, group, list(map(utf8.encode, distinct)), False), strict=True))


def word_frequencies(reader: IndexReader, group: CombinedFields, terms: Iterable[bytes]) -> dict[bytes, int]:
    """The same for words as written, each given by its term in the dictionary."""
    distinct = list(dict.fromkeys(terms))
    return dict(zip(distinct, _count(reader, group, distinct, True), strict=True))


def _count(reader: IndexReader, group: CombinedFields, terms: list[bytes], as_written: bool) -> "array[int]":
    instruction = _instruction(
        OP_TERMS, SHOULD, 1.0, 0, (group.everywhere or group).address, as_written=as_written
    )
    return array("q", _run(_in_batches(reader, instruction, terms), FREQUENCIES))


def _in_batches(reader: IndexReader, instruction: bytes, terms: list[bytes]) -> bytes:
    """A program that gives the instruction these terms, a few in each query."""
    opening = struct.pack("q", reader.address) + _ROOT + instruction
    queries = [
        opening + b"\0".join(terms[start : start + TERMS_A_QUERY]) + b"\0\0" + END
        for start in range(0, len(terms), TERMS_A_QUERY)
    ]
    return b"".join([*queries, END])


def occurrences(
    reader: IndexReader, group: CombinedFields, words: list[bytes], as_written: bool, among: NDArray[np.int64]
) -> NDArray[Any]:
    """Each `Occurrence` in the documents of a bitmap. `words` has each word, and after it its term."""
    instruction, run = _instruction(OP_PHRASE, FILTER, 0.0, 0, group.address, as_written=as_written), Run()
    list_occurrences(
        run, pointer(_in_batches(reader, instruction, words)), pointer(among), current_deadline()
    )
    return run.output.view(_occurrence_type())


def frequencies_in_corpus(reader: IndexReader, group: CombinedFields, terms: list[str]) -> dict[str, int]:
    """As `document_frequencies`, but over all the shards if the reader is one."""
    if reader.is_shard:
        return {term: reader.statistics.frequency(group.names, term) for term in terms}
    return document_frequencies(reader, group, terms)


def read_hits(record: bytes) -> tuple[list[str], NDArray[np.float64]]:
    """The ids and scores in a record."""
    _, count = HITS_HEADER.unpack_from(record)
    ids = record[16 + 16 * count : -1].decode().split("\0") if count else []
    return ids, np.frombuffer(record, FLOAT, count, 16)


def read_numbers(record: bytes) -> NDArray[np.int64]:
    _, count = HITS_HEADER.unpack_from(record)
    return np.frombuffer(record, INTEGER, count, 16 + 8 * count)


def write_hits(ids: list[str], scores: list[float], numbers: list[int]) -> bytes:
    """The record of hits that no kernel ranked."""
    body = array("d", scores).tobytes() + array("q", numbers).tobytes() + "\0".join([*ids, ""]).encode()
    return HITS_HEADER.pack(HITS_HEADER.size + len(body), len(ids)) + body


_idle: list[
    tuple[Run, int, Any, Any]
] = []  # Each with its address, output and arena, which are slow to ask for.


def _run(program: bytes, goal: int, k: int = 0, matches: Any = None) -> bytes:
    """The program's output. Any thread may call this."""
    try:
        entry = _idle.pop()
    except IndexError:
        run = Run()
        entry = run, ctypes.addressof(run), run.output, run.arena
    _, address, output, arena = entry
    size = execute(address, program, goal, k, matches, current_deadline())  # type: ignore[arg-type]
    result: bytes = MEMORY.from_address(output.data or address)[:size]
    # A run that failed is not put back, since it may have left its scratch memory dirty.
    if size + arena.size < KEPT_BYTES:
        _idle.append(entry)
    return result
