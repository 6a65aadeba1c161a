"""What each word of a `Match` asks of one group of fields. docs/queries.md gives the weights."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from tinysearch.analysis import Token, Word
from tinysearch.analysis.words import Reading, gather_runs, terms_of
from tinysearch.deadlines import in_time
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.combination import BooleanWeight, BoostWeight, DisMaxWeight
from tinysearch.search.queries.phrase import PhraseWeight
from tinysearch.search.queries.synonyms import SynonymWeight
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import Needs, Weight

MINOR = 0.25  # Of a character that is in a pair, and of a word stripped of its accents.
TOGETHER = 0.5  # The share of a compound's weight that its parts earn only side by side.
MOST_COMPOUNDS = 64  # A text with more, such as pasted code, is scored more simply, as each costs many terms.
MOST_PAIRS = 64  # Where they are phrases. A pasted page would give thousands.


@dataclass(slots=True)
class StopWordsWeight(TermsWeight):
    """Terms that rank the matches of others. They do not show why a document matched."""

    def add_highlights(self, needs: Needs) -> None:
        pass


class QueryWord(NamedTuple):
    """A word, or the several that make up a synonym. Equal keys mean the same word."""

    start: int
    end: int
    key: Hashable
    weight: Weight | None  # None if the key is all there is to it: one term.
    boost: float = 1.0
    stop: bool = False


class QueryWords:
    """A text's words in one group. With `whole`, a compound's parts match only side by side.

    So do the characters of a run of at most `longest_run`, which is then one word.
    """

    def __init__(
        self, reader: IndexReader, group: CombinedFields, words: list[Word], whole: bool, longest_run: int = 0
    ) -> None:
        self._reader, self.group, self._whole = reader, group, whole
        self._is_long = (
            len(words) > MOST_COMPOUNDS and sum(not word.is_one_term for word in words) > MOST_COMPOUNDS
        )
        self.words: list[QueryWord] = []
        self._pairs: list[tuple[Word, Word]] = []
        runs = [run for run in gather_runs(words) if 1 < len(run) <= longest_run] if longest_run else []
        self.has_runs = bool(runs)
        self._runs = {run[0].start: run for run in runs}
        inside = {word.start for run in runs for word in run[1:]}
        synonyms, start, plain_from = group.analyzer.synonyms, 0, 0
        while synonyms and start < len(words):
            end, lists = synonyms.longest_at(words, start)
            if lists and (words[start].start in inside or words[end - 1].end in inside):
                end = start  # It would cut a run in two.
            elif lists:
                self._add(words[plain_from:start])
                self.words.append(
                    QueryWord(words[start].start, words[end - 1].end, lists, self._synonyms(lists))
                )
                plain_from = end
            start = max(end, start + 1)
        self._add(words[plain_from:])

    def keep_stop_words(self) -> None:
        """Make them ordinary words."""
        self.words = [word._replace(stop=False) for word in self.words]

    def clauses(self, words: Iterable[QueryWord]) -> list[Weight]:
        """A clause for each distinct word, weighted by how often it is given."""
        boosts: dict[tuple[Hashable, bool], float] = {}
        weights: dict[Hashable, Weight | None] = {}
        for word in in_time(words):
            boosts[word.key, word.stop] = boosts.get((word.key, word.stop), 0) + word.boost
            weights[word.key] = word.weight
        terms: dict[tuple[float, bool], list[str]] = {}
        clauses: list[Weight] = []
        stop_weight = self.group.analyzer.stop_weight
        for (key, stop), boost in boosts.items():
            if (weight := weights[key]) is None:
                terms.setdefault((boost, stop), []).append(str(key))
            else:
                boost *= stop_weight if stop else 1
                clauses.append(weight if boost == 1 else BoostWeight(weight, boost))
        return [
            StopWordsWeight(self.group, own, boost * stop_weight)
            if stop
            else TermsWeight(self.group, own, boost)
            for (boost, stop), own in terms.items()
        ] + clauses

    def pairs(self) -> list[Weight]:
        """For neighbouring characters. Where the index has no term for a pair, it is a phrase."""
        if self.group.analyzer.chain.pairs:
            terms = [pair for first, second in self._pairs if (pair := second.pair)]
            return [TermsWeight(self.group, terms)] if terms else []
        distinct = dict.fromkeys(first.terms + second.terms for first, second in self._pairs)
        group = self._reader.with_positions(self.group) if distinct else None
        if group is None:
            return []
        return [PhraseWeight(group, list(pair), lifted=True) for pair in islice(distinct, MOST_PAIRS)]

    def _add(self, words: Sequence[Word]) -> None:
        pairs = [(a, b) for a, b in pairwise(words) if a.end == b.start and a.is_character and b.is_character]
        self._pairs += [(a, b) for a, b in pairs if not (a.stop and b.stop)]
        paired = {word.start for a, b in pairs if b.pair for word in (a, b)}
        first = len(self.words)
        for word in in_time(words):
            if word.is_one_term:
                boost = MINOR if word.start in paired and not word.stop else 1.0
                self.words.append(
                    QueryWord(word.start, word.end, word.parts[0].forms.term, None, boost, word.stop)
                )
            elif self._is_long and not self._whole:
                self.words += self._apart(word)
            else:
                key = tuple(word.spelt_whole)
                self.words.append(QueryWord(word.start, word.end, key, self._word(word), 1.0, word.stop))
        if self.has_runs:
            self.words[first:] = self._with_runs(iter(self.words[first:]))

    def _with_runs(self, words: Iterator[QueryWord]) -> Iterator[QueryWord]:
        """Each run in place of its characters, and scoring as they do."""
        for word in words:
            if run := self._runs.get(word.start):
                own = [word, *islice(words, len(run) - 1)]
                stop = all(character.stop for character in own)
                scored = self.clauses(c._replace(stop=False) if stop else c for c in own)
                weight = BooleanWeight(must=scored, filter=[self._unbroken(run)])
                yield QueryWord(word.start, own[-1].end, tuple(c.key for c in own), weight, 1.0, stop)
            else:
                yield word

    def _unbroken(self, run: list[Word]) -> Weight:
        """The run's pairs, or else its characters: as a phrase, or anywhere in fields without positions."""
        terms = [pair for word in run[1:] if (pair := word.pair)] or [word.terms[0] for word in run]
        choices = self._together(tuple(terms))
        if len(terms) > 1 and (rest := self._reader.with_positions(self.group, False)):
            choices.append(BooleanWeight(filter=[TermsWeight(rest, terms)]))
        return BooleanWeight(should=choices, minimum=1)

    def _apart(self, word: Word) -> Iterator[QueryWord]:
        """Each of its terms as a word."""
        for token in word.tokens:
            stop = word.stop or self._is_stop(token)
            for term in dict.fromkeys((token.forms.term, token.forms.bare_term)):
                yield QueryWord(
                    word.start, word.end, term, None, 1.0 if term == token.forms.term else MINOR, stop
                )

    def _is_stop(self, token: Token) -> bool:
        return not token.span and token.forms.written in self.group.analyzer.stop_words

    def _synonyms(self, lists: tuple[int, ...]) -> Weight:
        return SynonymWeight(self.group, self.group.analyzer.synonyms, lists)

    def _word(self, word: Word) -> Weight:
        """The best of its readings."""
        readings = word.readings
        choices = [self._reading(reading, reading is readings[-1]) for reading in readings]
        if word.parts not in readings and not self._whole:
            choices.append(self._loose(word.parts, []))
        if bare := word.bare_terms:
            choices += [BoostWeight(weight, MINOR) for weight in self._together(bare)]
        return DisMaxWeight(choices)

    def _reading(self, reading: Reading, is_last: bool) -> Weight:
        """A joined token weighs as much as the parts that it stands for."""
        terms = terms_of(reading)
        if len(reading) == 1:
            return TermsWeight(self.group, list(terms), reading[0].width)
        together: list[Weight] = [BoostWeight(weight, TOGETHER) for weight in self._together(terms)]
        if not self._whole:
            return self._loose(reading, together)
        # It has no joined form, and so in fields without positions all its parts are the most to go by.
        if is_last and (rest := self._reader.with_positions(self.group, False)):
            together.append(BooleanWeight(filter=[TermsWeight(rest, list(terms))]))
        parts, stops = ([], []) if self._is_long else self._parts(reading)
        return BooleanWeight(must=[BooleanWeight(should=together, minimum=1)], should=parts + stops)

    def _together(self, terms: tuple[str, ...]) -> list[Weight]:
        if len(terms) == 1:
            return [TermsWeight(self.group, list(terms))]
        group = self._reader.with_positions(self.group)
        return [PhraseWeight(group, list(terms))] if group else []

    def _loose(self, reading: Reading, together: list[Weight]) -> Weight:
        parts, stops = self._parts(reading)
        any_part = BooleanWeight(should=parts + together, minimum=1)
        return BooleanWeight(must=[any_part], should=stops) if stops else any_part

    def _parts(self, reading: Reading) -> tuple[list[Weight], list[Weight]]:
        """The clauses of those that may match, and of the stop words."""
        words = [
            QueryWord(0, 0, token.forms.term, None, (1 - TOGETHER) * token.width, self._is_stop(token))
            for token in reading
        ]
        matching, stops = ([word for word in words if word.stop is stop] for stop in (False, True))
        return self.clauses(matching), self.clauses(stops)
