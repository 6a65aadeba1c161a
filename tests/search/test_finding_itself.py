"""Whatever a document holds, typing some of its words finds it, and shows where."""

import random

import pytest

from tinysearch import Analyzer, Bool, IndexWriter, Match, MemoryDirectory, Phrase, Searcher, Text

PIECES = [
    *"aAbsS19_.-/@',+#éİıß茶한ก🙂’\u0301\u200d\xad",
    "-\n",
    "++",
    "the",
    "Java",
    "script",
    "ies",
    "l'",
    "ёж",
]
FIELDS = {
    "english": Text(),
    "french": Text("french"),
    "turkish": Text("turkish"),
    "unsplit": Text(Analyzer(split=False)),
    "unstemmed": Text(Analyzer("plain", split=True)),
}


@pytest.mark.parametrize("field", FIELDS.values(), ids=FIELDS)
def test_any_run_of_a_documents_words_finds_it(field):
    rng = random.Random(0)
    documents = [
        ["".join(rng.choices(PIECES, k=rng.randint(1, 6))) + "x" for _ in range(5)] for _ in range(150)
    ]
    with IndexWriter(directory := MemoryDirectory(), {"text": field}) as writer:
        writer.add_many({"id": id, "text": " ".join(words)} for id, words in enumerate(documents))
    searcher = Searcher(directory)
    for id, words in enumerate(documents):
        start = rng.randrange(5)
        text = " ".join(words[start : rng.randint(start + 1, 5)])
        for query in (text, Match(text, "and"), Phrase(text), Phrase(text, 2)):
            hits = searcher.search(Bool(should=query, filter={"id": str(id)}, minimum_should_match=1))
            assert hits.ids == [str(id)] and hits[0].snippet().highlights, (words, query)
