"""A search verifies the lengths and the dictionary's index only where it relies on them."""

import random
import shutil

import pytest

from tinysearch import CorruptIndexError, Fuzzy, IndexWriter, Phrase, Prefix, Searcher, Text

DOCUMENTS = 60_000


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("lazy") / "index"
    with IndexWriter(path, {"text": Text("plain", stored=False)}) as writer:
        writer.add_many(
            [{"id": n, "text": f"w{n:05} common" + " filler" * (n % 5)} for n in range(DOCUMENTS)]
        )
    return path


def answer(searcher, query):
    hits = searcher.search(query)
    return hits.ids, hits.scores.tolist()


@pytest.mark.parametrize("section", ["norms:text", "term_keys", "term_offsets"])
def test_damage_stops_just_the_searches_that_rely_on_it(index, section, tmp_path):
    sound, rng = Searcher(index), random.Random(section)
    start, size = sound.reader.segments[0].text._container.sections[section]
    [file] = shutil.copytree(index, tmp_path / "index").glob("*.segment")
    with file.open("r+b") as out:
        out.seek(start + size // 2 - 500)
        out.write(rng.randbytes(1000))
    outcomes = []
    for n in [*range(0, DOCUMENTS, 997), *range(DOCUMENTS // 2 - 1200, DOCUMENTS // 2 + 1200, 61)]:
        word = f"w{n:05}"
        for query in (word, Phrase(f"{word} common"), Prefix(word[:-1]), Fuzzy(word, 1)):
            try:
                assert answer(Searcher(file.parent), query) == answer(sound, query)
                outcomes.append(True)
            except CorruptIndexError:
                outcomes.append(False)
    assert outcomes.count(True) > 40 and outcomes.count(False) > 40


def test_a_long_search_has_all_the_lengths_verified(index, tmp_path):
    start, size = Searcher(index).reader.segments[0].text._container.sections["norms:text"]
    [file] = shutil.copytree(index, tmp_path / "index").glob("*.segment")
    with file.open("r+b") as out:
        out.seek(start + size - 5000)
        out.write(b"\xff")
    searcher = Searcher(file.parent)
    for _ in range(2):
        with pytest.raises(CorruptIndexError):
            searcher.search("filler", DOCUMENTS)
