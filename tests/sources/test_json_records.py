"""JSON in each of its layouts."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from tinysearch import Date, InputError, Text
from tinysearch.sources.tagged import tag

DOCUMENTS = [
    {"id": "007", "text": 'Café "kettle" [red], {large} 🙂', "price": 19.99, "tags": ["a", "b"]},
    {"id": "a2", "text": "Blue pot", "size": {"litres": 2}, "sold": True, "note": None},
]
LINES = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)
SAVED_AS = {
    "lines": LINES,
    "BOM and CRLF": "\ufeff" + LINES.replace("\n", "\r\n"),
    "CR": LINES.replace("\n", "\r"),
    "blank lines": "\n" + LINES.replace("\n", "\n  \n"),
    "no final line end": LINES.rstrip(),
    "NaN": LINES.replace("null", "NaN"),
    "underscored ids": LINES.replace('"id"', '"_id"'),
    "ids in capitals": LINES.replace('"id"', '"ID"'),
    "array": json.dumps(DOCUMENTS),
    "indented array": json.dumps(DOCUMENTS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(document, indent=2) for document in DOCUMENTS),
}


@pytest.mark.parametrize("name", ["d.json", "d.JSONL", "unnamed"])
@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_records_read_the_same_however_they_were_saved(source, chunking, name, text):
    assert list(source(name, text)) == DOCUMENTS


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_inside_a_web_services_answer_is_read(source, indent):
    assert list(source("d.json", json.dumps({"count": 2, "results": DOCUMENTS}, indent=indent))) == DOCUMENTS
    paper = {"title": "Tea", "authors": [{"name": "A"}]}
    assert [doc["title"] for doc in source("d.json", json.dumps(paper, indent=indent))] == ["Tea"]


RECORDS = [{"text": "tea"}, {"text": "jam"}]


@pytest.mark.parametrize(
    "wrapper",
    [
        {"config": {}, "docs": RECORDS},
        {"response": {"found": 2, "docs": RECORDS}},
        dict(zip("ab", RECORDS, strict=True)),
        {"count": 2, "docs": dict(zip("ab", RECORDS, strict=True))},
    ],
)
def test_the_records_inside_one_object_are_read(source, wrapper):
    assert [doc["text"] for doc in source("d.json", json.dumps(wrapper))] == ["tea", "jam"]


def test_the_keys_of_a_mapping_are_its_records_ids(source):
    text = '{"d1": {"text": "tea"}, "d2": {"text": "jam", "id": "own"}}'
    assert [doc["id"] for doc in source("d.json", text)] == ["d1", "own"]


@pytest.mark.parametrize("other", [{"status": "ok"}, {"users": [{"name": "A"}]}])
def test_where_the_records_are_in_doubt_the_choice_is_named(source, other):
    text = json.dumps({**other, "docs": RECORDS})
    with pytest.raises(InputError, match=r"--records docs.*--records \. for one"):
        list(source("d.json", text))
    assert [doc["text"] for doc in source("d.json", text, records="docs")] == ["tea", "jam"]
    assert [doc["docs"] for doc in source("d.json", text, records=".")] == [RECORDS]
    assert len(list(source("pages.jsonl", f"{text}\n{text}", records="docs"))) == 4
    with pytest.raises(InputError, match='no records under "doc"'):
        list(source("d.json", text, records="doc"))


@pytest.mark.parametrize(
    "values",
    [
        [2020, ""],
        ["", 2020],
        [1984, "Dune"],
        ["Dune", 1984],
        [1.5, "n/a", "2"],
        [True, ""],
        [5, "007"],
    ],
    ids=str,
)
def test_values_of_mixed_types_are_read_as_the_same_table_is(source, values):
    ids = [float(n) for n in range(1, len(values) + 1)]
    lines = [json.dumps({"id": id, "x": value}) for id, value in zip(ids, values, strict=True)]
    rows = [f'{id},"{value}"' for id, value in zip(ids, values, strict=True)]
    assert list(source("d.jsonl", "\n".join(lines))) == list(source("d.csv", "\n".join(["id,x", *rows])))


def test_a_string_that_may_be_two_numbers_is_not_guessed(source):
    assert [doc["x"] for doc in source("d.jsonl", '{"x": 5}\n{"x": "1,234"}')] == ["5", "1,234"]


@pytest.mark.parametrize("width", [1, 30])
def test_past_the_sample_a_blank_is_no_value_and_a_word_is_named(source, monkeypatch, width):
    monkeypatch.setattr("tinysearch.sources.stream.CHUNK_BYTES", 500)
    monkeypatch.setattr("tinysearch.sources.source.SAMPLE_SIZE", 500)
    record = {"id": "a"} | {f"n{n}": 2020 for n in range(width)}
    start = f"{json.dumps(record)}\n" * 100
    assert list(source("d.jsonl", start + '{"id": "b", "n0": ""}'))[-1] == {"id": "b"}
    with pytest.raises(InputError, match=r'line 101: .*"Dune".*--text n0'):
        list(source("d.jsonl", start + '{"id": "b", "n0": "Dune"}'))


def test_strings_of_a_field_declared_as_dates_are_read_in_any_plain_form(source):
    text = '{"id": 1, "on": "Jan 1 2000"}\n{"id": 2, "on": "2024-01-02"}'
    assert [doc["on"] for doc in source("d.jsonl", text, schema={"on": Date()})] == [
        date(2000, 1, 1),
        "2024-01-02",
    ]


def test_integers_past_64_bits_stay_exact(source):
    documents = [{"id": 2**64 + 1, "n": 1}, {"id": "b", "nested": [{"n": -(2**63) - 1}]}]
    for document in documents:
        assert repr(list(source("d.jsonl", json.dumps(document)))) == repr([document])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "b", ', "not valid JSON"),
        (b'{"id": "b"} {"id": "x"}', "not valid JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"text": "no id"}', 'has no "id"'),
        (b'{"id": null}', 'has no "id"'),
        (b'{"id": "caf\xe9"}', "--encoding"),
        (b'{"id": "b", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nests more than 100"),
        (b'{"id": ' + b"9" * 5000 + b"}", "thousands of digits"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named_and_spoils_no_other(source, line, cause):
    text = b'{"id": "a"}\n\n' + line + b'\n{"id": "c"}\n'
    documents = iter(source("d.jsonl", text))
    assert next(documents) == {"id": "a"}
    with pytest.raises(InputError, match=rf"d\.jsonl, line 3: .*{cause}"):
        next(documents)
    skipping = source("d.jsonl", text, skip_bad=True)
    assert ([doc["id"] for doc in skipping], skipping.skipped) == (["a", "c"], 1)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[{"id": "a"},\n{"id": "b"}', 'line 2: the JSON array has no closing "]"'),
        ('[{"id": "a"},\n{"id": "b', "line 2: not valid JSON"),
        ('[{"id": "a"},\n{"id":\n oops, "text": "long enough to be sure"}]', "line 3: not valid JSON"),
    ],
)
def test_a_broken_array_is_an_error_even_when_skipping(source, chunking, text, error):
    with pytest.raises(InputError, match=error):
        list(source("d.json", text, skip_bad=True))


def test_an_array_is_streamed(source):
    array = source("d.json", json.dumps([{"id": n, "text": "tea " * 100} for n in range(12_000)]))
    next(iter(array))
    assert 0 < array.bytes_read < array.path.stat().st_size / 2


def test_tagged_values_read_back_as_they_were(source):
    document = {
        "id": "a",
        "dates": [
            date(2024, 1, 2),
            datetime(2024, 1, 2),
            datetime(2024, 1, 2, 3, 4, 5, 6, UTC),
            "2024-01-02",
        ],
        "others": [time(9, 30), timedelta(days=1), Decimal("1.10"), UUID(int=5), b"\0\xff", 10**30, "\ud800"],
        "floats": [float("nan"), float("-inf"), 3.0],
        "keys": {1: "one", None: {"$date": "2024-01-02"}},
    }
    assert repr(list(source("d.jsonl", json.dumps(tag(document))))) == repr([document])
    assert list(source("d.jsonl", '{"id": "a", "x": {"$date": 5}}')) == [{"id": "a", "x": {"$date": 5}}]


def test_values_are_fitted_to_declared_fields(source):
    text = '{"id": "a", "title": 1984, "added": "01/02/2024", "price": "n/a"}'
    [document] = source(
        "d.jsonl", text, schema={"title": Text(), "added": Date()}, date_format="%d/%m/%Y", missing=("n/a",)
    )
    assert document == {"id": "a", "title": "1984", "added": date(2024, 2, 1)}
