"""What every search must return, worked out naively from docs/queries.md. It shares only the analyzers.

The result of a query is one float64 for each document: its score, or NaN where it does not match.
"""

import functools
import itertools
import math
import operator
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from tinysearch import BM25, Bool, Filter, Fuzzy, Match, MatchAll, Phrase, Prefix, Range, Text, TfIdf
from tinysearch.analysis import get_analyzer

FUZZY_TERMS = 50
PAIRS = 64


def matched(result):
    return ~np.isnan(result)


@functools.cache
def edit_distance(a, b):
    """Optimal string alignment: insertions, deletions, substitutions, and swaps of neighbours."""
    if not a or not b:
        return len(a) + len(b)
    ways = [
        edit_distance(a[1:], b[1:]) + (a[0] != b[0]),
        edit_distance(a[1:], b) + 1,
        edit_distance(a, b[1:]) + 1,
    ]
    if len(a) > 1 and len(b) > 1 and a[:2] == b[1::-1]:
        ways.append(edit_distance(a[2:], b[2:]) + 1)
    return min(ways)


def phrase_count(tokens, words, slop):
    """At how many places the phrase can start, with each word at most `slop` past its own place."""
    count = 0
    for start in range(1 - len(words), len(tokens)):
        choices = [
            [
                at
                for at in range(max(start + i, 0), min(start + i + slop + 1, len(tokens)))
                if tokens[at] == word
            ]
            for i, word in enumerate(words)
        ]
        repeats = [(i, j) for i, j in itertools.combinations(range(len(words)), 2) if words[i] == words[j]]
        count += any(
            any(at == start + i for i, at in enumerate(chosen))
            and all(chosen[i] < chosen[j] for i, j in repeats)
            for chosen in itertools.product(*choices)
        )
    return count


def values_of(document, name):
    value = document.get(name)
    return [] if value is None else value if isinstance(value, list) else [value]


def passes(value, wanted):
    if isinstance(wanted, list):
        return any(passes(value, one) for one in wanted)
    if isinstance(wanted, Range):
        return all(
            bound is None or getattr(operator, name)(value, bound) for name, bound in vars(wanted).items()
        )
    return value == wanted


class TextField:
    """One field of all the documents. Each string of a list is a text of its own, which no phrase leaves."""

    def __init__(self, name, settings, documents):
        analyzer = get_analyzer(settings.analyzer)
        self.texts = [
            [analyzer.terms(tuple(document.get(name, ())))]
            if analyzer.verbatim and isinstance(document.get(name), list)
            else [analyzer.terms(text) for text in values_of(document, name)]
            for document in documents
        ]
        self.lengths = np.array([sum(map(len, texts)) for texts in self.texts], int)
        self.mean_length = self.lengths.sum() / max(1, np.count_nonzero(self.lengths))
        occurrences = defaultdict(list)
        for doc, texts in enumerate(self.texts):
            for term in itertools.chain(*texts):
                occurrences[term].append(doc)
        self.occurrences = {term: np.array(docs) for term, docs in occurrences.items()}

    def term_tf(self, term):
        return np.bincount(self.occurrences.get(term, np.zeros(0, int)), minlength=len(self.texts))

    def phrase_tf(self, words, slop):
        tf = np.zeros(len(self.texts), int)
        for doc in np.flatnonzero(np.all([self.term_tf(word) for word in words], axis=0)):
            tf[doc] = sum(phrase_count(tokens, words, slop) for tokens in self.texts[doc])
        return tf


