"""Reads what a score rests on: its explanation, and the statistics of given words and queries."""

from collections.abc import Iterable
from dataclasses import replace

from tinysearch.errors import QueryError
from tinysearch.search.compiler import document_frequencies
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import Fields
from tinysearch.search.kernels.formula import idf
from tinysearch.search.queries.base import Clause, settled
from tinysearch.search.queries.boolean import Bool, as_query
from tinysearch.search.queries.combination import BooleanWeight
from tinysearch.search.queries.terms import TextWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.statistics import Statistics, TermStatistics
from tinysearch.search.weight import Explainer, Needs, QueryContext, Weight
from tinysearch.similarity import BM25, TfIdf


def explain(context: QueryContext, query: Clause, id: str) -> Explanation:
    weight, number = as_query(query).weight(context), context.reader.find(id)
    if number < 0:
        raise QueryError(f"Cannot explain {id!r}: no document has that id. Take one from a search's hits.")
    explainer = Explainer(context, number)
    score = explainer.score(weight) or 0.0
    return replace(weight.explain(explainer), value=score, fields=_field_scores(explainer, weight))


def _field_scores(explainer: Explainer, weight: Weight) -> dict[str, float]:
    """What each field alone would score, with no weight or boost, if any of the words were enough."""
    context, reader = explainer.context, explainer.reader
    similarity = context.similarity or reader.similarity
    bm25 = similarity if isinstance(similarity, BM25) else BM25()
    found: dict[str, list[Weight]] = {name: [] for group in context.groups for name in group.names}
    for leaf in weight.leaves(scoring=True):
        if isinstance(leaf, TextWeight):
            for name in leaf.group.names:
                alone = reader.regroup(leaf.group, bm25, {name: 1})
                found.setdefault(name, []).append(replace(leaf, group=alone))
    return {name: explainer.score(BooleanWeight(should=own, minimum=1)) or 0.0 for name, own in found.items()}


def term_statistics(reader: IndexReader, word: str, fields: Fields | None) -> TermStatistics:
    groups = reader.groups(TfIdf(), settled(fields))  # Which groups fields by analyzer alone.
    if len({group.analyzer.settings for group in groups}) != 1:
        raise QueryError(
            "A term's statistics need text fields that share one analyzer. Name them with fields=."
        )
    words = groups[-1].analyzer.words(word) if isinstance(word, str) else []
    terms = [token.forms.term for own in words for token in own.readings[-1]]
    if len(terms) != 1:
        raise QueryError(f"{word!r} is {len(terms)} words to the analyzer. Give exactly one.")
    [(term, count)] = document_frequencies(reader, groups[-1], terms).items()
    return TermStatistics(term, count, idf(reader.size, count))


def gather_statistics(context: QueryContext, queries: Iterable[Clause], filter: Clause | None) -> Statistics:
    reader, needs = context.reader, Needs()
    for query in [*queries, *([] if filter is None else [Bool(filter=filter)])]:
        for leaf in as_query(query).weight(context).leaves():
            leaf.add_statistics(needs)
    statistics = Statistics(
        reader.statistics.documents, reader.statistics.totals, expansions=needs.expansions
    )
    for group, wanted in needs.items():
        for term, count in document_frequencies(reader, group, wanted.terms).items():
            statistics.frequencies[group.names, term] = count
    return statistics
