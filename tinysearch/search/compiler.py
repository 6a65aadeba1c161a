"""Flattens nodes into a program for the kernel, working out first any part that will not flatten."""

import ctypes
from array import array
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.search.filters import among, conditions
from tinysearch.search.fuzzy import nearest_terms
from tinysearch.search.kernels.conditions import Condition
from tinysearch.search.kernels.execution import clear_matches, rank_matches, run_program
from tinysearch.search.kernels.program import END, pack_clause, pack_request, pack_terms
from tinysearch.search.kernels.run import MATCH, RANK, SCORE, Matches
from tinysearch.search.kernels.sources import CONDITION, FILTER, MUST, MUST_NOT, PREFIX, SET, SHOULD, TERM
from tinysearch.search.nodes import Adjacent, Combination, Head, Near, Node, Starting, Terms
from tinysearch.search.queries.base import Filter, MatchAll
from tinysearch.search.reader import CombinedFields, IndexReader


class Program:
    """One flat query in the making. It keeps alive all that its bytes point to."""

    def __init__(self, reader: IndexReader, scored: bool) -> None:
        self.reader, self.scored = reader, scored
        self.minimum, self.best, self.slop = 0, False, -1
        self.has_optional = False
        self.sets = 0
        self.clauses: list[bytes] = []
        self.owned: list[Any] = []

    def opening(self) -> bytes:
        """The query's bytes so far. More clauses may follow, and END must."""
        return b"".join(
            [pack_request(self.reader.address, self.minimum, self.best, self.slop), *self.clauses]
        )

    def run(self, goal: int, k: int = 0, matches: Matches | None = None) -> bytes:
        return run_program(self.opening() + END + END, goal, k, matches)

    def add(self, node: Node, occur: int, boost: float = 1.0, alone: bool = False) -> None:
        """Add a node as one clause or several. `alone`: it must match, and nothing else scores."""
        if isinstance(node, Terms):
            self._add_terms(node.group, node.terms, occur, boost * node.boost, node.frequency)
        elif isinstance(node, Combination) and self._splice(node, occur, boost * node.boost, alone):
            pass
        elif isinstance(node, Adjacent) and alone:
            self.slop = node.slop
            self._add_terms(node.group, node.terms, MUST, boost, 0)
        elif isinstance(node, Starting):
            self._add_prefix(node, occur, boost)
        elif isinstance(node, Near):
            self.add(nearest_terms(self.reader, node), occur, boost, alone)
        elif isinstance(node, Filter) and occur != SHOULD:
            self._add_conditions(
                conditions(node, self.reader.schema, self.reader.segments), max(occur, FILTER)
            )
        else:
            self._add_set(node, occur, boost)

    def _splice(self, node: Combination, occur: int, boost: float, alone: bool) -> bool:
        """Add the combination's clauses to the program's own, if that means the same."""
        if occur in (SHOULD, MUST_NOT):
            is_any = not (node.must or node.must_not or node.filter or node.best) and node.minimum == 1
            if not is_any or (occur == SHOULD and (self.minimum > 1 or self.best)):
                return False
            for child in node.should:
                self.add(child, occur, boost)
            return True
        if node.should or node.minimum:
            if occur == FILTER or self.has_optional or (node.best and not alone):
                return False
            self.minimum, self.best, self.has_optional = node.minimum, node.best, True
        alone = alone and len(node.must) == 1 and not node.should
        for child in node.must:
            self.add(child, occur, boost, alone)
        for children, child_occur in (
            (node.should, SHOULD),
            (node.filter, FILTER),
            (node.must_not, MUST_NOT),
        ):
            for child in children:
                self.add(child, child_occur, boost)
        return True

    def _add_terms(
        self, group: CombinedFields, terms: list[str], occur: int, boost: float, frequency: int
    ) -> None:
        given = 0
        if frequency or self.reader.is_shard:
            known = self.reader.statistics.frequency
            frequencies = array("q", [frequency or known(group.names, term) for term in terms])
            given = frequencies.buffer_info()[0]
            self.owned.append(frequencies)
        self.owned.append(group)
        self.clauses += pack_clause(TERM, occur, group.address, boost, 0, given), pack_terms(terms)

    def _add_prefix(self, node: Starting, occur: int, boost: float) -> None:
        if len(node.choices) != 1:
            each = [Starting([choice]) for choice in node.choices]
            self._add_set(Combination(should=each, minimum=1, best=True), occur, boost)
            return
        self._count_set()
        [(group, prefix, terms)] = node.choices
        self.owned.append(group)
        self.clauses += pack_clause(PREFIX, occur, group.address, 0, boost, 0), pack_terms([prefix, *terms])

    def _count_set(self) -> None:
        self.sets += 1
        if self.sets > limits.QUERY_SETS:
            raise QueryError(
                f"The query combines more than {limits.QUERY_SETS:,} phrases, prefixes and nested queries. "
                "Split it, or give a filter a list of values."
            )

    def _add_set(self, node: Node, occur: int, boost: float) -> None:
        self._count_set()
        if isinstance(node, MatchAll):
            matches, constant = _everything(self.reader), boost * node.boost
        elif isinstance(node, Head):
            matches, constant = evaluate(self.reader, node.node, RANK, node.filter, node.k), 0
        else:
            matches = evaluate(self.reader, node, SCORE if self.scored and occur <= MUST else MATCH)
            constant = boost * matches.ceiling if isinstance(node, Adjacent) and node.lifted else 0
        rank_matches(matches)
        self.owned.append(matches)
        self.clauses.append(pack_clause(SET, occur, ctypes.addressof(matches), boost, constant, 0))

    def restrict(self, docs: Collection[int]) -> None:
        """Let only these documents of the corpus match."""
        self._add_conditions(among(self.reader.split(sorted(set(docs)))), FILTER)

    def _add_conditions(self, found: "ctypes.Array[Condition]", occur: int) -> None:
        self.owned.append(found)
        self.clauses.append(pack_clause(CONDITION, occur, ctypes.addressof(found), 0, 0, 0))


def compile_program(reader: IndexReader, node: Node, filter: Node | None, scored: bool) -> Program:
    program = Program(reader, scored)
    program.add(node, MUST, alone=True)
    if filter is not None:
        program.add(filter, FILTER)
    return program


def evaluate(reader: IndexReader, node: Node, goal: int, filter: Node | None = None, k: int = 0) -> Matches:
    """The live documents that match: all (MATCH), all with scores (SCORE), or the best k (RANK)."""
    program, matches = compile_program(reader, node, filter, goal != MATCH), Matches()
    program.run(goal, k, matches)
    return matches


def rank_among(reader: IndexReader, node: Node, docs: Collection[int]) -> bytes:
    """The kernel's record of hits for those of these documents that match."""
    program = compile_program(reader, node, None, scored=True)
    program.restrict(docs)
    return program.run(RANK, len(docs))


def bitmaps(reader: IndexReader, matches: Matches) -> Sequence[NDArray[np.int64]]:
    """The matches of each segment, valid while `matches` lives."""
    words = matches.bitmap.view(np.int64)
    return [
        words[base >> 6 : (base + segment.size + 63) >> 6]
        for segment, base in zip(reader.segments, reader.bases, strict=False)
    ]


def _everything(reader: IndexReader) -> Matches:
    matches = Matches()
    clear_matches(matches, reader.bases[-1])
    for segment, words in zip(reader.segments, bitmaps(reader, matches), strict=True):
        words[:] = -1
        words[-1] = ~(-1 << segment.size % 64) or -1
    return matches
