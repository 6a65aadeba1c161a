"""What every search must return, worked out naively from docs/queries.md. It shares only the analyzers.

The result of a query is one float64 for each document: its score, or NaN where it does not match.
"""

import fnmatch
import functools
import itertools
import math
import operator
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tinysearch import (
    BM25,
    Bool,
    Filter,
    Fuzzy,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    Range,
    Text,
    TfIdf,
    Wildcard,
)
from tinysearch.analysis import analyzer_of
from tinysearch.analysis.patterns import cut_pattern
from tinysearch.analysis.words import is_pair

FUZZY_TERMS = 50
PAIRS = 64
COMPOUNDS = 64
READINGS = 10
TYPED_TOKENS = 64
SHORT_RUN = 3
MINOR, TOGETHER = 0.25, 0.5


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


class Occurrence(NamedTuple):
    term: str
    position: int
    reach: int  # The positions before its own that it stands for too.
    word: str | None  # As written; None for a joined name, and for the stem of a bare word.
    bare: str


def occurrences_in(analyzer, text):
    for token in analyzer.tokens(text):
        forms, chain = token.forms, analyzer.chain
        is_name = chain.splits and any(
            token.spelling.count(sign) > forms.written.count(sign) for sign in "_./@"
        )
        word, bare = (
            (None if is_name else forms.written, forms.bare) if chain.spellings else (forms.term, forms.term)
        )
        yield Occurrence(forms.term, token.position, token.width - 1, word, bare)
        if forms.bare_term != forms.term:
            yield Occurrence(forms.bare_term, token.position, token.width - 1, None, bare)


def length_of(occurrences):
    return occurrences[-1].position + 1 if occurrences else 0


def closed_up(occurrences, words):
    """The terms at each position, where a joined one of the `words` takes the place of all that it holds."""
    wanted = defaultdict(list)
    for found in occurrences:
        if found.term in words:
            wanted[found.position].append(found)
    places, position = [], length_of(occurrences) - 1
    while position >= 0:
        here = wanted.get(position, ())
        reach = max((found.reach for found in here), default=0)
        places.append({found.term for found in here if found.reach == reach})
        position -= reach + 1
    return places[::-1]


