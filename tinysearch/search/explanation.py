"""Shows how a document's score comes about. Every score and frequency in the tree is asked of the engine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tinysearch.errors import QueryError
from tinysearch.search.compiler import rank_among
from tinysearch.search.frequencies import document_frequencies
from tinysearch.search.fuzzy import nearest_terms
from tinysearch.search.hits import Hits
from tinysearch.search.kernels.formula import FieldScorer, idf, normalised
from tinysearch.search.nodes import Adjacent, Combination, Head, Near, Node, Starting, Terms, leaves
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Filter, MatchAll, Query
from tinysearch.search.reader import CombinedFields, SearchedField
from tinysearch.similarity import BM25, TfIdf

Operation = Literal["sum", "product", "max"]


@dataclass(frozen=True, repr=False)
class Explanation:
    """A value, what it is, and the `details` that give it: by `operation`, else by the formula described.

    At the root, `value` is the hit's score, and `fields` has each searched field's own BM25 for the query's
    words. A part that the document does not match has the value 0, and says why.
    """

    value: float
    description: str
    details: Sequence["Explanation"] = ()
    operation: Operation | None = None
    matches: bool = True
    fields: dict[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The tree as JSON holds it. Keys with nothing to say are left out."""
        details = [detail.to_dict() for detail in self.details]
        optional = {"operation": self.operation, "fields": self.fields, "details": details}
        always = {"value": self.value, "description": self.description, "matches": self.matches}
        return always | {key: value for key, value in optional.items() if value}

    def __repr__(self) -> str:
        return "\n".join(self._lines(""))

    def _lines(self, indent: str) -> Iterator[str]:
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:.6g}"
        yield f"{indent}{value}  {self.description}" + (
            f", the {self.operation} of" if self.operation else ""
        )
        for detail in self.details:
            yield from detail._lines(indent + "    ")


def explain(planner: Planner, query: Query, id: str) -> Explanation:
    number = planner.reader.find(id)
    if number < 0:
        raise QueryError(f"Cannot explain {id!r}: no document has that id. Take one from a search's hits.")
    explainer, node = Explainer(planner, number), planner.plan(query)
    return replace(explainer.explain(node), value=explainer.score(node) or 0.0, fields=explainer.fields(node))


def _miss(reason: str, details: Sequence[Explanation] = ()) -> Explanation:
    return Explanation(0.0, f"no match: {reason}", details, matches=False)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _boosts(*boosts: tuple[float, str]) -> list[Explanation]:
    return [Explanation(value, description) for value, description in boosts if value != 1]


