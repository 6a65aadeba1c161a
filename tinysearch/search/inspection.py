"""Reads the statistics of given words and queries."""

from collections.abc import Iterable

from tinysearch.errors import QueryError
from tinysearch.search.frequencies import document_frequencies
from tinysearch.search.fuzzy import near_terms
from tinysearch.search.kernels.formula import idf
from tinysearch.search.nodes import Adjacent, Near, Terms, leaves
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Clause, Fields, as_query, settled
from tinysearch.search.reader import CombinedFields, IndexReader
from tinysearch.search.statistics import Statistics, TermStatistics
from tinysearch.similarity import TfIdf


def term_statistics(reader: IndexReader, word: str, fields: Fields | None) -> TermStatistics:
    groups = reader.groups(TfIdf(), settled(fields))  # Which groups fields by analyzer alone.
    if len(groups) != 1:
        raise QueryError(
            "A term's statistics need text fields that share one analyzer. Name them with fields=."
        )
    terms = groups[0].analyzer.terms(word) if isinstance(word, str) else []
    if len(terms) != 1:
        raise QueryError(f"{word!r} is {len(terms)} words to the analyzer. Give exactly one.")
    [count] = document_frequencies(reader, groups[0], terms)
    return TermStatistics(terms[0], count, idf(reader.size, count))


def gather_statistics(planner: Planner, queries: Iterable[Clause]) -> Statistics:
    reader = planner.reader
    statistics = Statistics(reader.statistics.documents, reader.statistics.totals)
    wanted: dict[CombinedFields, set[str]] = {}
    for query in queries:
        for node in leaves(planner.plan(as_query(query))):
            if isinstance(node, Terms | Adjacent):
                wanted.setdefault(node.group, set()).update(node.terms)
            elif isinstance(node, Near):
                found = {
                    term: edits for edits, terms in enumerate(near_terms(reader, node)) for term in terms
                }
                statistics.near_terms[node.group.names, node.term, node.edits] = found
                wanted.setdefault(node.group, set()).update(found)
    for group, distinct in wanted.items():
        terms = list(distinct)
        for term, count in zip(terms, document_frequencies(reader, group, terms), strict=True):
            statistics.frequencies[group.names, term] = count
    return statistics
