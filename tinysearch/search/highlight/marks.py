"""What a query looks for in each field, what each term adds to a passage, and where a text has it."""

import math
from collections.abc import Iterator

from tinysearch.analysis import Pipeline, Token
from tinysearch.analysis.chain import Chain
from tinysearch.analysis.tokens import ANY_HEAD, NUMBERS
from tinysearch.search.compiler import document_frequencies
from tinysearch.search.highlight.phrases import tokens_in_phrase, tokens_in_sequence
from tinysearch.search.kernels.formula import idf
from tinysearch.search.queries.base import Clause
from tinysearch.search.queries.boolean import as_query
from tinysearch.search.weight import Needs, QueryContext, Wanted

TYPED_WEIGHT = 1.0  # Of a prefix, a wildcard or a fuzzy word, whichever of its words a passage has.
MOST_HEADS = 100  # With more, filtering tokens by their first letters takes longer than analysing them.

Found = tuple[
    int, int, str
]  # A matching token's start and end, and the term or the typed word that it matches.


class Marks:
    """For one field. `weights` has those of all the terms and typed words.

    Where indexes of several versions are searched, the `older` rules serve if these find nothing.
    """

    def __init__(
        self, analyzer: Pipeline, wanted: Wanted, weights: dict[str, float], older: "Marks | None" = None
    ) -> None:
        self.analyzer, self._older = analyzer, older
        self.weights: dict[str, float] = older.weights | weights if older else weights
        self._terms, self._words = set(wanted.terms), dict(wanted.words)
        # A phrase whose words are all wanted anyway adds nothing.
        self._phrases = [(terms, slop) for terms, slop in wanted.phrases if not self._terms.issuperset(terms)]
        self._sequences = [[(set(w.terms), dict(w.words), gap) for w, gap in own] for own in wanted.sequences]
        self.total_weight = math.fsum(weights.values())
        sought = [*self._terms, *self._words, *(term for terms, _ in self._phrases for term in terms)]
        sought += [word for own in self._sequences for terms, words, _ in own for word in (*terms, *words)]
        self._heads = analyzer.heads(sought) if len(sought) <= MOST_HEADS else ANY_HEAD

    def find(self, text: str | tuple[str, ...]) -> list[Found]:
        """The matches, in order of their ends. A compound or a pair overlaps its parts."""
        spellings, numbers = self.analyzer.find(text, self._heads)
        found = [
            (numbers[NUMBERS * i], numbers[NUMBERS * i + 1], term)
            for i, term in self._matching(spellings, self._terms, self._words)
        ]
        if self._phrases or self._sequences:
            found += [(token.start, token.end, term) for token, term in self._side_by_side(text)]
            found = sorted(set(found), key=lambda match: (match[1], -match[0], match[2]))
        return self._older.find(text) if self._older and not found else found

    def _matching(
        self, spellings: list[str], terms: set[str], words: dict[str, str]
    ) -> list[tuple[int, str]]:
        """The number of each token that matches, with its term or the word typed."""
        has_spellings, found = self.analyzer.chain.spellings, []
        for i, (_, term, bare, bare_term) in enumerate(map(self.analyzer.forms, spellings)):
            if term not in terms:
                term = bare_term if bare_term in terms else words.get(bare if has_spellings else term, "")
            if term:
                found.append((i, term))
        return found

    def _side_by_side(self, text: str | tuple[str, ...]) -> Iterator[tuple[Token, str]]:
        tokens = self.analyzer.tokens(text, self._heads)
        for phrase, slop in self._phrases:
            yield from tokens_in_phrase(tokens, phrase, slop)
        for sequence in self._sequences:
            own = [token for token in tokens if token.linked or not token.span]  # All but pairs.
            spellings = [token.spelling for token in own]
            places = [
                [(own[i], term) for i, term in self._matching(spellings, terms, words)]
                for terms, words, _ in sequence
            ]
            yield from tokens_in_sequence(places, [gap for _, _, gap in sequence])


def marks_of(context: QueryContext, query: Clause) -> dict[str, Marks]:
    reader, needs = context.reader, Needs()
    needs.update({group: Wanted() for group in context.groups})
    for leaf in as_query(query).weight(context).leaves(scoring=True):
        leaf.add_highlights(needs)
    by_field: dict[tuple[str, Chain], tuple[Pipeline, Wanted, dict[str, float]]] = {}
    for group, wanted in sorted(needs.items(), key=lambda item: item[0].analyzer.rules):
        each = [wanted, *(place for sequence in wanted.sequences for place, _ in sequence)]
        weights = {typed: TYPED_WEIGHT for own in each for _, typed in own.words}
        ranked = [term for own in each for term in own.terms]
        ranked += [term for terms, _ in wanted.phrases for term in terms]
        for term, count in document_frequencies(reader, group, ranked).items():
            weights[term] = idf(reader.size, count)
        for name in group.names:
            _, all_wanted, all_weights = by_field.setdefault(
                (name, group.analyzer.chain), (group.analyzer, Wanted(), {})
            )
            all_weights |= weights
            all_wanted.extend(wanted)
    marks: dict[str, Marks] = {}
    for (name, _), parts in by_field.items():
        marks[name] = Marks(*parts, marks.get(name))
    return marks
