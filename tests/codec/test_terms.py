"""Seeking in the term dictionary agrees with bisecting a sorted list."""

import bisect
import random

import pytest

from tinysearch import IndexWriter, Searcher, Text
from tinysearch.codec.postings import TextIndex
from tinysearch.codec.terms import TermCursor, read_term_info, seek, spell
from tinysearch.native import Ptr, Struct, kernel, local, pointer, u8


class Place(Struct):
    ordinal: int
    size: int
    documents: int


@kernel
def seek_and_spell(index: TextIndex, term: Ptr[u8], size: int, place: Place) -> bool:
    cursor = local(TermCursor)
    found = seek(cursor, index.dictionary, term, size)
    place.ordinal, place.size = cursor.ordinal, spell(cursor, term)
    if found:
        place.documents = read_term_info(cursor).documents
    return found


def random_term(generator):
    """Shared starts and own endings on both sides of the sort key's 8 bytes and a nibble's 15."""
    start = "k" * generator.choice([0, 0, 6, 7, 8, 9, 14, 15, 16, 200])
    return start + "".join(
        generator.choices("\x01ak\x7fé\U0010ffff", k=generator.choice([1, 1, 2, 3, 15, 150]))
    )


@pytest.mark.parametrize("count", [1, 15, 16, 17, 32, 33, 1500])
def test_seek_finds_the_term_or_the_next_one(tmp_path, count):
    generator, distinct = random.Random(count), set()
    while len(distinct) < count:
        distinct.add(random_term(generator))
    terms = sorted(distinct)
    with IndexWriter(tmp_path, {"text": Text(analyzer="pretokenized")}) as writer:
        writer.add_many([{"id": "all", "text": terms}, {"id": "even", "text": terms[::2]}])
    [segment] = Searcher(tmp_path).reader.segments
    neighbours = [
        near for term in terms for near in (term[:-1] or "b", term + "\x01", random_term(generator))
    ]
    for term in terms + neighbours:
        room, place = bytearray(term.encode().ljust(1000, b"\xff")), Place()
        found = seek_and_spell(segment.text.native, pointer(room), len(term.encode()), place)
        ordinal = bisect.bisect_left(terms, term)
        assert (found, place.ordinal) == (term in distinct, ordinal)
        assert room[: place.size].decode() == [*terms, ""][ordinal]
        assert not found or place.documents == 2 - ordinal % 2
