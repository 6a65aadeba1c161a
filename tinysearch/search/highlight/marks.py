"""Says which terms of a query to highlight in each field, and how much each counts towards a passage."""

from tinysearch.search.compiler import document_frequencies
from tinysearch.search.highlight.snippets import UNRANKED_WEIGHT, Marks
from tinysearch.search.kernels.formula import idf
from tinysearch.search.queries.base import Clause
from tinysearch.search.queries.boolean import as_query
from tinysearch.search.weight import Needs, QueryContext, Wanted


def marks_of(context: QueryContext, query: Clause) -> dict[str, Marks]:
    reader, needs = context.reader, Needs()
    needs.update({group: Wanted() for group in context.groups})
    for leaf in as_query(query).weight(context).leaves(scoring=True):
        leaf.add_highlights(needs)
    marks: dict[str, Marks] = {}
    for group, wanted in needs.items():
        weights = dict.fromkeys(wanted.unranked, UNRANKED_WEIGHT)
        for term, count in document_frequencies(reader, group, wanted.terms).items():
            weights[term] = idf(reader.size, count)
        own = Marks(group.analyzer, weights, tuple(wanted.prefixes))
        for name in group.names:
            other = marks.get(name)
            marks[name] = (
                Marks(own.analyzer, other.terms | weights, other.prefixes + own.prefixes) if other else own
            )
    return marks
