"""Prefix: the words that start so."""

from dataclasses import dataclass

from tinysearch.analysis.chain import Forms
from tinysearch.schema import Keyword
from tinysearch.search.conditions import Range
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import TextQuery
from tinysearch.search.queries.combination import NOTHING, BooleanWeight, DisMaxWeight
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.terms import TermSetWeight, TermsWeight
from tinysearch.search.weight import QueryContext, Weight


@dataclass(frozen=True)
class Prefix(TextQuery):
    """Any word that starts so. Every match scores `boost`. Earlier words in `text` must all match whole."""

    def on_column(self, context: QueryContext, name: str) -> Weight:
        if not isinstance(self.text, str) or not isinstance(context.reader.schema.get(name), Keyword):
            return super().on_column(context, name)
        return FilterWeight(name, Range(ge=self.text, le=self.text + chr(0x10FFFF))) if self.text else NOTHING

    def on_text(self, context: QueryContext) -> Weight:
        groups = context.groups_of(self.fields)
        analysed = [(group, words) for group in groups if (words := _parts(group, self.tokens))]
        starts = [_starting(group, words[-1]) for group, words in analysed]
        last = starts[0] if len(starts) == 1 else DisMaxWeight(starts)
        earlier = [
            BooleanWeight(must=[TermsWeight(group, [word.term for word in words[:-1]])])
            for group, words in analysed
            if all(len(own) > 1 for _, own in analysed)
        ]
        return (
            BooleanWeight(must=[last], filter=[BooleanWeight(should=earlier, minimum=1)]) if earlier else last
        )


def _parts(group: CombinedFields, text: str | tuple[str, ...]) -> list[Forms]:
    return [part.forms for word in group.analyzer.words(text) for part in word.parts]


def _starting(group: CombinedFields, typed: Forms) -> Weight:
    return TermSetWeight(group, [typed.bare], [typed.term], f"a word that starts with {typed.bare!r}")