def _clauses(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield from (node._replace(terms=[term]) for term in node.terms) if isinstance(node, Terms) else [node]


def _curve(group: CombinedFields) -> tuple[str, list[Explanation]]:
    """What the group makes of t: its formula, and the formula's parameters."""
    if isinstance(group.similarity, TfIdf):
        return "raw tf = t" if group.similarity.tf == "raw" else "log tf = 1 + ln(t), or t below 1", []
    gain = "" if group.similarity.lucene_scale else " * (k1 + 1)"
    return f"saturation = t{gain} / (t + k1)", [Explanation(group.k1, "k1")]


class Explainer:
    """Explains nodes for one document."""

    def __init__(self, planner: Planner, number: int) -> None:
        self.planner, self.reader, self.number = planner, planner.reader, number

    def score(self, node: Node) -> float | None:
        """The engine's score, or `None` if the document does not match."""
        hits = Hits(self.planner, "", rank_among(self.reader, node, [self.number]))
        return hits[0].score if hits else None

    def explain(self, node: Node) -> Explanation:
        if isinstance(node, Combination):
            return self._combination(node)
        if isinstance(node, Terms):
            return self._words(node, repr(node.terms[0]))
        if isinstance(node, Adjacent):
            return self._phrase(node)
        if isinstance(node, Near):
            return self._near(node)
        assert not isinstance(node, Head)  # Only ranking makes those.
        return self._constant(node)

    def fields(self, node: Node) -> dict[str, float]:
        """What each field alone would score, with no weight or boost, if any of the words were enough."""
        similarity = self.planner.similarity or self.reader.similarity
        bm25 = similarity if isinstance(similarity, BM25) else BM25()
        found: dict[str, list[Node]] = {name: [] for group in self.planner.groups for name in group.names}
        for leaf in leaves(node, wanted_only=True):
            if isinstance(leaf, Terms | Adjacent | Near):
                for name in leaf.group.names:
                    [alone] = self.reader.groups(bm25, {name: 1})
                    found.setdefault(name, []).append(leaf._replace(group=alone))
        return {name: self.score(Combination(should=own, minimum=1)) or 0.0 for name, own in found.items()}

    def _combination(self, node: Combination) -> Explanation:
        if node.boost != 1:
            plain, boost = self._combination(node._replace(boost=1)), Explanation(node.boost, "boost")
            score = self.score(node)
            return plain if score is None else Explanation(score, "boosted score", [boost, plain], "product")
        must, should, must_not, filter = (
            [self.explain(clause) for clause in _clauses(clauses)]
            for clauses in (node.must, node.should, node.must_not, node.filter)
        )
        parts = must + should
        if len(parts) == 1 and not must_not and not filter and node.minimum == len(should):
            return parts[0]
        if (score := self.score(node)) is not None:
            parts += [Explanation(0.0, f"filter: {part.description}") for part in filter]
            return Explanation(score, "score", parts, "max" if node.best else "sum")
        if missing := [part for part in must + filter if not part.matches]:
            return _miss("these are required", missing)
        if excluding := [part for part in must_not if part.matches]:
            return _miss("these are excluded, and the document has them", excluding)
        if not should:
            return _miss("the query has nothing to search for")
        found = sum(part.matches for part in should)
        return _miss(f"it takes {node.minimum} of these, and the document has {found}", should)

    def _constant(self, node: Starting | Filter | MatchAll) -> Explanation:
        score = self.score(node)
        if isinstance(node, MatchAll):
            wanted = "any document"
        elif isinstance(node, Filter):
            wanted = f"{node.value!r} in {node.field!r}"
        else:
            starts = (f"{prefix!r} in {_listed(group.names)}" for group, prefix, _ in node.choices)
            wanted = f"a word that starts with {' or '.join(starts) or 'nothing'}"
        return _miss(f"the document lacks {wanted}") if score is None else Explanation(score, wanted)

    def _near(self, node: Near) -> Explanation:
        wanted = f"a word within {node.edits} edit{'s' * (node.edits != 1)} of {node.term!r}"
        nearest = nearest_terms(self.reader, node)
        score = self.score(nearest)
        if score is None:
            return _miss(f"the document lacks {wanted} in {_listed(node.group.names)}")
        parts = map(self.explain, _clauses(nearest.should))
        return Explanation(score, wanted, [part for part in parts if part.matches], "max")

    def _phrase(self, node: Adjacent) -> Explanation:
        wanted = f"the phrase {' '.join(node.terms)!r}" + (f" with slop {node.slop}" if node.slop else "")
        phrase = self._words(node._replace(lifted=False), wanted)
        if not node.lifted or not phrase.matches:
            return phrase
        score = self.score(Combination(should=[node], minimum=1)) or 0.0
        lift = Explanation(score - phrase.value, "the most that the phrase could score")
        return Explanation(score, "neighbouring characters", [phrase, lift], "sum")

    def _words(self, node: Terms | Adjacent, wanted: str) -> Explanation:
        """One term, or a phrase."""
        group, score = node.group, self.score(node)
        wanted += f" in {_listed(group.names)}"
        if score is None:
            return _miss(f"the document lacks {wanted}")
        boosts = _boosts((group.boost, "boost of the field"))
        if isinstance(node, Terms):
            boosts += _boosts((node.boost, "1 / (1 + edits)" if node.frequency else "times in the query"))
            node = node._replace(boost=1)
        rarity = self._idf(node)
        shares = [share for field in group.fields if (share := self._share(node, field))]
        t = Explanation(sum(share.value for share in shares), "t", shares, "sum")
        formula, parameters = _curve(group)
        saturation = (self.score(node) or 0.0) / (group.boost * rarity.value)
        factors = [*boosts, rarity, Explanation(saturation, formula, [*parameters, t])]
        return Explanation(score, wanted, factors, "product")

    def _idf(self, node: Terms | Adjacent) -> Explanation:
        if isinstance(node, Adjacent):
            words = [self._idf(Terms(node.group, [term])) for term in node.terms]
            return Explanation(sum(word.value for word in words), "idf", words, "sum")
        holders = node.frequency or document_frequencies(self.reader, node.group, node.terms)[0]
        having = "the commonest of the near words" if node.frequency else repr(node.terms[0])
        counts = [
            Explanation(self.reader.size, "N, documents"),
            Explanation(holders, f"n, documents with {having}"),
        ]
        return Explanation(idf(self.reader.size, holders), "idf = ln(1 + (N - n + 0.5) / (n + 0.5))", counts)

    def _share(self, node: Terms | Adjacent, field: SearchedField) -> Explanation | None:
        """One field's part of t, if it has the words."""
        [counting] = self.reader.groups(TfIdf("raw"), {field.name: 1})
        raw = node._replace(group=counting)
        score = self.score(raw)
        if score is None:
            return None
        tf = round(score / self._idf(raw).value)
        segment, doc = self.reader.locate(self.number)
        length = next(
            int(segment.text.lengths(own)[doc]) for own in segment.text.fields if own.name == field.name
        )
        scorer = FieldScorer(weight=field.weight, base=1 - field.b, slope=field.b / field.mean_length)
        share = normalised.function(scorer, tf, length)  # type: ignore[attr-defined]
        formula, inputs = "weight * tf", {"weight": field.weight, "tf": tf}
        if isinstance(node.group.similarity, BM25):
            formula += " / (1 - b + b * length / mean length)"
            inputs |= {"b": field.b, "length": length, "mean length": field.mean_length}
        details = [Explanation(value, name) for name, value in inputs.items()]
        return Explanation(share, f"{field.name!r} = {formula}", details)
