"""The walk finds exactly the terms that a table of edit distances does."""

import random

import pytest
from oracle import edit_distance

from tinysearch import IndexWriter, Searcher, Text
from tinysearch.search.queries.fuzzy import words_within

# The first and last letters of each size in UTF-8, and some that differ only in their last byte.
ALPHABETS = ["ab", "abcde", "\x01a\x7f\x80éê\u07ff\u0800茶\uffff\U00010000\U0010ffff"]


def indexes_of(path, *vocabularies):
    with IndexWriter(path, {"text": Text(analyzer="pretokenized")}, merge_policy=None) as writer:
        for number, terms in enumerate(vocabularies):
            writer.add({"id": number, "text": terms})
            writer.commit()
    return Searcher(path).reader


def terms_within(reader, word, edits):
    weight = words_within(reader, reader.groups(None, None)[0], word, edits)
    found = set(zip(weight.members()["distance"].tolist(), weight._terms(), strict=True))
    return [[term.decode() for distance, term in found if distance == each] for each in range(edits + 1)]


def expected(terms, word, edits):
    distances = {term: edit_distance(word, term) for term in terms if abs(len(term) - len(word)) <= edits}
    return [sorted(term for term in distances if distances[term] == each) for each in range(edits + 1)]


@pytest.mark.parametrize("stem", ["", "k" * 7, "k" * 70], ids=["short", "past a sort key", "past 64 letters"])
@pytest.mark.parametrize("alphabet", ALPHABETS, ids=["two letters", "five letters", "Unicode"])
def test_terms_are_listed_by_their_distance(tmp_path, alphabet, stem):
    draw = random.Random(0)

    def word(shortest=1):
        return stem + "".join(draw.choices(alphabet, k=draw.randint(shortest, 6)))

    vocabularies = [[word() for _ in range(count)] for count in (1, 30, 30 if len(stem) > 10 else 1500)]
    indexes, terms = indexes_of(tmp_path, *vocabularies), set().union(*vocabularies)
    for sought in [stem, *(word() for _ in range(5 if stem else 30))]:
        within_two = expected(terms, sought, 2)
        for edits in range(3):
            assert list(map(sorted, terms_within(indexes, sought, edits))) == within_two[: edits + 1]


def test_an_index_without_terms_has_none_near(tmp_path):
    assert terms_within(indexes_of(tmp_path, []), "a", 1) == [[], []]
