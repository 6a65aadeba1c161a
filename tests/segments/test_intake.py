"""Documents on their way into a batch, and from there to the inverter."""

import datetime as dt
import math
import random
from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest

from tinysearch import (
    Boolean,
    Date,
    DocumentError,
    Float,
    IndexWriter,
    Integer,
    Keyword,
    MemoryDirectory,
    Phrase,
    Searcher,
    Stored,
    Text,
    check,
    limits,
)
from tinysearch.segments.write import feeder
from tinysearch.values import column_values


@pytest.mark.parametrize("stored", [True, False])
def test_every_word_is_found_whatever_header_its_string_list_or_document_packs_with(stored, tmp_path):
    names = [f"f{'x' * 20 * number}" for number in range(17)]
    documents = [dict.fromkeys(names[:count], "wide") for count in (1, 15, 16, 17)]
    for size in (5, 31, 32, 255, 256, 65_535, 65_536):
        text = f"a{' ' * (size - 4)}end"
        documents += [{"f": text}, {"year": size, "f": [text], "none": [], names[1]: "mixed"}]
    documents += [{"f": [*["-"] * (count - 1), "last"]} for count in (15, 16, 65_535, 65_536)]
    with IndexWriter(tmp_path, dict.fromkeys(names, Text("plain", stored=stored))) as writer:
        writer.add_many({"id": id, **document} for id, document in enumerate(documents))
    searcher = Searcher(tmp_path)
    assert [searcher.count("wide", fields=name) for name in names] == [4, *[3] * 14, 2, 1]
    assert searcher.count(Phrase("a end"), fields="f") == 14
    assert searcher.count("mixed", fields=names[1]) == 7
    assert searcher.count("last") == 4


def test_spellings_that_differ_in_any_one_byte_or_in_length_stay_apart(tmp_path):
    words = ["a" * size for size in range(1, 41)]
    words += [f"{word[:place]}b{word[place + 1 :]}" for word in words for place in range(len(word))]
    with IndexWriter(tmp_path, analyzer="plain") as writer:
        writer.add_many({"id": id, "text": word} for id, word in enumerate(words * 2))
    found = [hits.ids for hits in Searcher(tmp_path).search_many(words)]
    assert found == [[str(id), str(id + len(words))] for id in range(len(words))]


DECLARED = {
    "t": Text(),
    "k": Keyword(),
    "i": Integer(),
    "f": Float(),
    "b": Boolean(),
    "d": Date(),
    "s": Stored(),
}
DECLARED |= {
    "w": Text("pretokenized"),
    "u": Keyword(stored=False),
    "o.k": Keyword(stored=False),
    "s.t": Text(keyword=True),
}
SCALARS = [
    *(
        None,
        True,
        False,
        0,
        1,
        -1,
        -33,
        200,
        -200,
        70_000,
        -(2**31) - 1,
        2**53,
        2**53 + 1,
        -(2**63),
        2**63,
        2**70,
    ),
    *(
        0.5,
        -0.0,
        3.0,
        1e300,
        math.inf,
        math.nan,
        Decimal("1.5"),
        np.float32(0.1),
        np.int8(3),
        UUID(int=7),
        b"x",
    ),
    *(
        "",
        "red tea",
        "7",
        "a\0b",
        "\ud800",
        "true",
        "x" * 300,
        "2021-03-01",
        "2021-02-29",
        "2021-03-01T09:30Z",
    ),
    *(
        dt.date(2020, 2, 29),
        dt.datetime(1969, 1, 1, 1, 1, 1, 1),
        dt.datetime(1, 1, 1, tzinfo=dt.UTC),
        dt.time(9),
    ),
]


def random_value(draw, depth=0):
    shape = draw.random() + depth / 8
    if shape < 0.25:
        keys = draw.sample(
            ["k", "t", "a", "b", "a.b", "", 5, "y" * 300, f"key{draw.randrange(99)}"], draw.randrange(3)
        )
        return {key: random_value(draw, depth + 1) for key in keys}
    if shape < 0.4:
        return draw.choice([list, tuple])(random_value(draw, depth + 1) for _ in range(draw.randrange(3)))
    return draw.choice(SCALARS)


