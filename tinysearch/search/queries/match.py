"""Match: plain words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tinysearch.analysis import Pipeline, Word
from tinysearch.analysis.words import SHORT_RUN, gather_runs
from tinysearch.errors import QueryError
from tinysearch.search.compiler import FILTER, MUST
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import MOST_CLAUSES, TextQuery, check_count
from tinysearch.search.queries.combination import BooleanWeight, BoostWeight, RankingWeight, across_groups
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.guesses import add_guesses
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.queries.words import MINOR, QueryWord, QueryWords, StopWordsWeight
from tinysearch.search.templates import Form, Lists
from tinysearch.search.weight import QueryContext, Weight

Operator = Literal["or", "and"]


def _ranked(matching: Weight, ranking: list[Weight]) -> Weight:
    return BooleanWeight(must=[matching], should=ranking) if ranking else matching


def _plain(group: CombinedFields, *lists: list[str]) -> tuple[list[Weight], list[Weight], list[Weight]]:
    """The clauses of words, of stop words and of pairs, given what `Pipeline.plain_words` gives."""
    terms, stops, characters, pairs = (*lists, [], [], [])[:4]
    return (
        [TermsWeight(group, own, boost) for own, boost in ((terms, 1.0), (characters, MINOR)) if own],
        [StopWordsWeight(group, stops, group.analyzer.stop_weight)] if stops else [],
        [TermsWeight(group, pairs)] if pairs else [],
    )


def _any_word(group: CombinedFields, *lists: list[str]) -> Weight:
    words, stops, pairs = _plain(group, *lists)
    return _ranked(BooleanWeight(should=words + pairs, minimum=1), stops)


def _any_word_across(context: QueryContext, analysed: list[tuple[CombinedFields, Lists]]) -> Weight:
    if context.best_fields:
        return across_groups(context, [_any_word(group, *lists) for group, lists in analysed])
    clauses = [_plain(group, *lists) for group, lists in analysed]
    matching = [clause for words, _, pairs in clauses for clause in words + pairs]
    return _ranked(
        BooleanWeight(should=matching, minimum=1), [clause for _, stops, _ in clauses for clause in stops]
    )


def _all_words(group: CombinedFields, *lists: list[str]) -> Weight:
    words, stops, pairs = _plain(group, *lists)
    return BooleanWeight(words, stops + pairs)


ANY_WORD, ALL_WORDS = (
    Form(Pipeline.plain_words, _any_word, across=_any_word_across),
    Form(Pipeline.required_words, _all_words),
)


@dataclass(frozen=True)
class Match(TextQuery):
    """Plain words: any of them, all of them ("and"), or at least `minimum_should_match` of them.

    With `typos` a word may be misspelt, and with `prefix` the last may be unfinished.
    """

    operator: Operator = "or"
    minimum_should_match: int = 1
    typos: bool = field(default=False, kw_only=True)
    prefix: bool = field(default=False, kw_only=True)
    # The parser says here that the query has other words, so that these need not match if all are stop words.
    among_others: bool = field(default=False, kw_only=True, compare=False, repr=False)
    # And here that the text is one required word, however long its runs of characters are.
    is_word: bool = field(default=False, kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        TextQuery.__post_init__(self)
        if self.operator not in ("or", "and"):
            raise QueryError(f'operator must be "or" or "and", got {self.operator!r}.')
        check_count("minimum_should_match", self.minimum_should_match, 1, MOST_CLAUSES)

    def form(self) -> tuple[Form, str] | None:
        if self.minimum_should_match > 1 or self.typos or self.prefix or self.is_word or not self.is_plain():
            return None
        return ANY_WORD if self.operator == "or" else ALL_WORDS, str(self.text)

    def on_column(self, context: QueryContext, name: str) -> Weight:
        if self.typos or self.prefix:
            raise QueryError(f"typos and prefix need a text field, and {name!r} is not one. Leave them out.")
        return FilterWeight(name, self.text)

    def on_text(self, context: QueryContext) -> Weight:
        groups = context.groups_of(self.fields)
        if len(groups) == 1 and (weight := self._if_plain(context, groups[0])):
            return weight
        analysed = [(group, group.analyzer.words(self.tokens)) for group in groups]
        needs_stop_words = self.operator == "and" and context.occur == FILTER
        if (
            self.among_others
            and not needs_stop_words
            and all(word.stop for _, words in analysed for word in words)
        ):
            found = [QueryWords(context.reader, group, words, False) for group, words in analysed]
            stops = [BooleanWeight(should=own.clauses(own.words), minimum=1) for own in found]
            return RankingWeight(across_groups(context, stops))
        if context.best_fields:
            return across_groups(context, [self._in_groups(context, [one]) for one in analysed])
        return self._in_groups(context, analysed)

    def _if_plain(self, context: QueryContext, group: CombinedFields) -> Weight | None:
        """The same weight, sooner, for the texts that a template would take."""
        text, minimum = self.text, self.minimum_should_match
        if type(text) is not str or self.typos or self.prefix:
            return None
        if self.operator == "and" and context.occur == FILTER:
            terms = group.analyzer.plain_terms(text)
            return BooleanWeight([TermsWeight(group, terms)]) if terms else None
        may_require = self.operator == "and" or context.occur == MUST
        lists = group.analyzer.required_words(text) if may_require else group.analyzer.plain_words(text)
        if not lists or (self.among_others and group.analyzer.only_stop_words(text)):
            return None
        if len(lists) == 1 and self.operator == "or":
            return BooleanWeight((), [TermsWeight(group, lists[0])], (), (), minimum)
        if minimum > 1 or (len(lists) > 2 and (self.is_word or context.occur == FILTER)):
            return None
        return (_any_word if self.operator == "or" else _all_words)(group, *lists)

    def _in_groups(self, context: QueryContext, analysed: list[tuple[CombinedFields, list[Word]]]) -> Weight:
        needs_all, minimum = self.operator == "and", self.minimum_should_match
        counts_words = needs_all or minimum > 1
        sides = [[one for one in analysed if one[0].analyzer.verbatim is side] for side in (False, True)]
        if counts_words and all(sides) and len({len(words) for _, words in analysed}) > 1:
            # Pretokenized fields split this text differently, so each side counts its own words.
            return across_groups(context, [self._in_groups(context, side) for side in sides])
        groups = [self._words(context, group, words) for group, words in analysed]
        if counts_words and len(groups) > 1:
            counted, ranking = _across(groups)
        else:
            counted = [c for own in groups for c in own.clauses(word for word in own.words if not word.stop)]
            ranking = [c for own in groups for c in own.clauses(word for word in own.words if word.stop)]
        pairs = [pair for own in groups for pair in own.pairs()]
        if not (counts_words or any(own.has_runs for own in groups)):
            # A document with a pair has a word too, so they can be alternatives.
            return _ranked(BooleanWeight(should=counted + pairs, minimum=1), ranking)
        if needs_all and counted:
            return BooleanWeight(must=counted, should=ranking + pairs)
        return _ranked(BooleanWeight(should=counted, minimum=minimum), ranking + pairs)

    def _words(self, context: QueryContext, group: CombinedFields, words: list[Word]) -> QueryWords:
        is_filter, needs_all = context.occur == FILTER, self.operator == "and"
        is_alone = context.occur == MUST and len(gather_runs(words)) == 1
        is_required = needs_all or self.minimum_should_match > 1 or is_alone
        longest_run = len(words) if is_filter or self.is_word else SHORT_RUN * is_required
        found = QueryWords(context.reader, group, words, is_filter or is_required, longest_run)
        if (is_filter and needs_all) or all(word.stop for word in found.words):
            found.keep_stop_words()
        if self.typos or self.prefix:
            is_finished = isinstance(self.text, str) and self.text[-1:].isspace()
            add_guesses(context.reader, found, words, self.typos, self.prefix and not is_finished)
        return found


def _across(groups: list[QueryWords]) -> tuple[list[Weight], list[Weight]]:
    """A clause for each distinct stretch of the text, which any group may match; and those that only rank.

    A stretch only ranks if it is stop words to some group.
    """
    clauses: dict[tuple[object, ...], tuple[Weight, bool]] = {}
    counts: Counter[tuple[object, ...]] = Counter()
    for stretch in _stretches(groups):
        key: tuple[object, ...] = tuple(tuple((word.key, word.boost) for word in words) for words in stretch)
        counts[key] += 1
        if key not in clauses:
            sides = [(own, words) for own, words in zip(groups, stretch, strict=True) if words]
            choices = [_all_of(own, words) for own, words in sides]
            is_stop = any(all(word.stop for word in words) for _, words in sides)
            clauses[key] = BooleanWeight(should=choices, minimum=1), is_stop
    counted: list[Weight] = []
    ranking: list[Weight] = []
    for key, (weight, is_stop) in clauses.items():
        (ranking if is_stop else counted).append(
            weight if counts[key] == 1 else BoostWeight(weight, counts[key])
        )
    return (counted, ranking) if counted else (ranking, [])


def _all_of(group: QueryWords, words: list[QueryWord]) -> Weight:
    matching, stops = (group.clauses(word for word in words if word.stop is stop) for stop in (False, True))
    if len(words) == 1:
        return (matching or stops)[0]
    return BooleanWeight(must=matching, should=stops) if matching else BooleanWeight(must=stops)


def _stretches(groups: list[QueryWords]) -> Iterator[list[list[QueryWord]]]:
    """Each group's words, for each stretch of the text that no group's word runs out of."""
    placed = [(word, number) for number, own in enumerate(groups) for word in own.words]
    stretch: list[list[QueryWord]] = []
    end = 0
    for word, number in sorted(placed, key=lambda pair: pair[0].start):
        if word.start >= end:
            if stretch:
                yield stretch
            stretch = [[] for _ in groups]
        stretch[number].append(word)
        end = max(end, word.end)
    if stretch:
        yield stretch
