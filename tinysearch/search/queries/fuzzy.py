"""Fuzzy: the words that are spelt nearly so."""

from dataclasses import dataclass

from tinysearch import utf8
from tinysearch.analysis import Word
from tinysearch.analysis.chain import Forms
from tinysearch.native import pointer
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.levenshtein import MOST_EDITS, Walk, find_near
from tinysearch.search.queries.base import TextQuery, check_count
from tinysearch.search.queries.combination import BooleanWeight, across_groups, best_of
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.queries.words import StopWordsWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.timeouts import current_deadline
from tinysearch.search.weight import QueryContext, Weight

MOST_WORDS = 50
LETTERS_AN_EDIT = 4


@dataclass(frozen=True)
class Fuzzy(TextQuery):
    """Words within `edits` insertions, deletions, substitutions or swaps of each word in `text`.

    By default a word of under four letters takes no edit, one of under eight takes one, and others two.
    """

    edits: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.edits is not None:
            check_count("edits", self.edits, most=MOST_EDITS)

    def on_text(self, context: QueryContext) -> Weight:
        groups = context.groups_of(self.fields)
        return across_groups(context, [self._in_group(context.reader, group) for group in groups])

    def _in_group(self, reader: IndexReader, group: CombinedFields) -> Weight:
        words = group.analyzer.words(self.tokens)
        matching = [word for word in words if not word.stop] or words
        weight = BooleanWeight(
            should=[near_word(reader, group, word, self.edits) for word in matching], minimum=1
        )
        if len(matching) == len(words):
            return weight
        stops = [term for word in words if word.stop for term in word.terms]
        return BooleanWeight(
            must=[weight], should=[StopWordsWeight(group, stops, group.analyzer.stop_weight)]
        )


def near_word(reader: IndexReader, group: CombinedFields, word: Word, edits: int | None = None) -> Weight:
    """A compound matches by all its parts, or joined as far as it joins."""
    readings = dict.fromkeys((word.parts, word.readings[-1]))
    choices = [[_near(reader, group, token.forms, edits) for token in reading] for reading in readings]
    return best_of([BooleanWeight(must=own) if len(own) > 1 else own[0] for own in choices])


def _near(reader: IndexReader, group: CombinedFields, typed: Forms, edits: int | None) -> Weight:
    edits = min(MOST_EDITS, len(typed.bare) // LETTERS_AN_EDIT) if edits is None else edits
    if group.analyzer.chain.spellings or typed.term == typed.bare:
        return words_within(reader, group, typed.bare, edits)
    return best_of(
        [words_within(reader, group, word, edits) for word in (typed.bare, typed.term)]
    )  # It has only stems.


def words_within(reader: IndexReader, group: CombinedFields, word: str, edits: int) -> ExpansionWeight:
    walk = Walk(len(word), edits)
    found = walk.found
    found.ranges = 1 + group.analyzer.chain.spellings
    find_near(walk, reader.corpus, pointer(utf8.encode(word)), current_deadline())
    description = f"a word within {edits} edit{'s' * (edits != 1)} of {word!r}"
    return ExpansionWeight(group, reader, found, description, MOST_WORDS)