def contents(directory):
    """All that the index holds, by field and document."""
    check(directory)
    searcher = Searcher(directory)
    [segment], fields = searcher.reader.segments, searcher.schema
    columns = {name: segment.columns.get(name, field) for name, field in fields.items()}
    rows = {name: column.rows(0, segment.size) for name, column in columns.items()}
    values = {name: (rows[name][0].tolist(), columns[name].take(rows[name][1]).tolist()) for name in fields}
    words = {name: searcher.search("red tea 7", 999, fields=name).ids for name in segment.text.field_numbers}
    return (
        [(name, repr(field), vars(field)) for name, field in fields.items()],
        repr(list(searcher.documents())),
        values,
        words,
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_shredder_takes_only_what_preparation_would_and_in_the_same_way(seed, monkeypatch):
    monkeypatch.setattr(limits, "NESTED_FIELDS", 30)
    monkeypatch.setattr(limits, "NESTED_FIELDS_OF_A_KEY", 15)
    draw = random.Random(seed)
    names = [*DECLARED, "o", "p", "q", "o.a", "*.*"]
    documents = [
        {"id": id if draw.random() < 0.9 else draw.choice(SCALARS), draw.choice(names): random_value(draw)}
        for id in range(1500)
    ]

    def indexed(add):
        refused, start = [], 0
        with IndexWriter(directory := MemoryDirectory(), DECLARED, threads=1) as writer:
            while start < len(documents):
                try:
                    start += add(writer, documents[start:])
                except DocumentError as error:
                    start += (error.place or 0) + 1
                    refused.append((start, str(error)))
        return refused, contents(directory)

    one_by_one = indexed(lambda writer, rest: writer.add(rest[0]) or 1)
    assert 100 < len(one_by_one[0]) < 1000
    assert indexed(lambda writer, rest: writer.add_many(rest) or len(rest)) == one_by_one
    monkeypatch.setattr(feeder, "add_packed", lambda *_: feeder.LEFT)
    assert indexed(lambda writer, rest: writer.add(rest[0]) or 1) == one_by_one


def test_decimals_are_the_doubles_that_python_makes_of_them():
    draw = random.Random(0)
    numbers = [
        Decimal(draw.randrange(-(10**n), 10**n)).scaleb(-draw.randrange(n + 1))
        for n in range(18)
        for _ in range(99)
    ]
    numbers += map(Decimal, ["-0.0", "1E+3", "Infinity"])
    column = (
        Searcher.of([{"n": number} for number in numbers], {"n": Float()}).reader.segments[0].columns.get("n")
    )
    assert repr(column.take(column.rows(0, len(numbers))[1]).tolist()) == repr(
        [float(n) + 0.0 for n in numbers]
    )


def test_dates_are_read_as_python_reads_them_or_refused():
    draw, texts = random.Random(0), []
    for _ in range(3000):
        moment = dt.datetime(1, 1, 1) + dt.timedelta(seconds=draw.uniform(0, 3.155e11))
        text = moment.isoformat(draw.choice("T "))[: draw.choice([10, 16, 19, 20, 22, 26])]
        text += draw.choice(["", "Z", "+02:30", "-11:00", "+0200"])
        at = draw.randrange(2 * len(text))
        texts.append(text[:at] + draw.choice("0123456789-:x") * (at < len(text)) + text[at + 1 :])
    expected = {}
    with IndexWriter(directory := MemoryDirectory(), {"d": Date()}, threads=1) as writer:
        for id, text in enumerate(texts):
            try:
                [expected[id]] = column_values(Date(), text)
            except ValueError:
                with pytest.raises(DocumentError):
                    writer.add({"id": id, "d": text})
            else:
                writer.add({"id": id, "d": text})
    assert contents(directory)[2]["d"][1] == list(expected.values())


def test_keywords_sort_as_strings_do_whatever_bytes_they_share():
    draw = random.Random(0)
    words = {
        "".join(draw.choices("\0aé", k=draw.randrange(4))).rjust(draw.choice([0, 7, 8, 15, 900]), "\0")
        for _ in range(999)
    }
    searcher = Searcher.of([{"k": word} for word in words], {"k": Keyword()})
    assert list(searcher.reader.segments[0].columns.get("k").values) == sorted(words)


def test_an_iterator_is_never_read_ahead_and_may_reuse_its_dict():
    def feed():
        document = {}
        for id in range(5):
            assert writer.counts.added == id
            document.update(id=id, n=id)
            yield document

    with IndexWriter(directory := MemoryDirectory()) as writer:
        writer.add_many(feed())
    assert [document["n"] for document in Searcher(directory).documents()] == [0, 1, 2, 3, 4]
