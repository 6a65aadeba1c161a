"""Text as people type it finds the documents that they mean, and no others."""

import unicodedata

import pytest
from oracle import Oracle
from small_indexes import searcher_of

from tinysearch import BM25, Fuzzy, IndexWriter, Match, MatchAll, Phrase, Prefix, Searcher, Text, parse

TEXTS = [
    "red kettle",
    "blue kettle",
    "invoice INV-204",
    "ring the bell",
    "to be or not to be",
    "我喜欢喝绿茶",
    "安装numpy之后",
    "किताब",
    "café",
    unicodedata.normalize("NFD", "café"),
    "room 404",
    "plan C",
    "running",
]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return searcher_of(tmp_path_factory.mktemp("texts") / "index", TEXTS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("error: kettle", TEXTS[:2]),
        ("kettle (red", TEXTS[:2]),
        ("what's a kettle?", TEXTS[:2]),
        ("kettle - red", TEXTS[:2]),
        ("kettle -red", TEXTS[:2]),
        ("kettle\0\ud800", TEXTS[:2]),
        ("kett*", []),
        ("INV-204", ["invoice INV-204"]),
        (parse("kettle AND NOT red"), ["blue kettle"]),
        (Match("the bell", "and"), ["ring the bell"]),
        (Phrase("ring the bell"), ["ring the bell"]),
        (Phrase("ring a bell"), []),
        ("to be or not to be", ["to be or not to be"]),
        (Phrase("to be or not to be"), ["to be or not to be"]),
        ("绿茶", ["我喜欢喝绿茶"]),
        ("茶", ["我喜欢喝绿茶"]),
        ("numpy", ["安装numpy之后"]),
        ("किताब", ["किताब"]),
        ("कातिब", []),
        (TEXTS[8], TEXTS[8:10]),
        (TEXTS[9], TEXTS[8:10]),
        ("404", ["room 404"]),
        ("C", ["plan C"]),
        (Prefix("runnin"), ["running"]),
    ],
    ids=ascii,
)
def test_a_query_finds_what_it_means(texts, query, expected):
    assert [hit.doc["text"] for hit in texts.search(query)] == expected


def test_not_alone_finds_the_rest(tmp_path):
    assert searcher_of(tmp_path / "index", TEXTS[:2]).search(parse("NOT red")).ids == ["1"]


def test_a_single_letter_counts(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["vitamin C", "vitamin D", "vitamin A"])
    assert [searcher.search(query).ids[0] for query in ("vitamin d", "vitamin A")] == ["1", "2"]


def test_neighbouring_characters_rank_before_scattered_ones(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["茶茶茶绿绿绿", "我" * 200 + "绿茶"])
    assert searcher.search("绿茶").ids == ["1", "0"]


@pytest.mark.parametrize("mode", ["bm25f", "most_fields", "best_fields"])
@pytest.mark.parametrize("fields", [16, 20])
def test_a_pasted_page_of_chinese_is_a_query_however_many_fields_there_are(tmp_path, mode, fields):
    page, schema = "".join(map(chr, range(0x4E00, 0x4E00 + 300))), {f"f{n}": Text() for n in range(fields)}
    documents = [{"id": "start", "f0": page[:9]}, {"id": "end", "f7": page[-9:]}]
    hits = searcher_of(tmp_path / "index", documents, schema=schema).search(page, similarity=BM25(mode=mode))
    assert hits.ids == ["start", "end"]
    if mode == "bm25f":
        assert hits.scores == pytest.approx(Oracle(schema, documents).scores(page))


def test_a_plain_field_keeps_underscores(tmp_path):
    with IndexWriter(tmp_path, {"code": Text(analyzer="plain")}) as writer:
        writer.add_many([{"id": "a", "code": "__init__"}, {"id": "b", "code": "init"}])
    assert Searcher(tmp_path).search("__init__").ids == ["a"]


def test_hits_are_never_padded(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["tea", "jam"])
    assert [searcher.search(query).ids for query in ("zzz", "", "tea zzz")] == [[], [], ["0"]]


@pytest.mark.parametrize("texts", [[], ["", "  ", "?!"]])
def test_an_index_without_words_finds_nothing(tmp_path, texts):
    searcher = searcher_of(tmp_path / "index", texts)
    for query in ("tea", "", "?!", "绿茶", Phrase("green tea"), Prefix("t"), Fuzzy("t")):
        assert (searcher.search(query).ids, searcher.count(query)) == ([], 0)
    assert len(searcher.search(MatchAll())) == len(texts)


def test_blank_documents_can_be_fetched_and_deleted(tmp_path):
    assert searcher_of(tmp_path / "index", ["", "  ", "?!"]).get("1") == {"id": "1", "text": "  "}
    with IndexWriter(tmp_path / "index") as writer:
        writer.delete("1")
    assert list(Searcher(tmp_path / "index").ids()) == ["0", "2"]
