"""The weight of an unfinished word, and the walk that finds the words that start so."""

from collections.abc import Sequence

from tinysearch import utf8
from tinysearch.analysis import Word
from tinysearch.analysis.chain import Forms
from tinysearch.analysis.words import Reading, terms_of
from tinysearch.codec.ordering import PADDING
from tinysearch.codec.terms import TermCursor
from tinysearch.native import Ptr, inline, kernel, local, pointer, u8
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.deadline import Deadline
from tinysearch.search.kernels.expansion import (
    Members,
    add_member,
    end_segment,
    next_word,
    seek_words,
    word_end,
)
from tinysearch.search.kernels.run import Corpus
from tinysearch.search.queries.adjacent import AdjacentWeight, Choice, Part
from tinysearch.search.queries.combination import best_of
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.timeouts import current_deadline
from tinysearch.search.weight import Weight


def unfinished(reader: IndexReader, group: CombinedFields, words: Sequence[Word]) -> Weight:
    """Words with no space between: the last part is the prefix. A compound is also a prefix as a whole."""
    parts = tuple(part for word in words for part in word.parts)
    weight = _reading(reader, group, parts)
    if len(words) > 1 or (joined := words[0].readings[-1]) == parts:
        return weight
    return best_of([weight, _reading(reader, group, joined)])


def _reading(reader: IndexReader, group: CombinedFields, reading: Reading) -> Weight:
    last = _starting(reader, group, reading[-1].forms)
    if len(reading) == 1:
        return best_of(last)
    earlier = [Part([TermsWeight(group, [term])]) for term in terms_of(reading[:-1])]
    return AdjacentWeight(group, reader, [*earlier, Part(last)])


def _starting(reader: IndexReader, group: CombinedFields, typed: Forms) -> list[Choice]:
    weight = words_starting(reader, group, typed.bare)
    if not group.analyzer.chain.spellings:  # It has only stems, which may be shorter.
        is_covered = typed.term.startswith(typed.bare)
        return [weight] if is_covered else [weight, TermsWeight(group, [typed.term])]
    # What follows decides whether a word's bare form keeps its punctuation: o'ne starts oneill, but not one.
    if (closed := typed.bare.replace("'", "").replace(",", "")) != typed.bare:
        return [weight, words_starting(reader, group, closed, typed.written)]
    return [weight]


def words_starting(
    reader: IndexReader, group: CombinedFields, bare: str, written: str = ""
) -> ExpansionWeight:
    """The words whose bare forms start with `bare`, and that start with `written` as they are written."""
    found = Members(1 + group.analyzer.chain.spellings)
    start, spelling = utf8.encode(bare), utf8.encode(written)
    sought = pointer(start + PADDING), len(start), pointer(spelling), len(spelling)
    find_starting(found, reader.corpus, *sought, current_deadline())
    description = (
        f"a spelling that starts with {written!r}" if written else f"a word that starts with {bare!r}"
    )
    return ExpansionWeight(group, reader, found, description)


@inline
def starts_with(word: Ptr[u8], size: int, start: Ptr[u8], start_size: int) -> bool:
    same = 0
    while same < min(size, start_size) and word[same] == start[same]:
        same += 1
    return same == start_size


@kernel
def find_starting(
    found: Members,
    corpus: Corpus,
    start: Ptr[u8],
    start_size: int,
    written: Ptr[u8],
    written_size: int,
    deadline: Deadline,
) -> None:
    cursor = local(TermCursor)
    for number in range(corpus.count):
        for each in range(found.ranges):
            spelt = each == 1
            size = seek_words(found, cursor, corpus.segments[number], spelt, start, start_size)
            while size:
                end = word_end(found.term.data, size, spelt)
                if starts_with(found.term.data + end + 1, size - end - 1, written, written_size):
                    add_member(found, cursor, size, end > start_size + spelt)
                size = next_word(found, cursor, spelt, start_size, deadline)
        end_segment(found)
