"""Under the default settings, people find what they mean: names, small words, accents and Chinese."""

import base64
import hashlib

import pytest

from tinysearch import (
    RM3,
    Analyzer,
    Bool,
    IndexWriter,
    Match,
    MemoryDirectory,
    Phrase,
    Proximity,
    Searcher,
    Text,
    parse,
)

DIGEST = hashlib.sha256(b"kettle").hexdigest()
BASE64 = base64.b64encode(hashlib.sha512(b"kettle").digest()[:57]).decode()


def index_of(*texts, analyzer="english", **settings):
    """Each text is its own id."""
    directory = MemoryDirectory()
    with IndexWriter(directory, {"text": Text(analyzer, **settings), "tag": Text()}) as writer:
        writer.add_many({"id": text, "text": text} for text in texts)
    return directory


def found(query, *texts, **options):
    return Searcher(index_of(*texts, **options)).search(query, fields="text").ids


def deleted(query, *texts):
    directory = index_of(*texts)
    with IndexWriter(directory) as writer:
        writer.delete_by_query(query)
    return [text for text in texts if text not in Searcher(directory)]


def highlighted(query, text, **options):
    [hit] = Searcher(index_of(text, **options)).search(query)
    return [text[start:end] for start, end in hit.snippet("text").highlights]


@pytest.mark.parametrize(
    ("text", "query", "analyzer"),
    [
        ("fs.mkdirSync(path)", "mkdirSync", "english"),
        ("fs.mkdirSync(path)", "mkdirsync", "english"),
        ("os.path.join", "path.join", "english"),
        ("getUserName", "user name", "english"),
        ("max_open_files", "open files", "english"),
        ("scan_2024_boiler_invoice.pdf", "boiler", "english"),
        ("It boiled.Then it stopped", "boiled", "english"),
        ("JavaScript/TypeScript", "javascript", "english"),
        ("Wi-Fi", "wifi", "english"),
        ("wifi", "wi-fi", "english"),
        ("16GB", "16 gb", "english"),
        ("O'Neill", "oneill", "english"),
        ("3,400 bricks", "3400", "english"),
        (f"sha256 {DIGEST}", DIGEST.upper(), "english"),
        (f"data: {BASE64}", BASE64, "english"),
        ("venti\xad\nlation", "ventilation", "english"),
        ("sécurité", "securite", "french"),
        ("SECURITE", "sécurité", "french"),
        ("informação", "informacao", "portuguese"),
        ("yılları", "YILLARI", "turkish"),
        ("YILLARI", "yılları", "turkish"),
        ("שָׁלוֹם", "שלום", "english"),
        ("ёлка", "елка", "german"),
        ("ёлка", "елка", "russian"),
        ("我喜欢喝绿茶", "绿茶", "english"),
    ],
)
@pytest.mark.parametrize("kind", [str, lambda text: Match(text, "and"), Phrase], ids=["or", "and", "phrase"])
def test_a_word_is_found_however_it_is_typed(text, query, analyzer, kind):
    assert found(kind(query), text, "other", analyzer=analyzer) == [text]


@pytest.mark.parametrize(
    ("text", "query"), [("3.14", "14"), ("1-2", "12"), ("किताब", "कातिब"), ("she'll", "shell")]
)
def test_other_words_are_not_found(text, query):
    assert found(query, text) == []


@pytest.mark.parametrize(
    ("query", "best", "other"),
    [
        ("mkdirSync", "call fs.mkdirSync(path) now", "sync the mkdir"),
        ("path.join", "call os.path.join now", "join the path"),
        ("path.join", "use os.path.join to build up file names", "join the path"),
        ("getUserName", "call getUserName now", "get name of user"),
        ("JavaScript", "a javascript guide", "script in java"),
        ("wi-fi", "a wifi guide", "fi or wi"),
        ("log out", "log out", "log in"),
        ("Will Turner", "Will Turner", "Ann Turner"),
        ("down jacket", "down jacket", "rain jacket"),
        ("vitamin A", "vitamin A", "vitamin C"),
        ("绿茶", "我喜欢喝绿茶", "茶是绿的"),
        ("한국", "한국어 사전", "국한"),
    ],
)
def test_the_whole_ranks_first_and_the_rest_still_match(query, best, other):
    assert found(query, other, best) == [best, other]