@dataclass
class Group:
    """Fields that are scored as one."""

    similarity: BM25 | TfIdf
    analyzer: object
    k1: float
    boost: float
    members: list  # Of (field, weight, b).

    def holders(self, term):
        return np.count_nonzero(sum(field.term_tf(term) for field, _, _ in self.members))

    def idf(self, holders):
        return math.log(1 + (len(self.members[0][0].texts) - holders + 0.5) / (holders + 0.5))

    def saturation(self, tf_of):
        t = np.zeros(len(self.members[0][0].texts))
        for field, weight, b in self.members:
            tf = tf_of(field)
            has = tf > 0
            t[has] += weight * tf[has] / (1 - b + b * field.lengths[has] / field.mean_length)
        t[t == 0] = np.nan
        if isinstance(self.similarity, TfIdf):
            return t if self.similarity.tf == "raw" else np.where(t > 1, 1 + np.log(t), t)
        return t * (1 if self.similarity.lucene_scale else self.k1 + 1) / (t + self.k1)

    def ceiling(self):
        """What saturation cannot exceed."""
        if isinstance(self.similarity, BM25):
            return 1 if self.similarity.lucene_scale else self.k1 + 1
        most = 1 + sum(weight * field.lengths.sum() for field, weight, _ in self.members)
        return most if self.similarity.tf == "raw" else 1 + math.log(most)

    def term(self, term, holders=None):
        idf = self.idf(holders or self.holders(term))
        return self.boost * idf * self.saturation(lambda field: field.term_tf(term))

    def phrase(self, words, slop=0, lifted=False):
        idf = sum(self.idf(self.holders(word)) for word in words)
        saturation = self.saturation(lambda field: field.phrase_tf(words, slop))
        return self.boost * idf * (saturation + lifted * self.ceiling())

    def terms(self):
        return {term for field, _, _ in self.members for term in field.occurrences}


class Oracle:
    """The live documents, in the order of adding."""

    def __init__(self, schema, documents):
        self.schema, self.documents = schema, documents
        self.ids = [document["id"] for document in documents]
        self.fields = {
            name: TextField(name, field, documents)
            for name, field in schema.items()
            if isinstance(field, Text)
        }

    def scores(self, query, similarity=None, fields=None, filter=None):
        search = Search(self, similarity or BM25(), fields)
        result = search.run(query)
        return result if filter is None else result + 0 * search.run(filter)

    def sorted(self, result, sort):
        """The matches by these keys. Those with no value come last, and ties in order of adding."""
        docs = np.flatnonzero(matched(result)).tolist()
        for key in reversed(sort):
            descending, name = key.startswith("-"), key.removeprefix("-")
            values = {doc: values_of(self.documents[doc], name) for doc in docs}
            pick = max if descending else min
            ranked = sorted(filter(values.get, docs), key=lambda doc: pick(values[doc]), reverse=descending)
            docs = ranked + [doc for doc in docs if not values[doc]]
        return docs

    def facets(self, result, name):
        docs = np.flatnonzero(matched(result))
        return Counter(value for doc in docs for value in set(values_of(self.documents[doc], name)))


