"""Fuzzy: the words that are spelt nearly so."""

import re
from dataclasses import dataclass

from tinysearch import utf8
from tinysearch.analysis import Word
from tinysearch.analysis.chain import Forms
from tinysearch.native import pointer
from tinysearch.search.compiler import FILTER
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.levenshtein import MOST_EDITS, Walk, find_near
from tinysearch.search.queries.adjacent import Part, side_by_side
from tinysearch.search.queries.base import TextQuery, check_count
from tinysearch.search.queries.combination import BooleanWeight, across_groups, best_of
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.queries.words import StopWordsWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.timeouts import current_deadline
from tinysearch.search.weight import QueryContext, Weight

MOST_WORDS = 50
LETTERS_AN_EDIT = 4
_LINK, _NO_SPACE = re.compile("[-/@]"), re.compile(r"\S*")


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
        return across_groups(context, [self._in_group(context, group) for group in groups])

    def _in_group(self, context: QueryContext, group: CombinedFields) -> Weight:
        runs = self._runs(group.analyzer.words(self.tokens), context.occur == FILTER)
        matching = [run for run in runs if not _is_stop(run)] or runs
        weight = BooleanWeight(
            should=[near_word(context.reader, group, run, self.edits) for run in matching], minimum=1
        )
        if len(matching) == len(runs):
            return weight
        stops = [term for run in runs if _is_stop(run) for word in run for term in word.terms]
        return BooleanWeight(
            must=[weight], should=[StopWordsWeight(group, stops, group.analyzer.stop_weight)]
        )

    def _runs(self, words: list[Word], is_filter: bool) -> list[list[Word]]:
        """The words that must stand together: with a link between, or in a filter with no space."""
        text = self.text if isinstance(self.text, str) else " ".join(self.text)
        between = _NO_SPACE if is_filter else _LINK
        runs: list[list[Word]] = []
        for word in words:
            if runs and between.fullmatch(text, runs[-1][-1].end, word.start):
                runs[-1].append(word)
            else:
                runs.append([word])
        return runs


def _is_stop(run: list[Word]) -> bool:
    return len(run) == 1 and run[0].stop


def near_word(
    reader: IndexReader, group: CombinedFields, run: list[Word], edits: int | None = None
) -> Weight:
    """They match by their parts side by side. One compound also matches joined, as far as it joins."""
    parts = tuple([part for word in run for part in word.parts])
    readings = dict.fromkeys((parts, run[0].readings[-1] if len(run) == 1 else parts))
    choices = [[Part(_near(reader, group, token.forms, edits)) for token in own] for own in readings]
    return best_of([side_by_side(reader, group, own) for own in choices])


def _near(
    reader: IndexReader, group: CombinedFields, typed: Forms, edits: int | None
) -> list[ExpansionWeight]:
    edits = min(MOST_EDITS, len(typed.bare) // LETTERS_AN_EDIT) if edits is None else edits
    if group.analyzer.chain.spellings or typed.term == typed.bare:
        return [words_within(reader, group, typed.bare, edits)]
    # It has only stems.
    return [words_within(reader, group, word, edits) for word in (typed.bare, typed.term)]


def words_within(reader: IndexReader, group: CombinedFields, word: str, edits: int) -> ExpansionWeight:
    walk = Walk(len(word), edits)
    found = walk.found
    found.ranges = 1 + group.analyzer.chain.spellings
    find_near(walk, reader.corpus, pointer(utf8.encode(word)), current_deadline())
    description = f"a word within {edits} edit{'s' * (edits != 1)} of {word!r}"
    return ExpansionWeight(group, reader, found, description, MOST_WORDS)
