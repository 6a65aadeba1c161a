"""The weight of a compound prefix, wildcard or fuzzy word: a phrase whose places each take a set of words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch import utf8
from tinysearch.analysis.boundaries import is_unspaced
from tinysearch.analysis.patterns import NO_GAP, Gap
from tinysearch.search.compiler import FILTER, MUST, Program, Runner, occurrences
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.occurrences import FIELD_BITS, NO_FIELD
from tinysearch.search.queries.combination import BooleanWeight, best_of
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.queries.terms import TermsWeight, TextWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import Explainer, Needs, Weight, compile_weight

POSITION_BITS = 34

Choice = ExpansionWeight | TermsWeight  # The latter has one term.


class Part(NamedTuple):
    choices: Sequence[Choice]
    gap: Gap = NO_GAP
    scores: bool = True


def side_by_side(reader: IndexReader, group: CombinedFields, parts: Sequence[Part]) -> Weight:
    return best_of(parts[0].choices) if len(parts) == 1 else AdjacentWeight(group, reader, parts)


@dataclass(slots=True)
class AdjacentWeight(TextWeight):
    """Its parts in order, or anywhere in the fields without positions. It scores the sum of theirs."""

    reader: IndexReader
    parts: Sequence[Part]

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.begin_boolean(occur)
        if characters := self._characters():
            program.phrase(self.group, characters, FILTER, 0.0, 0, False, 1)  # A filter needs no idf.
        else:
            program.documents(self.reader.split(self._documents()), FILTER)
        if program.scores(MUST):
            self._anywhere().compile(program, MUST, boost)
        program.end()

    def leaves(self, scoring: bool = False) -> Iterator[Weight]:
        return iter([self] if scoring else [choice for part in self.parts for choice in part.choices])

    def add_highlights(self, needs: Needs) -> None:
        sequence = []
        for part in self.parts:
            own = Needs()
            for choice in part.choices:
                choice.add_highlights(own)
            sequence.append((own[self.group], part.gap))
        if positioned := self.reader.with_positions(self.group):
            needs[positioned].sequences.append(sequence)
        if rest := self.reader.with_positions(self.group, False):
            for wanted, _ in sequence:
                needs[rest].extend(wanted)

    def explain(self, explainer: Explainer) -> Explanation:
        anywhere = self._anywhere().explain(explainer)
        if anywhere.matches and explainer.score(self) is None:
            return Explanation.miss("the document has these, but not side by side", [anywhere])
        return anywhere

    def _anywhere(self) -> Weight:
        scoring = [part for part in self.parts if part.scores] or self.parts
        return BooleanWeight([best_of([replace(c, group=self.group) for c in p.choices]) for p in scoring])

    def _characters(self) -> list[str]:
        """If it is a plain phrase of Chinese or the like, its terms. A phrase reads far fewer positions."""
        characters = []
        for (choice, *others), gap, _ in self.parts:
            terms = choice.terms if isinstance(choice, TermsWeight) else choice.words_and_terms()
            first = terms[0] if terms else ""
            character = first if isinstance(first, str) else first.decode(errors="replace")
            if others or gap != NO_GAP or len(terms) > 2 or len(character) != 1 or not is_unspaced(character):
                return []
            characters.append(character)
        return [] if self.reader.with_positions(self.group, False) else characters

    def _documents(self) -> list[int]:
        """Follow the parts through the documents that have them all, noting where each match so far ends."""
        candidates = compile_weight(self.reader, self._anywhere(), FILTER)
        among = Runner(Program(self.reader)).bitmap(candidates.clauses)
        if not among.any():
            return []
        found = self._occurrences(self.parts[0], among)
        texts = _distinct(found["text"])
        for part in self.parts[1:]:
            if not found.size:
                break
            ends = np.sort(np.searchsorted(texts, found["text"]) << POSITION_BITS | found["end"])
            found = self._occurrences(part, among)
            ranks = np.searchsorted(texts, found["text"]).clip(max=len(texts) - 1)
            starts, has_positions = (
                ranks << POSITION_BITS | found["start"],
                found["text"] & NO_FIELD != NO_FIELD,
            )
            least, most = (starts - has_positions * gap for gap in part.gap)
            follows = np.searchsorted(ends, most) < np.searchsorted(ends, least, "right")
            found = found[follows & (texts[ranks] == found["text"])]
        documents: list[int] = _distinct(found["text"] >> FIELD_BITS).tolist()
        return documents

    def _occurrences(self, part: Part, among: NDArray[np.int64]) -> NDArray[Any]:
        found = [
            occurrences(self.reader, self.group, choice.words_and_terms(), True, among)
            if isinstance(choice, ExpansionWeight)
            else occurrences(self.reader, self.group, [utf8.encode(choice.terms[0])] * 2, False, among)
            for choice in part.choices
        ]
        joined = found[0] if len(found) == 1 else np.concatenate(found)
        return joined.take(np.argsort(joined["text"]))  # Binary searches in order stay in the cache.


def _distinct(ascending: NDArray[np.int64]) -> NDArray[np.int64]:
    return ascending[np.diff(ascending, prepend=-1) > 0]
