"""Analyzers give documents and queries the same terms, and fold what a reader would."""

import hashlib
import itertools
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from scanning import indexed_terms

from tinysearch import limits
from tinysearch.analysis import ANALYZERS, get_analyzer, has_joined_script
from tinysearch.analysis.languages import ENDINGS, NATIVE_LETTERS
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.errors import DocumentError, SchemaError

plain, english, pretokenized = map(get_analyzer, ["plain", "english", "pretokenized"])
SNOWBALL = sorted(set(ANALYZERS) - {"plain", "pretokenized"})
PIECES = [*"aAs19_.',: \n\0éİßΣﬁ茶한ก🙂’\u0301\u200d\xad\u0640\ud800", " ", " the ", "Running", "ies", "IT"]


def random_texts(count, pieces=PIECES):
    rng = random.Random(2)
    return ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("name", ["plain", *SNOWBALL])
def test_documents_and_queries_get_the_same_non_empty_terms(name):
    analyzer = get_analyzer(name)
    texts = random_texts(100) + random_texts(30, ["a", "The", "Dogs", "42", " ", " "])
    for text in texts:
        terms = analyzer.terms(text)
        assert all(terms)
        assert terms == indexed_terms(analyzer, text) == [span.term for span in analyzer.spans(text)]
        assert terms == [word.term for word in analyzer.words(text)]
        assert analyzer.query_terms(text) == [word.term for word in analyzer.words(text) if not word.stop]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("café", "CAFE\u0301"),
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("İstanbul", "istanbul"),
        ("ﬁne ＡＢＣ１", "fine abc1"),
        ("don’t", "don't"),
        ("ket\xadtle ket\u2060tle", "kettle kettle"),
        ("ｶﾞｽ", "ガス"),
        ("⼈", "人"),
        (unicodedata.normalize("NFD", "한국어 が"), "한국어 が"),
        ("كتـاب", "كتاب"),
        ("👍🏽 ❤\ufe0f", "👍 ❤"),
    ],
)
def test_spellings_that_read_alike_have_the_same_terms(one, other):
    assert plain.terms(one) == plain.terms(other) != []


@pytest.mark.parametrize("name", ["plain", "english", "hindi"])
def test_indic_vowel_signs_stay(name):
    assert get_analyzer(name).terms("किताब") != get_analyzer(name).terms("कातिब")


def test_plain_keeps_accents_and_endings():
    assert plain.terms("Cafés Running") == ["cafés", "running"]


@pytest.mark.parametrize("name", ["english", "french", "german", "spanish", "portuguese", "dutch", "swedish"])
def test_cafe_finds_café(name):
    assert get_analyzer(name).terms("cafe") == get_analyzer(name).terms("café")


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("english", "résumé resumes resume's"),
        ("english", "encyclopædia encyclopaedias"),
        ("french", "aimée aimer aimèrent l’aimé"),
        ("spanish", "comió comer comían"),
        ("portuguese", "informação informações"),
        ("german", "Häuser Haus"),
        ("catalan", "l’home homes"),
        ("polish", "książką książka ksiazka"),
        ("russian", "Книги книгами"),
    ],
)
def test_forms_of_a_word_share_a_stem(name, forms):
    assert len(set(get_analyzer(name).terms(forms))) == 1


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("what's a kettle?", "kettle"),
        ("The Kettle", "kettle"),
        ("THE KETTLE", "kettle"),
        ("to be or not to be", "to be or not to be"),
        ("vitamin d", "vitamin d"),
        ("vitamin A", "vitamin a"),
        ("IT jobs in the US", "it jobs us"),
        ("thé vert", "the vert"),
        ("", ""),
    ],
)
def test_queries_drop_stop_words_only_beside_other_words(query, kept):
    assert english.query_terms(query) == english.terms(kept)


def test_word_lists_are_spelt_as_tokens_are():
    assert {*STOP_WORDS, *ENDINGS, *NATIVE_LETTERS} <= set(SNOWBALL)
    for words in STOP_WORDS.values():
        assert plain.terms(words) == words.split()
    assert {word for word in STOP_WORDS["english"].split() if len(word) == 1} == {"a", "i"}


