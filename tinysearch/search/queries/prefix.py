"""Prefix: the words that start so."""

from dataclasses import dataclass

from tinysearch.schema import Keyword
from tinysearch.search.conditions import Range
from tinysearch.search.queries.base import TextQuery
from tinysearch.search.queries.combination import (
    NOTHING,
    BooleanWeight,
    RankingWeight,
    across_groups,
)
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.match import Match
from tinysearch.search.queries.starting import unfinished
from tinysearch.search.weight import QueryContext, Weight


@dataclass(frozen=True)
class Prefix(TextQuery):
    """Any word that starts so, the word itself first. Earlier words in `text` must all match whole."""

    def on_column(self, context: QueryContext, name: str) -> Weight:
        if not isinstance(self.text, str) or not isinstance(context.reader.schema.get(name), Keyword):
            return super().on_column(context, name)
        return FilterWeight(name, Range(ge=self.text, le=self.text + chr(0x10FFFF))) if self.text else NOTHING

    def on_text(self, context: QueryContext) -> Weight:
        groups, is_string = context.groups_of(self.fields), isinstance(self.text, str)
        pieces = self.text.split() if isinstance(self.text, str) else list(self.text)
        while pieces:
            piece = pieces.pop()
            found = [(group, group.analyzer.words(piece if is_string else (piece,))) for group in groups]
            if weights := [unfinished(context.reader, group, words) for group, words in found if words]:
                last = across_groups(context, weights)
                return (
                    self._after(context, " ".join(pieces) if is_string else pieces, last) if pieces else last
                )
        return NOTHING

    def _after(self, context: QueryContext, text: str | list[str], last: Weight) -> Weight:
        match = Match(text, "and", fields=self.fields, among_others=True)
        earlier = match.weight(context)
        if type(earlier) is RankingWeight or earlier.is_void():
            return BooleanWeight(must=[last], should=[earlier])
        return BooleanWeight(must=[last, earlier])