class Search:
    def __init__(self, oracle, similarity, fields):
        self.oracle, self.similarity, self.fields = oracle, similarity, fields
        self.zeros = np.zeros(len(oracle.documents))

    def run(self, query):
        if isinstance(query, str):
            query = Match(query)
        if isinstance(query, dict):
            query = Bool(filter=[MatchAll(), *(Filter(name, value) for name, value in query.items())])
        kinds = {
            Match: self.match,
            Phrase: self.phrase,
            Prefix: self.prefix,
            Fuzzy: self.fuzzy,
            Bool: self.bool,
            Filter: self.filter,
            MatchAll: lambda _: self.zeros + 1,
        }
        return query.boost * kinds[type(query)](query)

    def where(self, condition):
        return np.where(condition, self.zeros, np.nan)

    def all_of(self, results):
        return sum(results, self.zeros)

    def any_of(self, results, minimum=1):
        return self.all_of(map(np.nan_to_num, results)) + self.where(sum(map(matched, results)) >= minimum)

    def best_of(self, results):
        return functools.reduce(np.fmax, results, self.where(False))

    def across_groups(self, results):
        return self.best_of(results) if self.similarity.mode == "best_fields" else self.any_of(results)

    def groups(self, query, positions=False):
        schema, similarity = self.oracle.schema, self.similarity
        weights = next(
            fields for fields in (query.fields, self.fields, list(self.oracle.fields)) if fields is not None
        )
        if not isinstance(weights, dict):
            weights = {
                name: schema[name].weight for name in ([weights] if isinstance(weights, str) else weights)
            }
        groups = {}
        for name, weight in weights.items():
            if weight == 0 or (positions and not schema[name].positions):
                continue
            k1, b, analyzer = self.setting(name, "k1"), self.setting(name, "b"), schema[name].analyzer
            # BM25F weighs a field's frequencies. The other modes weigh its score.
            key, boost, weight = (
                ((analyzer, k1), 1, weight) if similarity.mode == "bm25f" else (name, weight, 1)
            )
            group = groups.setdefault(key, Group(similarity, get_analyzer(analyzer), k1, boost, []))
            group.members.append((self.oracle.fields[name], weight, b))
        return list(groups.values())

    def setting(self, field, name):
        if isinstance(self.similarity, TfIdf):
            return 0
        for_the_query = self.similarity.per_field.get(field, {}).get(name)
        choices = (for_the_query, getattr(self.oracle.schema[field], name), getattr(self.similarity, name))
        return next(choice for choice in choices if choice is not None)

    def match(self, query):
        groups, positioned = self.groups(query), self.groups(query, positions=True)
        if self.similarity.mode != "best_fields":
            return self.words(query, groups) + self.pairs(query, positioned)
        return self.best_of(
            self.words(query, [group]) + self.pairs(query, [group] * (group in positioned))
            for group in groups
        )

    def words(self, query, groups):
        if query.operator == "or" and query.minimum_should_match == 1:
            return self.any_of(
                [group.term(t) for group in groups for t in group.analyzer.query_terms(query.text)]
            )
        # A word is its term in each group. One that some group drops may score, but does not count.
        analysed = zip(*(group.analyzer.words(query.text) for group in groups), strict=True)
        repeats = Counter(tuple(None if word.stop else word.term for word in forms) for forms in analysed)
        results = {
            word: count
            * self.any_of([group.term(term) for group, term in zip(groups, word, strict=True) if term])
            for word, count in repeats.items()
        }
        counted = [results[word] for word in results if all(word)]
        minimum = max(1, len(counted)) if query.operator == "and" else query.minimum_should_match
        return self.any_of(list(results.values())) + 0 * self.any_of(counted, minimum)

    def pairs(self, query, groups):
        results = []
        for group in groups:
            neighbours = itertools.pairwise(group.analyzer.words(query.text))
            pairs = list(dict.fromkeys((a.term, b.term) for a, b in neighbours if b.joined))[:PAIRS]
            results += [group.phrase(pair, lifted=True) for pair in pairs]
        return self.any_of(results, minimum=0)

    def phrase(self, query):
        results = []
        for group in self.groups(query, positions=True):
            words = group.analyzer.terms(query.text)
            if words:
                results.append(group.phrase(words, query.slop) if len(words) > 1 else group.term(words[0]))
        return self.across_groups(results)

    def prefix(self, query):
        starts, earlier = [], []
        for group in self.groups(query):
            if words := group.analyzer.words(query.text):
                start = words[-1].folded
                terms = [t for t in group.terms() if t.startswith(start)] + group.analyzer.completions(start)
                starts += [field.term_tf(term) > 0 for field, _, _ in group.members for term in terms]
                earlier.append(self.all_of(group.term(word.term) for word in words[:-1]))
        return 1 + self.where(sum(starts) > 0) + 0 * self.any_of(earlier)

    def fuzzy(self, query):
        return self.across_groups(
            [
                self.any_of(
                    [self.near(group, word, query.edits) for word in group.analyzer.query_terms(query.text)]
                )
                for group in self.groups(query)
            ]
        )

    def near(self, group, word, edits):
        near = [term for term in group.terms() if edit_distance(word, term) <= edits]
        chosen = sorted(near, key=lambda t: (edit_distance(word, t), -group.holders(t), t.encode()))[
            :FUZZY_TERMS
        ]
        holders = max(map(group.holders, chosen), default=0)
        return self.best_of(group.term(term, holders) / (1 + edit_distance(word, term)) for term in chosen)

    def bool(self, query):
        must, should, must_not, filter = (
            [self.run(clause) for clause in clauses]
            for clauses in (query.must, query.should, query.must_not, query.filter)
        )
        only_excludes = must_not and not should
        minimum = max(query.minimum_should_match, 0 if must or filter or only_excludes else 1)
        excluded = matched(self.any_of(must_not))
        return (
            self.all_of(must) + self.any_of(should, minimum) + 0 * self.all_of(filter) + self.where(~excluded)
        )

    def filter(self, query):
        return self.where(
            [
                any(passes(value, query.value) for value in values_of(document, query.field))
                for document in self.oracle.documents
            ]
        )
