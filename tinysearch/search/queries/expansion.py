"""The weight of a prefix, a wildcard or a fuzzy word: a set of words, of which a document's best counts."""

import functools
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch import utf8
from tinysearch.analysis.chain import run
from tinysearch.analysis.spellings import ACCENTED, SPELLING
from tinysearch.analysis.words import is_pair
from tinysearch.search.compiler import Program, word_frequencies
from tinysearch.search.explanation import Explanation
from tinysearch.search.kernels.expansion import Member, Members
from tinysearch.search.queries.terms import FormulaWeight, TextWeight, explain_idf
from tinysearch.search.reader import IndexReader
from tinysearch.search.statistics import uncovered
from tinysearch.search.weight import Explainer, Needs

FEW_WORDS = 64  # With more, only those that could be the commonest are counted.

_member_type = functools.cache(lambda: np.dtype(Member))


def _word_of(term: bytes) -> str:
    """The bare word of a member's term."""
    return utf8.decode(term[1:].partition(bytes([ACCENTED]))[0] if term[0] == SPELLING else term)


def _as_written(term: bytes) -> bytes:
    return term[1:].rpartition(bytes([ACCENTED]))[2] if term[0] == SPELLING else term


@dataclass(slots=True)
class ExpansionWeight(TextWeight):
    """All the words take the idf of the commonest, so that a rare one, such as a typo, does not win."""

    reader: IndexReader
    found: Members
    description: str
    most: int | None = None  # If not None, only so many count: the nearest, and then the commonest.

    def compile(self, program: Program, occur: int, boost: float) -> None:
        chosen, frequency = self._choose() if self.most or program.scores(occur) else (None, 0)
        program.term_set(self.group, self.found, chosen, occur, boost, frequency)

    def add_highlights(self, needs: Needs) -> None:
        needs[self.group].words += [(word, self.description) for word in set(map(_word_of, self._chosen()))]

    def words_and_terms(self) -> list[bytes]:
        """Each word as the dictionary has it, then the term that has its positions. Pairs are left out."""
        chain, words = self.group.analyzer.chain, self._chosen()
        if chain.pairs:
            words = [word for word in words if word.isascii() or not is_pair(_word_of(word))]
        spelt = [word for word in words if word[0] == SPELLING]
        stems = run([*chain.to_native, *chain.to_term], utf8.decode(b"\0".join(map(_as_written, spelt))))
        terms = dict(zip(spelt, utf8.encode(stems).split(b"\0"), strict=False))
        return [own for word in words for own in (word, terms.get(word) or word)]

    def add_statistics(self, needs: Needs) -> None:
        needs.expansions[self._key()] = self._own_frequencies()

    def explain(self, explainer: Explainer) -> Explanation:
        if explainer.score(self) is None:
            return Explanation.miss(f"the document lacks {self.in_fields(self.description)}")
        chosen, frequency = self._choose()
        places = [i for i in range(len(self.members())) if not chosen or chosen[i]]
        while len(places) > 1:
            halves = places[: len(places) // 2], places[len(places) // 2 :]
            scores = [explainer.score(self._only(half, frequency)) for half in halves]
            places = halves[scores[0] is None or scores[0] < (scores[1] or 0)]
        best = self._only(places, frequency).explain(explainer)
        return Explanation(best.value, self.description, [best], "max")

    def written(self) -> list[str]:
        """Each member's word, with its accents."""
        return utf8.decode(b"\0".join([*map(_as_written, self._terms()), b""])).split("\0")[:-1]

    def _key(self) -> Hashable:
        return self.group.names, self.found.ranges, self.description

    def _terms(self) -> list[bytes]:
        return self.found.terms.contents().split(b"\0")[:-1]

    def _chosen(self) -> list[bytes]:
        chosen = self._choose()[0] if self.most else None
        return list(dict.fromkeys(compress(self._terms(), chosen) if chosen else self._terms()))

    def members(self) -> NDArray[Any]:
        return self.found.members.view(_member_type())

    def _only(self, places: list[int], frequency: int) -> "MembersWeight":
        chosen = np.zeros(len(self.members()), np.uint8)
        chosen[places] = 1
        word, distance = _word_of(self._terms()[places[0]]), int(self.members()["distance"][places[0]])
        return MembersWeight(self.group, [word], self.found, chosen.tobytes(), frequency, distance)

    def _choose(self) -> tuple[bytes | None, int]:
        """Whether each member counts, or None if all do; and the document frequency of the commonest word."""
        terms = self._terms()
        if self.reader.is_shard:
            counts = self.reader.statistics.expansions.get(self._key())
            if counts is None:
                raise uncovered(self.description)
        elif self.most and len(terms) > self.most:
            counts = self._own_frequencies()
        else:
            return None, self._commonest(terms)
        if not self.most:
            return None, max(counts.values(), default=0)
        order = sorted(counts, key=lambda word: (word[0], -counts[word], word[1].lstrip(bytes([SPELLING]))))
        nearest = {term: counts[distance, term] for distance, term in order[: self.most]}
        return bytes(map(nearest.__contains__, terms)), max(nearest.values(), default=0)

    def _own_frequencies(self) -> Counter[tuple[int, bytes]]:
        """The documents that have each word, by its distance and term. Words that none has are left out."""
        terms = self._terms()
        counts = word_frequencies(self.reader, self.group, terms)
        words = zip(self.members()["distance"].tolist(), terms, strict=True)
        return Counter({word: counts[word[1]] for word in words if counts[word[1]]})

    def _commonest(self, terms: list[bytes]) -> int:
        if len(terms) <= FEW_WORDS:
            return max(word_frequencies(self.reader, self.group, terms).values(), default=0)
        # A word in more than n documents has more than n / segments postings in some segment.
        bounds = self.members()["info"]["documents"] * len(self.reader.segments)
        most, batch = 0, FEW_WORDS // 8
        while (places := np.flatnonzero(bounds > most)).size:
            if places.size > batch:
                places = places[np.argpartition(bounds[places], -batch)[-batch:]]
            counts = word_frequencies(self.reader, self.group, map(terms.__getitem__, places.tolist()))
            most, batch, bounds[places] = max(most, *counts.values()), 4 * batch, 0
        return most


@dataclass(slots=True)
class MembersWeight(FormulaWeight):
    """Some of an expansion's members, for explaining it. `terms` and `distance` are those of the first."""

    found: Members
    chosen: bytes
    frequency: int
    distance: int
    scale: float = 1.0

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.term_set(self.group, self.found, self.chosen, occur, boost * self.scale, self.frequency)

    def explain(self, explainer: Explainer) -> Explanation:
        whole = replace(self, scale=1.0 + self.distance).explain_formula(explainer, repr(self.terms[0]))
        if not self.distance:
            return whole
        share = Explanation(1 / (1 + self.distance), "weight of a word that is not the one typed")
        return replace(whole, value=explainer.score(self) or 0.0, details=[share, *whole.details])

    def explain_idf(self, explainer: Explainer) -> Explanation:
        return explain_idf(explainer.reader.size, self.frequency)