def test_only_adjacent_characters_of_unspaced_scripts_are_joined():
    assert [word.joined for word in plain.words("绿茶 茶a茶，น้ำ")] == [False, True] + [False] * 4 + [True]
    assert all(map(has_joined_script, ["绿茶", "น้ำ", "한국", "コー"]))
    assert not any(map(has_joined_script, ["tea", "thé", "чай", "don’t 🙂"]))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (
            "english",
            "running happiness studies generalizations hopefully dying connected possibility kettles",
        ),
        ("french", "nationales aimerait continuellement"),
        ("german", "bedeutungen häusern"),
        ("spanish", "informaciones comiendo"),
        ("russian", "книгами"),
    ],
)
def test_every_prefix_of_a_word_reaches_its_stem(name, words):
    analyzer = get_analyzer(name)
    for word in analyzer.words(words):
        for length in range(2, len(word.folded) + 1):
            prefix = word.folded[:length]
            assert word.term.startswith(prefix) or word.term in analyzer.completions(prefix), prefix


def test_completions_leave_out_what_the_prefix_finds_itself():
    assert english.completions("ket") == plain.completions("runnin") == []


@pytest.mark.parametrize("analyzer", [plain, english, get_analyzer("french")], ids=lambda a: a.name)
def test_filter_of_heads_passes_every_token_with_the_term(analyzer):
    roots = ["d", "sk", "stud", "hop", "possi", "general", "NEWS", "ug", "l'a", "abcdefg", "bio"]
    endings = ["", "\u0301", "e\u0301", "\xading", *ENDINGS["english"].split()]
    words = ["".join(parts) for parts in itertools.product(roots, endings)] + random_texts(300)
    for word in words:
        for term, start, end in analyzer.spans(word):
            assert word[start:end] in analyzer.locate(word, analyzer.heads([term]))[0]


def test_filter_of_heads_drops_other_words():
    assert english.locate("Kettles and pots", english.heads(["kettl"]))[0] == ["Kettles"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        pytest.param("a" + "\u0301\u0323" * 500_000, 1, id="marks"),
        pytest.param("a." + "\u0301" * 1_000_000 + "!", 1, id="marks on punctuation"),
        pytest.param("a" + "\u0301\xad\u0323" * 300_000, 1, id="marks and hyphens"),
        pytest.param(".," * 1_000_000, 0, id="punctuation"),
        pytest.param("_" * 2_000_000, 0, id="underscores"),
        pytest.param("ae" * 500_000 + "ä", 1, id="letters that the stemmer rewrites"),
    ],
)
def test_huge_runs_are_analysed(text, count):
    german = get_analyzer("german")
    assert len(german.terms(text)) == count
    assert german.terms(text) == indexed_terms(german, text)


def test_every_python_gives_every_character_the_same_terms():
    """A new digest means that old indexes no longer match: raise RULES_VERSION with it."""
    codes = itertools.chain(range(0x20100), range(0x2F800, 0x2FB00), range(0xE0000, 0xE0200))
    text = " ".join(f"{character} a{character}\u0301" for character in map(chr, codes))
    digest = hashlib.sha256(" ".join(plain.terms(text)).encode()).hexdigest()[:16]
    assert (plain.version, digest) == ("1", "670f09998a44b817")


def test_threads_share_an_analyzer():
    texts = random_texts(2000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(english.spans, texts)) == list(map(english.spans, texts))


def test_version_names_the_stemmer():
    assert english.version == "1/snowball-3.1"


@pytest.mark.parametrize("name", ["klingon", "en", None, []])
def test_unknown_analyzer_lists_the_choices(name):
    with pytest.raises(SchemaError, match="plain, pretokenized, arabic"):
        get_analyzer(name)


def test_pretokenized_takes_tokens_as_they_are():
    tokens = ["New York", "", "##ing", "The", "?!"]
    assert indexed_terms(pretokenized, tokens) == ["New York", "##ing", "The", "?!"]
    assert pretokenized.query_terms(tuple(tokens)) == ["New York", "##ing", "The", "?!"]
    assert indexed_terms(pretokenized, " C++\tC# ") == pretokenized.terms(" C++\tC# ") == ["C++", "C#"]
    assert pretokenized.spans(" C++\tC#") == [("C++", 1, 4), ("C#", 5, 7)]


@pytest.mark.parametrize("token", ["a\0b", "\ud800", "x" * (limits.TOKEN_BYTES + 1)], ids=len)
def test_pretokenized_refuses_a_token_it_cannot_store_but_not_as_a_query(token):
    with pytest.raises(DocumentError, match="A token"):
        pretokenized.encode(["fine", token])
    assert b"\0" not in pretokenized.terms((token,))[0].encode()
