"""Chooses the terms that a fuzzy word stands for, and their weights."""

from collections.abc import Iterator

from tinysearch.search.frequencies import document_frequencies
from tinysearch.search.kernels.levenshtein import terms_within
from tinysearch.search.nodes import Combination, Near, Terms
from tinysearch.search.reader import IndexReader
from tinysearch.search.statistics import uncovered

MOST_TERMS = 50


def near_terms(reader: IndexReader, node: Near) -> Iterator[dict[str, int]]:
    """For each number of edits, the live terms that far from the word, with their document frequencies."""
    for terms in terms_within([segment.text for segment in reader.segments], node.term, node.edits):
        counts = document_frequencies(reader, node.group, terms)
        yield {term: count for term, count in zip(terms, counts, strict=True) if count}


def _near_terms_of_all_shards(reader: IndexReader, node: Near) -> Iterator[dict[str, int]]:
    names, statistics = node.group.names, reader.statistics
    found = statistics.near_terms.get((names, node.term, node.edits))
    if found is None:
        raise uncovered(node.term)
    for edits in range(3):
        yield {term: statistics.frequencies[names, term] for term in found if found[term] == edits}


def nearest_terms(reader: IndexReader, node: Near) -> Combination:
    """The nearest terms, then the commonest. They share the commonest's idf, so a rare typo does not win."""
    tiers, room, frequency = [], MOST_TERMS, 0
    for counts in (_near_terms_of_all_shards if reader.is_shard else near_terms)(reader, node):
        tiers.append(sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:room])
        frequency = max([frequency, *counts.values()])
        room -= len(tiers[-1])
        if not room:
            break
    clauses = [
        Terms(node.group, terms, 1 / (1 + edits), frequency) for edits, terms in enumerate(tiers) if terms
    ]
    return Combination(should=clauses, minimum=1, best=True)
