"""Turns a query into nodes: analyses its text for each group of fields, and says how the parts combine."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from tinysearch import limits
from tinysearch.analysis import has_joined_script
from tinysearch.errors import QueryError
from tinysearch.schema import Column, Keyword
from tinysearch.search.nodes import NOTHING, Adjacent, Combination, Near, Node, Starting, Terms
from tinysearch.search.queries.base import (
    Bool,
    Fields,
    Filter,
    Fuzzy,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    Query,
    Range,
    TextQuery,
)
from tinysearch.search.reader import CombinedFields, IndexReader
from tinysearch.similarity import Similarity

MOST_PAIRS = 64  # Each is worked out over the whole corpus; a pasted page would give thousands.
QueryText = str | tuple[str, ...]


def counted(group: CombinedFields, terms: list[str]) -> list[Terms]:
    """The terms as clauses, each once, boosted by how often it is given."""
    if len(set(terms)) == len(terms):
        return [Terms(group, terms)] if terms else []
    by_count: dict[int, list[str]] = {}
    for term, count in Counter(terms).items():
        by_count.setdefault(count, []).append(term)
    return [Terms(group, terms, count) for count, terms in by_count.items()]


class Planner:
    """Plans the queries of one search, which gives the defaults for the similarity and the fields."""

    def __init__(self, reader: IndexReader, similarity: Similarity | None, fields: Fields | None) -> None:
        self.reader, self.similarity, self.fields = reader, similarity, fields
        self.groups = reader.groups(similarity, fields)
        self.best = (similarity or reader.similarity).mode == "best_fields"

    def __reduce__(self) -> tuple[Any, ...]:
        return Planner, (self.reader, self.similarity, self.fields)

    def plan(self, query: Query) -> Node:
        """The result is never bare `Terms`."""
        node: Node
        if isinstance(query, TextQuery):
            node = self._text(query)
        elif isinstance(query, Bool):
            node = self._bool(query)
        elif isinstance(query, Filter | MatchAll):
            return query
        else:
            raise QueryError(
                f"Cannot search for {query!r}. Use Match, Phrase, Prefix, Fuzzy, Bool or MatchAll."
            )
        return node if query.boost == 1 else Combination(must=[node], boost=query.boost)

    def _bool(self, query: Bool) -> Node:
        clauses: Sequence[Sequence[Query]] = (query.must, query.should, query.must_not, query.filter)  # type: ignore[assignment]
        must, should, must_not, filter = ([self.plan(clause) for clause in part] for part in clauses)
        minimum = query.minimum_should_match
        if not must and not filter:
            if must_not and not should:
                filter = [MatchAll()]
            else:
                minimum = max(minimum, 1)
        return Combination(must, should, must_not, filter, minimum)

    def _text(self, query: TextQuery) -> Node:
        text: QueryText = query.text  # type: ignore[assignment]
        fields, groups = self.fields, self.groups
        if query.fields is not None:
            fields = query.fields
            if isinstance(fields, str) and (
                fields == "id" or isinstance(self.reader.schema.get(fields), Column)
            ):
                return self._on_column(query, fields)
            groups = self.reader.groups(self.similarity, fields)
        if isinstance(query, Match):
            if self.best:
                return self._any([self._match(query, text, [group], fields) for group in groups])
            return self._match(query, text, groups, fields)
        if isinstance(query, Phrase):
            return self._phrase(text, query.slop, groups, fields)
        if isinstance(query, Fuzzy):
            return self._any([self._fuzzy(text, query.edits, group) for group in groups])
        return self._prefix(text, groups)

    def _any(self, nodes: list[Node]) -> Node:
        """Combine what each group makes of a query."""
        return nodes[0] if len(nodes) == 1 else Combination(should=nodes, minimum=1, best=self.best)

    def _on_column(self, query: TextQuery, name: str) -> Node:
        if isinstance(query, Match | Phrase):
            return Filter(name, query.text)
        if (
            isinstance(query, Prefix)
            and isinstance(query.text, str)
            and isinstance(self.reader.schema.get(name), Keyword)
        ):
            return Filter(name, Range(ge=query.text, le=query.text + chr(0x10FFFF)))
        raise QueryError(
            f"{type(query).__name__} cannot search {name!r}, which is not a text field. Give a whole value."
        )

    def _match(
        self, query: Match, text: QueryText, groups: list[CombinedFields], fields: Fields | None
    ) -> Node:
        needs_all, minimum = query.operator == "and", query.minimum_should_match
        optional: list[Node] = []
        if len(groups) > 1 and (needs_all or minimum > 1):
            if len({len(group.analyzer.terms(text)) for group in groups}) > 1:
                # Pretokenized fields split this text differently, so each side counts its own words.
                sides = (
                    [group for group in groups if group.analyzer.verbatim is side] for side in (False, True)
                )
                return self._any([self._match(query, text, side, fields) for side in sides])
            words, optional = self._words_across(text, groups)
        else:
            words = [node for group in groups for node in counted(group, group.analyzer.query_terms(text))]
        if not words:
            return NOTHING
        node = Combination(must=words) if needs_all else Combination(should=words, minimum=minimum)
        if isinstance(text, str) and has_joined_script(text):
            optional += self._pairs(text, groups, fields)
        return Combination(must=[node], should=optional) if optional else node

    def _words_across(self, text: QueryText, groups: list[CombinedFields]) -> tuple[list[Node], list[Node]]:
        """A clause for each distinct word, which any group may match. Those that some drop come apart."""
        analysed = [group.analyzer.words(text) for group in groups]
        counts = Counter(
            tuple(None if word.stop else word.term for word in forms) for forms in zip(*analysed, strict=True)
        )
        needed: list[Node] = []
        optional: list[Node] = []
        for terms, count in counts.items():
            clauses = [Terms(group, [term], count) for group, term in zip(groups, terms, strict=True) if term]
            (needed if all(terms) else optional).append(Combination(should=clauses, minimum=1))
        return (needed, optional) if needed else (optional, [])

    def _pairs(self, text: str, groups: list[CombinedFields], fields: Fields | None) -> list[Node]:
        """Neighbouring characters of a script without spaces. Documents that keep them so rank first."""
        names = {name for group in groups for name in group.names}
        most = min(MOST_PAIRS, (limits.QUERY_SETS - 1) // len(groups))  # The words take one set.
        pairs: list[Node] = []
        for group in self.reader.groups(self.similarity, fields, positions=True):
            words = group.analyzer.words(text) if names.issuperset(group.names) else []
            distinct = dict.fromkeys(
                (words[i - 1].term, word.term) for i, word in enumerate(words) if word.joined
            )
            pairs += [Adjacent(group, list(pair), lifted=True) for pair in islice(distinct, most)]
        return pairs

    def _phrase(
        self, text: QueryText, slop: int, groups: list[CombinedFields], fields: Fields | None
    ) -> Node:
        with_positions = self.reader.groups(self.similarity, fields, positions=True)
        if groups and not with_positions:
            names = ", ".join(repr(name) for group in groups for name in group.names)
            raise QueryError(
                f"A phrase needs positions, and {names} has none. Index the field with Text(positions=True)."
            )
        nodes: list[Node] = []
        for group in with_positions:
            terms = group.analyzer.terms(text)
            nodes.append(
                Adjacent(group, terms, slop)
                if len(terms) > 1
                else Combination(should=counted(group, terms), minimum=1)
            )
        return self._any(nodes)

    def _fuzzy(self, text: QueryText, edits: int, group: CombinedFields) -> Node:
        words = [Near(group, term, edits) for term in group.analyzer.query_terms(text)]
        return words[0] if len(words) == 1 else Combination(should=words, minimum=1)

    def _prefix(self, text: QueryText, groups: list[CombinedFields]) -> Node:
        analysed = [(group, words) for group in groups if (words := group.analyzer.words(text))]
        last = Starting(
            [
                (group, words[-1].folded, group.analyzer.completions(words[-1].folded))
                for group, words in analysed
            ]
        )
        if all(len(words) == 1 for _, words in analysed):
            return last
        earlier = [
            Combination(must=counted(group, [word.term for word in words[:-1]]))
            for group, words in analysed
            if len(words) > 1
        ]
        return Combination(must=[last], filter=[Combination(should=earlier, minimum=1)])
