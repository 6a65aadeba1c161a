"""RM3 pseudo-relevance feedback: the most telling words of the best hits join the query."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
from numbers import Real
from typing import Any

from tinysearch.deadlines import time_left
from tinysearch.errors import QueryError
from tinysearch.search.compiler import document_frequencies
from tinysearch.search.fields import CombinedFields
from tinysearch.search.hits import Hits
from tinysearch.search.kernels.formula import idf
from tinysearch.search.queries.base import Query, check_count
from tinysearch.search.queries.combination import BooleanWeight, BoostWeight, across_groups
from tinysearch.search.queries.match import Match
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.rerank.interfaces import QueryExpansion
from tinysearch.search.rerank.query_terms import query_terms
from tinysearch.search.weight import QueryContext, Weight
from tinysearch.values import present

READ_LENGTH = 50_000  # Characters of each field, so that a book among the hits does not cost seconds.
LEAST_QUERY_WEIGHT = 0.01


@dataclass(frozen=True)
class RM3(QueryExpansion):
    """Search again, with `terms` more words from the best `documents` hits. The fields must be stored.

    The query's own words keep the share `query_weight` of all the words' weight.
    """

    documents: int = 10
    terms: int = 20
    query_weight: float = 0.7

    def __post_init__(self) -> None:
        check_count("documents", self.documents, least=1)
        check_count("terms", self.terms, least=1)
        if not (isinstance(self.query_weight, Real) and LEAST_QUERY_WEIGHT <= self.query_weight <= 1):
            raise QueryError(
                f"query_weight must be a number from {LEAST_QUERY_WEIGHT} to 1, got {self.query_weight!r}."
            )

    def expand(self, context: QueryContext, query: Query, best: Hits) -> Weight:
        """The query with the words of its best hits added. Its own words score as they did."""
        additions: list[Weight] = []
        for group, words in query_terms(context, query).items():
            _require_stored(context.reader, group)
            own_weight = math.fsum(word.boost for word in words)
            added_weight = own_weight * (1 - self.query_weight) / self.query_weight
            if best and added_weight:
                model = _relevance_model(group, best, own_weight / len(words))
                shares = _most_telling(context.reader, group, model, self.terms)
                terms = [TermsWeight(group, [term], added_weight * share) for term, share in shares.items()]
                additions.append(BooleanWeight(should=terms, minimum=1))
        added = across_groups(context, additions)
        # A query that asks for more than any one of its words, or rules some out, keeps its matches.
        if not (isinstance(query, Match) and query.operator == "or" and query.minimum_should_match == 1):
            return BooleanWeight(must=[query.weight(context)], should=[added])
        matching = query.unboosted(context)
        ranking: list[Weight] = []
        if isinstance(matching, BooleanWeight) and matching.must:  # Its stop words rank the new matches too.
            ranking = [BoostWeight(stops, query.boost) for stops in matching.should]
            [matching] = matching.must
        widened = BooleanWeight(should=[BoostWeight(matching, query.boost), added], minimum=1)
        return BooleanWeight(must=[widened], should=ranking)


def _require_stored(reader: IndexReader, group: CombinedFields) -> None:
    for name in group.names:
        if not reader.text_field(name).stored:
            raise QueryError(
                f"Feedback reads the text of the best hits, and {name!r} is not stored. "
                "Index it with stored=True, or search only fields that are."
            )


def _relevance_model(group: CombinedFields, best: Hits, boost: float) -> dict[str, float]:
    """How likely each term is in a relevant document, up to a factor."""
    model: defaultdict[str, float] = defaultdict(float)
    highest = float(best.scores[0])
    for hit in best:
        time_left()
        # A BM25 score stands for the logarithm of the odds that the document is relevant.
        odds = math.exp((hit.score - highest) / boost)
        document = hit.fields
        fields = [(field.weight, _terms_of(group, document.get(field.name))) for field in group.fields]
        scale = odds / (sum([weight * len(terms) for weight, terms in fields]) or 1)
        for weight, terms in fields:
            if share := scale * weight:
                for term in terms:
                    model[term] += share
    return model


def _terms_of(group: CombinedFields, value: Any) -> list[str]:
    """Stop words are left out."""
    if group.analyzer.verbatim and isinstance(value, list):
        return group.analyzer.query_terms(tuple(map(str, present(value[:READ_LENGTH]))))
    return group.analyzer.query_terms("\n".join(map(str, present(value)))[:READ_LENGTH])


def _most_telling(
    reader: IndexReader, group: CombinedFields, model: dict[str, float], count: int
) -> dict[str, float]:
    """The terms that would add most to a score, with their shares of the likelihood."""
    likeliest, size = sorted(model, key=model.__getitem__, reverse=True), reader.size

    def ranked(terms: list[str]) -> list[tuple[float, str]]:
        frequencies = document_frequencies(reader, group, terms)
        return sorted([(-model[term] * idf(size, n), term) for term, n in frequencies.items() if n])

    # Of the less likely terms, only those are looked up that would be chosen if they were as rare as can be.
    best = ranked(likeliest[: 2 * count])[:count]
    least = -best[-1][0] / idf(size, 1) * (1 - 1e-9) if len(best) == count else 0.0
    best += ranked(list(takewhile(lambda term: model[term] >= least, likeliest[2 * count :])))
    chosen = [term for _, term in sorted(best)[:count]]
    total = sum(model[term] for term in chosen)
    return {term: model[term] / total for term in chosen}
