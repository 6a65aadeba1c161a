"""Match: plain words."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tinysearch.analysis import Analyzer, has_joined_script
from tinysearch.errors import QueryError
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import MOST_CLAUSES, TextQuery, check_count
from tinysearch.search.queries.combination import NOTHING, BooleanWeight, across_groups
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.phrase import PhraseWeight
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.templates import Form
from tinysearch.search.weight import QueryContext, Weight

MOST_PAIRS = 64  # A pasted page would give thousands.


def _plain_terms(analyzer: Analyzer, text: str) -> list[str]:
    return analyzer.query_terms(text) if text.isascii() or not has_joined_script(text) else []


ANY_WORD = Form(
    _plain_terms, lambda group, terms: BooleanWeight(should=[TermsWeight(group, terms)], minimum=1)
)
ALL_WORDS = Form(_plain_terms, lambda group, terms: BooleanWeight(must=[TermsWeight(group, terms)]))


@dataclass(frozen=True)
class Match(TextQuery):
    """Plain words: any of them, all of them ("and"), or at least `minimum_should_match` of them."""

    operator: Literal["or", "and"] = "or"
    minimum_should_match: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.operator not in ("or", "and"):
            raise QueryError(f'operator must be "or" or "and", got {self.operator!r}.')
        check_count("minimum_should_match", self.minimum_should_match, 1, MOST_CLAUSES)

    def form(self) -> tuple[Form, str] | None:
        if self.minimum_should_match > 1 or not self.is_plain():
            return None
        return ANY_WORD if self.operator == "or" else ALL_WORDS, str(self.text)

    def on_column(self, context: QueryContext, name: str) -> Weight:
        return FilterWeight(name, self.text)

    def on_text(self, context: QueryContext) -> Weight:
        groups = context.groups_of(self.fields)
        if context.best_fields:
            return across_groups(context, [self._in_groups(context, [group]) for group in groups])
        return self._in_groups(context, groups)

    def _in_groups(self, context: QueryContext, groups: list[CombinedFields]) -> Weight:
        text, needs_all, minimum = self.tokens, self.operator == "and", self.minimum_should_match
        optional: list[Weight] = []
        if len(groups) > 1 and (needs_all or minimum > 1):
            if len({len(group.analyzer.terms(text)) for group in groups}) > 1:
                # Pretokenized fields split this text differently, so each side counts its own words.
                sides = (
                    [group for group in groups if group.analyzer.verbatim is side] for side in (False, True)
                )
                return across_groups(context, [self._in_groups(context, side) for side in sides])
            words, optional = self._words_across(groups)
        else:
            words = [
                TermsWeight(group, terms) for group in groups if (terms := group.analyzer.query_terms(text))
            ]
        if not words:
            return NOTHING
        weight = BooleanWeight(must=words) if needs_all else BooleanWeight(should=words, minimum=minimum)
        if isinstance(text, str) and has_joined_script(text):
            optional += self._pairs(context, text, groups)
        return BooleanWeight(must=[weight], should=optional) if optional else weight

    def _words_across(self, groups: list[CombinedFields]) -> tuple[list[Weight], list[Weight]]:
        """A clause for each distinct word, which any group may match. Those that some drop come apart."""
        analysed = [group.analyzer.words(self.tokens) for group in groups]
        counts = Counter(
            tuple(None if word.stop else word.term for word in forms) for forms in zip(*analysed, strict=True)
        )
        needed: list[Weight] = []
        optional: list[Weight] = []
        for terms, count in counts.items():
            clauses = [
                TermsWeight(group, [term], count) for group, term in zip(groups, terms, strict=True) if term
            ]
            (needed if all(terms) else optional).append(BooleanWeight(should=clauses, minimum=1))
        return (needed, optional) if needed else (optional, [])

    def _pairs(self, context: QueryContext, text: str, groups: list[CombinedFields]) -> list[Weight]:
        """Neighbouring characters of a script without spaces. Documents that keep them so rank first."""
        names = {name for group in groups for name in group.names}
        pairs: list[Weight] = []
        for group in context.groups_of(self.fields, positions=True):
            words = group.analyzer.words(text) if names.issuperset(group.names) else []
            distinct = dict.fromkeys(
                (words[i - 1].term, word.term) for i, word in enumerate(words) if word.joined
            )
            pairs += [PhraseWeight(group, list(pair), lifted=True) for pair in islice(distinct, MOST_PAIRS)]
        return pairs
