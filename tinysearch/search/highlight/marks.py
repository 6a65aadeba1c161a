"""What a query looks for in each field, what each term adds to a passage, and where a text has it."""

import math

from tinysearch.analysis import Pipeline
from tinysearch.analysis.tokens import ANY_HEAD, NUMBERS
from tinysearch.search.compiler import document_frequencies
from tinysearch.search.highlight.phrases import tokens_in_phrase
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
    """For one field. `weights` has those of all the terms and typed words."""

    def __init__(self, analyzer: Pipeline, wanted: Wanted, weights: dict[str, float]) -> None:
        self.analyzer, self.weights = analyzer, weights
        self._terms, self._words = set(wanted.terms), dict(wanted.words)
        # A phrase whose words are all wanted anyway adds nothing.
        self._phrases = [(terms, slop) for terms, slop in wanted.phrases if not self._terms.issuperset(terms)]
        self.total_weight = math.fsum(weights.values())
        sought = [*self._terms, *self._words, *(term for terms, _ in self._phrases for term in terms)]
        self._heads = analyzer.heads(sought) if len(sought) <= MOST_HEADS else ANY_HEAD

    def find(self, text: str | tuple[str, ...]) -> list[Found]:
        """The matches, in order of their ends. A compound or a pair overlaps its parts."""
        spellings, numbers = self.analyzer.find(text, self._heads)
        terms, words, found = self._terms, self._words, []
        has_spellings = self.analyzer.chain.spellings
        for i, (_, term, bare, bare_term) in enumerate(map(self.analyzer.forms, spellings)):
            if term not in terms:
                term = bare_term if bare_term in terms else words.get(bare if has_spellings else term, "")
            if term:
                found.append((numbers[NUMBERS * i], numbers[NUMBERS * i + 1], term))
        if self._phrases:
            tokens = self.analyzer.tokens(text, self._heads)
            for phrase, slop in self._phrases:
                found += [
                    (token.start, token.end, term) for token, term in tokens_in_phrase(tokens, phrase, slop)
                ]
            found = sorted(set(found), key=lambda match: (match[1], -match[0], match[2]))
        return found


def marks_of(context: QueryContext, query: Clause) -> dict[str, Marks]:
    reader, needs = context.reader, Needs()
    needs.update({group: Wanted() for group in context.groups})
    for leaf in as_query(query).weight(context).leaves(scoring=True):
        leaf.add_highlights(needs)
    # A stored text is analysed afresh, so where a field has groups for several versions, the newest serves.
    by_field: dict[str, tuple[Pipeline, Wanted, dict[str, float]]] = {}
    for group, wanted in sorted(needs.items(), key=lambda item: -item[0].analyzer.rules):
        weights = {typed: TYPED_WEIGHT for _, typed in wanted.words}
        ranked = wanted.terms + [term for terms, _ in wanted.phrases for term in terms]
        for term, count in document_frequencies(reader, group, ranked).items():
            weights[term] = idf(reader.size, count)
        for name in group.names:
            analyzer, all_wanted, all_weights = by_field.setdefault(name, (group.analyzer, Wanted(), {}))
            if analyzer.chain is group.analyzer.chain:
                all_weights |= weights
                for kind, own in vars(wanted).items():
                    getattr(all_wanted, kind).extend(own)
    return {name: Marks(*parts) for name, parts in by_field.items()}