def test_a_sign_tells_languages_apart():
    guides = ["C guide", "C# guide", "C++ guide"]
    assert found("C++", *guides)[0] == "C++ guide" and found("c#", *guides)[0] == "C# guide"
    assert found("C", *guides) == guides
    assert found(parse("+C++"), *guides) == deleted("C++", *guides) == ["C++ guide"]


SPELLINGS = ["Wi-Fi", "wifi", "wi fi", "my_wi_fi_box", "fi wi", "wi and fi", "hi-fi"]
WHOLE = set(SPELLINGS[:4])


@pytest.mark.parametrize(
    "query",
    [Match("wi-fi", "and"), Bool(must="WiFi"), Bool(filter="wi-fi tv"), parse("+WiFi"), parse("+wi_fi tv")],
)
def test_a_required_or_filtering_compound_matches_whole(query):
    assert set(found(query, *SPELLINGS)) == WHOLE


def test_an_excluded_or_deleting_compound_matches_whole():
    assert (
        set(found(Bool(must_not="wi-fi"), *SPELLINGS))
        == set(found(parse("-WiFi"), *SPELLINGS))
        == {*SPELLINGS} - WHOLE
    )
    assert set(deleted("wi-fi", *SPELLINGS)) == WHOLE
    assert set(Searcher(index_of(*SPELLINGS)).search("fi wifi", filter="wi-fi").ids) == WHOLE


def test_without_positions_a_whole_compound_is_its_joined_form_or_else_all_its_parts():
    assert set(found(Match("wi-fi", "and"), *SPELLINGS, positions=False)) == {"Wi-Fi", "wifi"}
    assert found(Match("2024-01", "and"), "2024-01-31", "2024", positions=False) == ["2024-01-31"]


def test_counting_sees_the_matches_of_a_plain_query():
    searcher = Searcher(index_of(*SPELLINGS, "the end"))
    assert searcher.count("the wi-fi") == len(searcher.search("the wi-fi")) == len(SPELLINGS)


@pytest.mark.parametrize("typed", ["JavaScript", "javascript", "java-script"])
@pytest.mark.parametrize("written", ["JavaScript", "javascript", "java_script"])
def test_a_phrase_crosses_a_compound_however_either_side_spells_it(typed, written):
    text = f"senior {written} developer in {written} land"
    for phrase in (f"senior {typed} developer", f"{typed} developer in {typed}", f"senior {typed}"):
        assert found(Phrase(phrase), text) == [text]
    assert found(Phrase(f"senior {typed} in"), text) == []
    assert found(Phrase(f"senior {typed} in", slop=1), text) == [text]
    assert highlighted(Phrase(f"{typed} developer"), text)[-1] == "developer"


def test_a_phrase_does_not_skip_a_part():
    assert found(Phrase("red kettle"), "red-hot kettle") == found(Phrase("a hot"), "a red-hot") == []


def test_a_long_phrase_of_compounds_finds_itself():
    text = "use fs.mkdirSync or JavaScript not javascript with e-mail and Wi-Fi on C++ in os.path.join"
    assert found(Phrase(text), text) == found(Phrase(text.lower()), text) == [text]


def test_stop_words_rank_but_do_not_match():
    pages = ["Can I change my email?", "Refund times", "Refund policy", "Opening hours"]
    assert (
        found("How do I get a refund?", *pages)
        == found(parse("How do I get a refund?"), *pages)
        == pages[1:3]
    )
    assert found(Match("the refund policy", "and"), *pages) == ["Refund policy"]
    assert found(parse('can I "refund times"'), *pages) == ["Refund times"]
    assert (
        found("can I", *pages) == found(parse("+my"), *pages) == found(parse("text:my"), *pages) == pages[:1]
    )
    assert found(parse("email refund -my"), *pages) == pages[1:3]


def test_stop_words_count_in_an_and_that_filters_or_deletes():
    vitamins = ["vitamin A", "vitamin C"]
    assert deleted(Match("vitamin A", "and"), *vitamins) == ["vitamin A"]
    assert found(Bool(filter=Match("vitamin A", "and")), *vitamins) == ["vitamin A"]
    assert found(Bool(must_not=Match("vitamin A", "and")), *vitamins) == ["vitamin C"]
    assert deleted("a kettle", *vitamins) == []


