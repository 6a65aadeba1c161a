"""Says which terms of a query to highlight in each field, and how much each counts towards a passage."""

from tinysearch.search.frequencies import document_frequencies
from tinysearch.search.fuzzy import nearest_terms
from tinysearch.search.highlight.snippets import Marks
from tinysearch.search.kernels.formula import idf
from tinysearch.search.nodes import Adjacent, Near, Node, Starting, Terms, leaves
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Clause, as_query
from tinysearch.search.reader import CombinedFields


def marks_of(planner: Planner, query: Clause) -> dict[str, Marks]:
    reader = planner.reader
    terms: dict[CombinedFields, list[str]] = {group: [] for group in planner.groups}
    prefixes: dict[CombinedFields, list[str]] = {}
    nodes: list[Node] = list(leaves(planner.plan(as_query(query)), wanted_only=True))
    for node in nodes:
        if isinstance(node, Terms | Adjacent):
            terms.setdefault(node.group, []).extend(node.terms)
        elif isinstance(node, Near):
            nodes += nearest_terms(reader, node).should
        elif isinstance(node, Starting):
            for group, prefix, completions in node.choices:
                terms.setdefault(group, []).extend(completions)
                prefixes.setdefault(group, []).append(prefix)

    marks: dict[str, Marks] = {}
    for group, words in terms.items():
        counts = document_frequencies(reader, group, words)
        weights = {word: idf(reader.size, count) for word, count in zip(words, counts, strict=True)}
        own = Marks(group.analyzer, weights, tuple(prefixes.get(group, ())))
        for name in group.names:
            other = marks.get(name)
            marks[name] = (
                Marks(own.analyzer, {**other.terms, **weights}, other.prefixes + own.prefixes)
                if other
                else own
            )
    return marks
