"""Queries and judgements are read in each of their usual formats, and a bad file is named with its line."""

import gzip
import json

import pytest

from tinysearch import InputError
from tinysearch.evaluation import read_qrels, read_queries

QUERIES = {"1": "red kettle", "q2": 'a "thé", please'}
QUERY_FILES = {
    "beir.jsonl": '{"_id": 1, "text": "red kettle"}\n\n{"_id": "q2", "text": "a \\"thé\\", please"}\n',
    "marco.tsv": '1\tred kettle\nq2\ta "thé", please\n',
    "other words.tsv": 'id\tasked\n1\tred kettle\nq2\ta "thé", please',
    "headed.tsv": 'QID\tquery\n1\tred kettle\nq2\ta "thé", please',
    "spaced.txt": '1 red kettle\nq2   a "thé", please\n',
    "sheet.csv": 'id,text\n1,red kettle\n,\nq2,"a ""thé"", please"\n',
    "labelled.csv": 'id,text,category\n1,red kettle,shop\nq2,"a ""thé"", please",\n',
    "semicolons.csv": 'Queries\n\nNote;Query;Query ID\nx;red kettle;1\n;"a ""thé"", please";q2\n',
    "bare semicolons": '1;red kettle\nq2;a "thé", please\n',
    "array.json": json.dumps([{"qid": id, "query": text} for id, text in QUERIES.items()], indent=1),
    "mapping.json": json.dumps(QUERIES),
    "wrapped.json": json.dumps({"queries": [{"id": id, "text": text} for id, text in QUERIES.items()]}),
    "topics.xml": (
        '<?xml version="1.0"?>\n<topics task="x">\n<topic number="1" type="a"><query>red kettle</query>\n'
        "<question>Not this</question></topic>\n"
        "<topic><number>q2</number><title>a &quot;th&#233;&quot;, please</title></topic></topics>"
    ),
    "topics": (
        "<top>\n<num> Number: 001\n<title> Topic: red\n kettle\n\n<desc> Description:\nNot this.\n</top>\n"
        '<TOP><NUM>q2</NUM><TITLE>a "thé", please</TITLE></TOP>'
    ),
}
QRELS = {"1": {"007": 2, "b": 0}, "q2": {"b": -1}}
QRELS_FILES = {
    "beir.tsv": "query-id\tcorpus-id\tscore\n1\t007\t2\n1\tb\t0\nq2\tb\t-1\n",
    "bare.tsv": "1\t007\t2.0\n1\tb\t0\n1\tb\t0\nq2\tb\t-1",
    "trec": "1 0 007  2\n1\tQ0\tb\t0\n\nq2 0\tb\t-1\n",
    "reordered.csv": "grade;note;doc_id;query_id\n2;x;007;1\n0;;b;1\n-1;;b;q2\n",
    "reordered.tsv": "By\tme\t2024\ncorpus-id\tquery-id\tscore\n007\t1\t2E+00\nb\t1\t0\nb\tq2\t-1\n",
    "mapping.json": json.dumps(QRELS, indent=1),
    "records.jsonl": "\n".join(
        json.dumps({"relevance": grade, "query_id": query, "doc_id": doc})
        for query, grades in QRELS.items()
        for doc, grade in grades.items()
    ),
    "sheet.csv": "query,document,grade\n1,007,2\n1,b,0\nq2,b,-1\n",
}
SAVINGS = {
    "plain": ("", str.encode),
    "windows": ("", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
    "gzip": (".gz", lambda text: gzip.compress(text.encode())),
}


@pytest.fixture(params=SAVINGS)
def save(request, tmp_path):
    suffix, encode = SAVINGS[request.param]

    def write(name, text):
        path = tmp_path / (name + suffix)
        path.write_bytes(encode(text))
        return path

    return write


@pytest.mark.parametrize("name", QUERY_FILES)
def test_every_format_gives_the_same_queries(save, name):
    assert read_queries(save(name, QUERY_FILES[name])) == QUERIES


@pytest.mark.parametrize("name", QRELS_FILES)
def test_every_format_gives_the_same_judgements(save, name):
    assert read_qrels(save(name, QRELS_FILES[name])) == QRELS


def test_commas_in_queries_that_follow_a_space_are_no_delimiters(save):
    assert read_queries(save("q", "1 tea, jam\n2 bun, egg\n")) == {"1": "tea, jam", "2": "bun, egg"}


def test_ids_between_tabs_may_hold_spaces(save):
    assert read_qrels(save("qrels", "q 1\tmy notes.md\t1\nq 1\ta b c.md\t2\n")) == {
        "q 1": {"my notes.md": 1, "a b c.md": 2}
    }


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_queries, "", "no queries"),
        (read_queries, "1\ttea\n1\tjam\n", 'line 2: query "1" is given twice'),
        (read_queries, "1\ttea\njam\n", "line 2: a query is two cells"),
        (read_queries, "query-id\tcorpus-id\tscore\n1\ta\t1\n", "line 1: a query is two cells"),
        (read_queries, "red kettle\nblue teapot\n", "line 1: a query is two cells"),
        (read_queries, '{"_id": "1", "text": "a"}\n{"text": "b"}', 'line 2: .*fields named "id" and "text"'),
        (read_queries, '{"_id": "1", "text": "a"}\n{"_id"', "line 2: not valid JSON"),
        (read_queries, "\n<top><num>1<title>a\n<top><num>2", "line 3: a topic needs"),
        (read_qrels, "query-id\tcorpus-id\tscore\n", "no judgements"),
        (read_qrels, "1 a yes\n", 'line 1: the grade is "yes"'),
        (read_qrels, "1 a 1\n1 b 0.5\n", 'line 2: the grade is "0.5"'),
        (read_qrels, "1 a 99999999999\n", "line 1: the grade"),
        (read_qrels, "1\ta\t1\n2\t\t1\n", "line 2: .*lacks an id"),
        (read_qrels, "1 a 1\n1 a 2\n", 'line 2: "a" has two grades'),
        (read_qrels, "1 Q0 a 1 2.5 run\n", "line 1: a judgement is"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_line(tmp_path, read, text, message):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match=f"bad.*{message}"):
        read(tmp_path / "bad")


def test_another_encoding_is_read_only_when_named(tmp_path):
    (tmp_path / "q.tsv").write_bytes("1\ttea\n2\tthé vert\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        read_queries(tmp_path / "q.tsv")
    assert read_queries(tmp_path / "q.tsv", "cp1252")["2"] == "thé vert"