def test_capitals_make_no_difference_to_a_stop_word():
    assert found("IT jobs", "IT", "jobs") == ["jobs"]


def test_stop_words_can_be_replaced():
    own = Analyzer(stop_words=["Kettle", "e-mail"])
    assert found("the kettle e-mail", "the", "kettle", "e-mail", analyzer=own) == ["the"]
    assert found("the kettle", "the", "kettle", analyzer=Analyzer(stop_words=[])) == ["the", "kettle"]


def test_fields_that_split_a_word_differently_count_it_once():
    directory = MemoryDirectory()
    with IndexWriter(directory, {"text": Text(), "code": Text("plain")}) as writer:
        writer.add({"id": "both", "text": "red", "code": "INV-204"})
        writer.add({"id": "half", "text": "red", "code": "INV-7"})
        writer.add({"id": "one", "text": "inv204"})
    for query in Match("red INV-204", "and"), Match("red INV-204 blue", minimum_should_match=2):
        assert Searcher(directory).search(query).ids == ["both"]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        (Phrase("cup of tea"), "A bag of rice, a cup of tea", ["cup", "of", "tea"]),
        (Phrase("red kettle", slop=1), "red sky, and far off a red old kettle", ["red", "kettle"]),
        (Phrase("wifi router"), "a Wi-Fi router, not a Wi-Fi box", ["Wi-Fi", "router"]),
        ("the kettle", "the kettle", ["kettle"]),
        ("mkdir", "fs.mkdirSync()", ["mkdir"]),
        ("mkdirSync", "fs.mkdirSync()", ["mkdirSync"]),
        ("wi-fi", "é Wi-Fi or wifi", ["Wi-Fi", "wifi"]),
        ("ventilation", "no venti\xad\nlation", ["venti\xad\nlation"]),
        ("绿茶", "我喜欢喝绿茶吗", ["绿茶"]),
    ],
)
def test_highlights(query, text, marked):
    assert highlighted(query, text) == marked


def test_a_bare_word_highlights_the_accented_one():
    assert highlighted("securite", "la sécurité", analyzer="french") == ["sécurité"]


@pytest.mark.parametrize("quoted", ["“red kettle”", "„red kettle“", "text:“red kettle”", '“red kettle"'])
def test_curly_quotes_make_a_phrase(quoted):
    assert found(parse(quoted), "red kettle", "kettle is red") == ["red kettle"]


def test_a_lone_curly_quote_is_text():
    assert found(parse("27” “monitor"), "27 inches", "monitor") == ["monitor", "27 inches"]


def test_the_aids_go_by_a_compounds_parts():
    searcher = Searcher(index_of("name of the user", "user name of the", "logger", "getLogger name"))
    assert searcher.search("user name", rescore=Proximity()).ids[0] == "user name of the"
    assert searcher.search("userName", rescore=Proximity()).scores[0] > searcher.search("userName").scores[0]
    assert "logger" in searcher.search("userName", feedback=RM3()).ids


def test_a_page_of_chinese_and_a_long_line_of_code_are_queries():
    page = "".join(chr(0x4E00 + i * 7 % 3000) for i in range(5000))
    code = ";".join(f"a{i}.getItem_{i}(b-c)" for i in range(2000))
    directory = MemoryDirectory()
    with IndexWriter(directory) as writer:
        writer.add_many([{"id": "page", "text": page}, {"id": "code", "text": code}])
    for id, text in (("page", page), ("code", code)):
        assert (
            Searcher(directory).search(text).ids == Searcher(directory).search(Match(text, "and")).ids == [id]
        )


@pytest.mark.parametrize(
    "text", ["the kettles", "of the", "绿茶叶", "the 绿茶 kettle 茶叶，叶", "น้ำดี 绿", "ｶﾞｽ ガス"]
)
@pytest.mark.parametrize("operator", ["or", "and"])
def test_the_quick_analysis_of_plain_words_changes_no_score(text, operator):
    texts = ["the 绿茶 kettle 茶叶", "绿茶叶 of the kettles", "น้ำดี 绿 ガス", "叶 茶", "the"]
    # A list of tokens never takes the quick way.
    quick, slow = (Searcher(index_of(*texts)).search(Match(typed, operator)) for typed in (text, [text]))
    assert (quick.ids, quick.scores.tolist()) == (slow.ids, slow.scores.tolist()) and quick.ids