def phrase_count(occurrences, words, slop):
    """At how many places the phrase can start, with each word at most `slop` past its own place."""
    if not {found.term for found in occurrences}.issuperset(words):
        return 0
    count, tokens = 0, closed_up(occurrences, words)
    for start in range(1 - len(words), len(tokens)):
        choices = [
            [
                at
                for at in range(max(start + i, 0), min(start + i + slop + 1, len(tokens)))
                if word in tokens[at]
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
        analyzer, self.positions = analyzer_of(settings), settings.positions
        self.texts = [
            [list(occurrences_in(analyzer, tuple(document.get(name, ()))))]
            if analyzer.verbatim and isinstance(document.get(name), list)
            else [list(occurrences_in(analyzer, text)) for text in values_of(document, name)]
            for document in documents
        ]
        self.lengths = np.array([sum(map(length_of, texts)) for texts in self.texts], int)
        self.mean_length = self.lengths.sum() / max(1, np.count_nonzero(self.lengths))
        occurrences = defaultdict(list)  # Of each term, and of each word as (bare, written).
        for doc, texts in enumerate(self.texts):
            for found in itertools.chain(*texts):
                occurrences[found.term].append(doc)
                if found.word is not None:
                    occurrences[found.bare, found.word].append(doc)
        self.occurrences = {term: np.array(docs) for term, docs in occurrences.items()}
        self.phrase_tf = functools.lru_cache(64)(self.phrase_tf)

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
        """Of several words, it takes only the fields that have positions."""
        part = self if len(words) == 1 else self.with_positions(True)
        if not part.members:
            return self.term(words[0]) * np.nan
        if len(words) == 1:
            return self.term(words[0])
        idf = sum(part.idf(part.holders(word)) for word in words)
        saturation = part.saturation(lambda field: field.phrase_tf(tuple(words), slop))
        return self.boost * idf * (saturation + lifted * part.ceiling())

    def synonyms(self, members):
        def tf(field):
            return sum(
                field.term_tf(terms[0]) if len(terms) == 1 else field.phrase_tf(terms, 0) * field.positions
                for terms in members
            )

        holders = max(min(map(self.holders, terms)) for terms in members)
        choices, rest = [self.saturation(tf)], self.with_positions(False)
        for terms in members:
            if len(terms) > 1 and rest.members:
                choices.append(np.mean([rest.saturation(lambda f, t=t: f.term_tf(t)) for t in terms], axis=0))
        return self.boost * self.idf(holders) * np.fmax.reduce(choices)

    def with_positions(self, positions):
        return replace(self, members=[member for member in self.members if member[0].positions == positions])

    @functools.cached_property
    def words(self):
        return {word for field, _, _ in self.members for word in field.occurrences if isinstance(word, tuple)}


class QueryWord(NamedTuple):
    start: int
    end: int
    key: object
    result: np.ndarray  # Were it no stop word.
    stop: bool
    words: list  # The analyzer's; none for a synonym.

    @property
    def score(self):
        return self.result * (MINOR if self.stop else 1)


class Part(NamedTuple):
    """Of a compound prefix, wildcard or fuzzy word."""

    result: np.ndarray
    words: list  # A term, or words as (bare, written).
    gap: tuple = (0, 0)
    scores: bool = True


def spellings_of(words):
    """The words' terms, all by their first way of spelling, all by their second, and so on."""
    ways = [word.spelt_whole for word in words]
    most = max(map(len, ways), default=0)
    return {sum((own[min(i, len(own) - 1)] for own in ways), ()) for i in range(most)}


def runs_of(words):
    """The words, with characters that touch in one list."""
    cuts = [
        i
        for i, (a, b) in enumerate(itertools.pairwise(words), 1)
        if not (a.end == b.start and a.is_character and b.is_character)
    ]
    return [words[start:end] for start, end in itertools.pairwise([0, *cuts, len(words)]) if words]


def synonyms_of(analyzer, words):
    """What these words, all together, stand for."""
    typed = {sum(chosen, ()) for chosen in itertools.product(*(word.spelt_whole for word in words))}
    lists = [
        set().union(*(spellings_of(analyzer.words(entry)) for entry in entries))
        for entries in analyzer.settings.synonyms
    ]
    return frozenset().union(*(members for members in lists if members & typed and len(members) > 1))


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
        return result if filter is None else result + 0 * search.run(filter, "filter")

    def sorted(self, result, sort):
        """The matches by these keys. Those with no value come last, and ties in order of adding."""
        docs = np.flatnonzero(matched(result)).tolist()
        for key in reversed(sort):
            descending, name = key.startswith("-"), key.removeprefix("-")
            values = {
                doc: [result[doc]] if name == "_score" else values_of(self.documents[doc], name)
                for doc in docs
            }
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

    def run(self, query, occur="should"):
        if isinstance(query, str):
            query = Match(query)
        if isinstance(query, dict):
            query = Bool(filter=[MatchAll(), *(Filter(name, value) for name, value in query.items())])
        kinds = {
            Match: lambda query: self.match(query, occur),
            Phrase: self.phrase,
            Prefix: lambda query: self.prefix(query, occur),
            Wildcard: self.wildcard,
            Fuzzy: lambda query: self.fuzzy(query, occur),
            Bool: lambda query: self.bool(query, occur),
            Filter: lambda query: self.filter(query) + 1,
            MatchAll: lambda _: self.zeros + 1,
        }
        return (query.boost or 0) * kinds[type(query)](query)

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
            k1, b, analyzer = self.setting(name, "k1"), self.setting(name, "b"), analyzer_of(schema[name])
            # BM25F weighs a field's frequencies. The other modes weigh its score.
            key, boost, weight = (
                ((analyzer, k1), 1, weight) if similarity.mode == "bm25f" else (name, weight, 1)
            )
            group = groups.setdefault(key, Group(similarity, analyzer, k1, boost, []))
            group.members.append((self.oracle.fields[name], weight, b))
        return list(groups.values())

    def setting(self, field, name):
        if isinstance(self.similarity, TfIdf):
            return 0
        for_the_query = self.similarity.per_field.get(field, {}).get(name)
        choices = (for_the_query, getattr(self.oracle.schema[field], name), getattr(self.similarity, name))
        return next(choice for choice in choices if choice is not None)

    def match(self, query, occur):
        groups = self.groups(query)
        if self.similarity.mode == "best_fields":
            return self.best_of(self.match_in(query, [group], occur) for group in groups)
        return self.match_in(query, groups, occur)

    def match_in(self, query, groups, occur):
        found = [self.query_words(query, group, occur) for group in groups]
        pairs = [
            pair for group, words in zip(groups, found, strict=True) for pair in self.pairs(group, words)
        ]
        found = [self.with_runs(group, own, query, occur) for group, own in zip(groups, found, strict=True)]
        words = list(itertools.chain(*found))
        total = self.any_of([word.score for word in words] + pairs, minimum=0)
        if query.operator == "or" and query.minimum_should_match == 1:
            return total + 0 * self.any_of([word.result for word in words if not word.stop])
        # A stretch of the text counts if any group has all its words, unless they are stop words to one.
        cuts = sorted({word.end for word in words if not any(w.start < word.end < w.end for w in words)})
        results, counted, total = {}, set(), self.any_of(pairs, minimum=0)
        for start, end in itertools.pairwise([0, *cuts]):
            sides = [[word for word in own if start < word.end <= end] for own in found]
            key = tuple(tuple(word.key for word in side) for side in sides)
            results[key] = self.any_of([self.all_words(side) for side in sides if side])
            total = total + np.nan_to_num(results[key])
            if not any(all(word.stop for word in side) for side in sides if side):
                counted.add(key)
        needed = [results[key] for key in counted or results]
        return total + 0 * self.any_of(
            needed, max(1, len(needed)) if query.operator == "and" else query.minimum_should_match
        )

    def all_words(self, words):
        needed = [word for word in words if not word.stop] or words
        return self.any_of([word.score for word in words]) + 0 * self.all_of(word.result for word in needed)

    def is_whole(self, query, words, occur):
        is_alone = occur == "must" and len(runs_of(words)) == 1
        return query.operator == "and" or query.minimum_should_match > 1 or occur == "filter" or is_alone

    def whole_runs(self, query, group, occur):
        words = group.analyzer.words(query.text)
        most = math.inf if occur == "filter" or query.is_word else SHORT_RUN
        return [run for run in runs_of(words) if 1 < len(run) <= most and self.is_whole(query, words, occur)]

    def with_runs(self, group, words, query, occur):
        """One word in place of the characters of each run that must match whole."""
        for run in self.whole_runs(query, group, occur):
            own = [word for word in words if word.words and word.words[0] in run]
            if not own:  # A synonym took it.
                continue
            terms = [w.pair for w in run[1:]] if group.analyzer.chain.pairs else [w.terms[0] for w in run]
            together, rest = [group.phrase(terms)], group.with_positions(False)
            together += [self.all_of(map(rest.term, terms))] if rest.members else []
            stop = all(word.stop for word in own)
            result = self.all_of(w.result if stop else w.score for w in own) + 0 * self.any_of(together)
            whole = QueryWord(run[0].start, run[-1].end, tuple(w.key for w in own), result, stop, [])
            words = [whole if w is own[0] else w for w in words if not any(w is o for o in own[1:])]
        return words

    def query_words(self, query, group, occur):
        words, found = group.analyzer.words(query.text), []
        needs_all, whole = query.operator == "and", self.is_whole(query, words, occur)
        inside = {word.start for run in self.whole_runs(query, group, occur) for word in run[1:]}
        self.is_long = sum(not word.is_one_term for word in words) > COMPOUNDS
        while words:
            lengths = range(min(len(words), 4), 0, -1) if group.analyzer.settings.synonyms else ()
            length = next((n for n in lengths if synonyms_of(group.analyzer, words[:n])), 0)
            if length and inside & {words[0].start, words[length - 1].end}:
                length = 0
            if length:
                members = synonyms_of(group.analyzer, words[:length])
                found.append(
                    QueryWord(
                        words[0].start, words[length - 1].end, members, group.synonyms(members), False, []
                    )
                )
            elif self.is_long and not whole and not words[0].is_one_term:
                found += [
                    QueryWord(0, 0, term, weight * group.term(term), self.is_stop(group, token), [])
                    for token in words[0].tokens
                    for term, weight in {token.forms.bare_term: MINOR, token.forms.term: 1}.items()
                ]
            else:
                word = words[0]
                key = word.terms if word.stop else tuple(word.spelt_whole)
                found.append(
                    QueryWord(word.start, word.end, key, self.word(group, word, whole), word.stop, [word])
                )
            words = words[length or 1 :]
        for i in {i + step for i in self.neighbours(found) if group.analyzer.chain.pairs for step in (0, 1)}:
            found[i] = found[i]._replace(result=found[i].result * (1 if found[i].stop else MINOR))
        if (needs_all and occur == "filter") or all(word.stop for word in found):
            found = [word._replace(stop=False) for word in found]
        return self.with_guesses(query, group, found) if query.typos or query.prefix else found

    def with_guesses(self, query, group, found):
        words = group.analyzer.words(query.text)
        for word in words if sum(len(word.tokens) for word in words) <= TYPED_TOKENS else ():
            bare = tuple(part.forms.bare for part in word.parts)
            is_last = query.prefix and word is words[-1] and query.text == query.text.rstrip()
            for i, own in enumerate(found):
                if (own.start, own.end) != (word.start, word.end) or word.is_character:
                    continue
                guesses = [self.unfinished(group, [word])] if is_last else []
                if query.typos and not own.stop and re.fullmatch(r"\D{4,}", "".join(bare)):
                    guesses.append(self.word_near(group, [word], None))
                if guesses:
                    result = np.fmax(own.result, self.best_of(guesses) / 2)
                    found[i] = own._replace(key=(own.key, bare, is_last), result=result)
        return found

    def word(self, group, word, whole):
        if word.stop and word.is_simple:
            return group.term(word.terms[0])
        choices = [
            self.reading(group, reading, whole, reading == word.readings[-1]) for reading in word.readings
        ]
        if not whole and word.parts not in word.readings:
            choices.append(self.loose(group, word.parts, []))
        return self.best_of(choices + [MINOR * group.phrase(terms) for terms in [word.bare_terms] if terms])

    def reading(self, group, tokens, whole, is_last):
        terms = [token.forms.term for token in tokens]
        if len(tokens) == 1:
            return tokens[0].width * group.term(terms[0])
        together, rest = TOGETHER * group.phrase(terms), group.with_positions(False)
        if not whole:
            return self.loose(group, tokens, [together])
        if is_last and rest.members:
            together = self.any_of([together, 0 * self.all_of(map(rest.term, terms))])
        return together if self.is_long else self.loose(group, tokens, [together]) + 0 * together

    def loose(self, group, tokens, together):
        parts, stops = list(together), []
        for token in tokens:
            result = (1 - TOGETHER) * token.width * group.term(token.forms.term)
            if self.is_stop(group, token):
                stops.append(MINOR * result)
            else:
                parts.append(result)
        return self.any_of(parts) + self.any_of(stops, minimum=0)

    def is_stop(self, group, token):
        return not token.span and token.forms.written in group.analyzer.stop_words

    def neighbours(self, words):
        """The places of the characters that another follows."""
        return [
            i
            for i, (a, b) in enumerate(itertools.pairwise(words))
            if a.end == b.start and all(word.words and word.words[0].is_character for word in (a, b))
        ]

    def pairs(self, group, words):
        pairs = [(words[i].words[0], words[i + 1].words[0]) for i in self.neighbours(words)]
        pairs = [(a, b) for a, b in pairs if not (a.stop and b.stop)]
        if group.analyzer.chain.pairs:
            return [group.term(b.pair) for _, b in pairs]
        distinct = list(dict.fromkeys(a.terms + b.terms for a, b in pairs))
        return [group.phrase(pair, lifted=True) for pair in distinct[:PAIRS]]

    def phrase(self, query):
        results = []
        for group in self.groups(query, positions=True):
            words = group.analyzer.words(query.text)
            spellings = spellings_of(words)
            if words and math.prod(len(word.readings) for word in words) <= READINGS:
                for chosen in itertools.product(*(word.readings for word in words)):
                    spellings.add(tuple(token.forms.term for token in itertools.chain(*chosen)))
            results.append(self.best_of(group.phrase(terms, query.slop) for terms in spellings))
        return self.across_groups(results)

    def expansion(self, group, distance_of, most=None):
        """The best of the words that have a distance, under the idf of the commonest."""
        distances = {word: distance for word in group.words if (distance := distance_of(word[0])) is not None}
        holders = {word: group.holders(word) for word in distances}
        chosen = sorted(
            distances, key=lambda w: (distances[w], -holders[w], w[0].encode(), w[0] != w[1], w[1].encode())
        )[:most]
        commonest = max(map(holders.get, chosen), default=0)
        return Part(
            self.best_of(group.term(word, commonest) / (1 + distances[word]) for word in chosen), chosen
        )

    def side_by_side(self, group, parts):
        if len(parts) == 1:
            return parts[0].result
        result = self.all_of(part.result for part in [part for part in parts if part.scores] or parts)
        for doc in np.flatnonzero(matched(result)):
            if not self.has_in_order(group, parts, doc):
                result[doc] = np.nan
        return result

    def has_in_order(self, group, parts, doc):
        """A word is found by the positions of its term, in a document that has the word."""
        texts = [(field, text) for field, _, _ in group.members for text in field.texts[doc]]
        held = [found for _, text in texts for found in text if not is_pair(found.bare)]
        terms = [
            {f.term for f in held if f.term in part.words or (f.bare, f.word) in part.words} for part in parts
        ]
        unordered = {found.term for field, text in texts if not field.positions for found in text}
        for text in (text for field, text in texts if field.positions):
            ends = [found.position for found in text if found.term in terms[0]]
            for part, own in zip(parts[1:], terms[1:], strict=True):
                least, most = part.gap
                ends = [
                    found.position
                    for found in text
                    if found.term in own
                    and any(least <= found.position - found.reach - end - 1 <= most for end in ends)
                ]
            if ends:
                return True
        return all(own & unordered for own in terms)

    def unfinished(self, group, words):
        def starting(start):
            return self.expansion(group, lambda word: word != start if word.startswith(start) else None)

        readings = [[part for word in words for part in word.parts]]
        readings += [words[0].readings[-1]] * (len(words) == 1)
        return self.best_of(
            self.side_by_side(
                group,
                [*(Part(group.term(t.forms.term), [t.forms.term]) for t in whole), starting(end.forms.bare)],
            )
            for *whole, end in readings
        )

    def prefix(self, query, occur):
        *earlier, last = query.text.split()
        results = [
            self.unfinished(group, words)
            for group in self.groups(query)
            if (words := group.analyzer.words(last))
        ]
        result, before = self.across_groups(results), Match(" ".join(earlier), "and", fields=query.fields)
        found = [(group, word) for group in self.groups(query) for word in group.analyzer.words(before.text)]
        if not found or (occur != "filter" and all(word.stop for _, word in found)):
            stops = [
                self.any_of([MINOR * self.word(own, word, False) for own, word in found if own is group])
                for group in {id(own): own for own, _ in found}.values()
            ]
            return result + np.nan_to_num(self.across_groups(stops))
        return result + self.match(before, occur)

    def wildcard(self, query):
        def fitting(group, pattern):
            pattern = group.analyzer.bare(pattern)
            return self.expansion(group, lambda word: 0 if fnmatch.fnmatchcase(word, pattern) else None)

        results = []
        for group in self.groups(query):
            chain = group.analyzer.chain
            parts = [
                fitting(group, part)._replace(gap=gap, scores=bool(part.strip("*?")))
                for part, gap in ([] if chain.verbatim else cut_pattern(query.text, chain))
            ]
            choices = [self.side_by_side(group, own) for own in ([fitting(group, query.text)], parts) if own]
            results.append(self.best_of(choices))
        return self.across_groups(results)

    def word_near(self, group, run, given):
        def near(typed):
            edits = (len(typed) >= 4) + (len(typed) >= 8) if given is None else given
            return self.expansion(
                group,
                lambda word: (
                    edit_distance(typed, word)
                    if abs(len(word) - len(typed)) <= edits and edit_distance(typed, word) <= edits
                    else None
                ),
                FUZZY_TERMS,
            )

        readings = [[part for word in run for part in word.parts]] + [run[0].readings[-1]] * (len(run) == 1)
        return self.best_of(self.side_by_side(group, [near(t.forms.bare) for t in own]) for own in readings)

    def fuzzy(self, query, occur):
        results = []
        for group in self.groups(query):
            words = group.analyzer.words(query.text)
            gaps = [query.text[a.end : b.start] for a, b in itertools.pairwise(words)]
            linked = [" " not in gap if occur == "filter" else gap in ("-", "/", "@") for gap in gaps]
            cuts = [0, *(i for i, link in enumerate(linked, 1) if not link), len(words)]
            every = [words[start:end] for start, end in itertools.pairwise(cuts) if words]
            runs = [run for run in every if len(run) > 1 or not run[0].stop] or every
            stops = [MINOR * group.term(term) for run in every if run not in runs for term in run[0].terms]
            results.append(
                self.any_of([self.word_near(group, run, query.edits) for run in runs]) + self.any_of(stops, 0)
            )
        return self.across_groups(results)

    def bool(self, query, occur):
        parts = zip(
            (query.must, query.should, query.must_not, query.filter),
            ("must", "should", "filter", "filter"),
            strict=True,
        )
        must, should, must_not, filter = (
            [self.run(clause, "filter" if occur == "filter" else own) for clause in clauses]
            for clauses, own in parts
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
