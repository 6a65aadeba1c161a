"""What a search returns."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from tinysearch.nesting import flattened
from tinysearch.search.compiler import read_hits, read_numbers, write_hits
from tinysearch.search.highlight.marks import Marks, marks_of
from tinysearch.search.highlight.snippets import Snippet, best_snippet
from tinysearch.search.queries.base import Clause
from tinysearch.search.weight import QueryContext

SHOWN = 20

Total = Callable[[Clause], int] | int  # What counts a query's matches, or the count once it is known.


class Hits(Sequence["Hit"]):
    """Ranked documents: `ids`, `scores`, and a `Hit` for each. They outlive a refresh or a close.

    `facets` maps each field that was asked for to its values' counts over all matches, largest first.
    """

    __slots__ = ("_context", "_marks", "_query", "_record", "_total", "facets", "ids", "scores")

    def __init__(self, context: QueryContext, query: Clause, record: bytes, total: Total) -> None:
        self.ids, self.scores = read_hits(record)
        self.facets: dict[str, dict[Any, int]] = {}
        self._context, self._query, self._record = context, query, record
        self._total = total
        self._marks: dict[str, Marks] | None = None

    @classmethod
    def of(
        cls,
        context: QueryContext,
        query: Clause,
        total: Total,
        ids: list[str],
        scores: list[float],
        numbers: list[int],
    ) -> "Hits":
        """Hits that no kernel wrote."""
        return cls(context, query, write_hits(ids, scores, numbers), total)

    @property
    def total(self) -> int:
        """How many documents match and pass the filter. They are counted when first asked for."""
        total = self._total
        self._total = total = total if isinstance(total, int) else total(self._query)
        return total

    @property
    def numbers(self) -> NDArray[np.int64]:
        """Each hit's number in the searcher's snapshot. They ascend in the order of adding."""
        return read_numbers(self._record)

    def take(self, places: Sequence[int]) -> "Hits":
        """The hits at these places, in this order."""
        columns: tuple[list[Any], ...] = self.ids, self.scores.tolist(), self.numbers.tolist()
        chosen = [[each[place] for place in places] for each in columns]
        taken = Hits.of(self._context, self._query, self._total, *chosen)
        taken.facets = self.facets
        return taken

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator["Hit"]:
        for id, score, number in zip(self.ids, self.scores.tolist(), self.numbers.tolist(), strict=True):
            yield Hit(self, id, score, number)

    @overload
    def __getitem__(self, place: int) -> "Hit": ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: int | slice) -> "Hit | Hits":
        if isinstance(place, slice):
            return self.take(range(len(self))[place])
        return Hit(self, self.ids[place], float(self.scores[place]), int(self.numbers[place]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Hits, (self._context, self._query, self._record, self._total), (None, {"facets": self.facets})

    def __repr__(self) -> str:
        rows = [f"{rank:>4}  {hit.score:8.4f}  {hit.id!r}" for rank, hit in enumerate(self[:SHOWN], 1)]
        return "\n".join([self._caption(), *rows])

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><td>{rank}</td><td>{hit.score:.4f}</td><td>{html.escape(hit.id)}</td>"
            f'<td style="text-align: left">{hit.snippet().html()}</td></tr>'
            for rank, hit in enumerate(self[:SHOWN], 1)
        )
        head = "<tr><th>rank</th><th>score</th><th>id</th><th>snippet</th></tr>"
        body = f"<caption>{self._caption()}</caption>{head}{''.join(rows)}"
        return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'

    def _caption(self) -> str:
        count = len(self)
        return f"{count:,} hit{'s' * (count != 1)}" + (f", the first {SHOWN} shown" if count > SHOWN else "")


class Hit(Mapping[str, Any]):
    """One document of a search. `doc` and `snippet` read it from the index when first asked.

    As a mapping it has "id", "score" and the stored fields, so `pandas.DataFrame(hits)` has those columns.
    """

    __slots__ = ("_doc", "_hits", "_number", "id", "score")

    def __init__(self, hits: Hits, id: str, score: float, number: int) -> None:
        self.id, self.score = id, score
        self._hits, self._number = hits, number
        self._doc: dict[str, Any] | None = None

    @property
    def doc(self) -> dict[str, Any]:
        """The stored fields, and the id."""
        if self._doc is None:
            segment, doc = self._hits._context.reader.locate(self._number)
            self._doc = segment.document(doc, self.id)
        return self._doc

    @property
    def fields(self) -> dict[str, Any]:
        """The same by field, with dotted names in place of nested objects."""
        return flattened(self.doc, self._hits._context.reader.schema)

    def snippet(self, field: str | None = None, length: int = 200) -> Snippet:
        """The best passage of up to `length` characters, from `field` or any that was searched."""
        hits = self._hits
        if hits._marks is None:
            hits._marks = marks_of(hits._context, hits._query)
        if field is not None:
            hits._context.reader.text_field(field)
        return best_snippet(self.fields, hits._marks, field, length)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in ("id", "score") else self.doc[name]

    def __iter__(self) -> Iterator[str]:
        return iter({"id": None, "score": None, **self.doc})

    def __len__(self) -> int:
        return len(self.doc) + ("score" not in self.doc)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"
