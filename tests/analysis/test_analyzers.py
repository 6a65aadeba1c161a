"""Analyzers give documents and queries the same terms, and fold what a reader would."""

import hashlib
import itertools
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from scanning import indexed_terms

from tinysearch import limits
from tinysearch.analysis import ANALYZERS, get_analyzer
from tinysearch.analysis.languages import ELISIONS, NATIVE_LETTERS
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.errors import DocumentError, SchemaError

plain, english, pretokenized = map(get_analyzer, ["plain", "english", "pretokenized"])
SNOWBALL = sorted(set(ANALYZERS) - {"plain", "pretokenized"})
PIECES = [
    *"aAs19_.-/+',: \n\0éİßΣﬁ茶한ก🙂’\u0301\u200d\xad\u0640\ud800",
    " ",
    " the ",
    "Running",
    "ies",
    "IT",
]


def random_texts(count, pieces=PIECES):
    rng = random.Random(2)
    return ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize("name", ["plain", *SNOWBALL])
def test_documents_and_queries_get_the_same_non_empty_terms(name, rules):
    analyzer = get_analyzer(name, rules)
    texts = (
        random_texts(100)
        + random_texts(30, ["a", "The", "Dogs", "42", " ", " "])
        + random_texts(20, "茶绿한국，")
    )
    for text in texts:
        terms = analyzer.terms(text)
        assert all(terms)
        assert terms == indexed_terms(analyzer, text) == [token.forms.term for token in analyzer.tokens(text)]
        assert analyzer.plain_terms(text) in ([], terms)
        words, stops, characters, pairs, *_ = *analyzer.plain_words(text), [], [], [], []
        if matching := words + characters + pairs:
            assert sorted(matching) == sorted(analyzer.query_terms(text))
            assert sorted(matching + stops) == sorted(terms if rules > 1 else matching)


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


@pytest.mark.parametrize(
    ("one", "other"), [("she'll", "shell"), ("3,14", "314"), ("мой", "мои"), ("が", "か")]
)
def test_marks_that_make_another_word_stay(one, other):
    assert english.terms(one) != english.terms(other)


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
        ("russian", "Книги книгами кни́ги"),
        ("english", "O'Neill oneill o’neill's"),
        ("english", "3,400 3400"),
        ("english", "ёлка елка"),
        ("english", "שָׁלוֹם שלום"),
        ("english", "كَتَبَ كتب"),
        ("english", "أحمد احمد"),
        ("english", "καλημέρα ΚΑΛΗΜΕΡΑ"),
        ("italian", "dell'arte arte"),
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
        ("IT jobs in the US", "jobs us"),
        ("thé vert", "the vert"),
        ("", ""),
    ],
)
def test_queries_drop_stop_words_only_beside_other_words(query, kept):
    assert english.query_terms(query) == english.terms(kept)


def test_word_lists_are_spelt_as_tokens_are():
    assert {*STOP_WORDS, *ELISIONS, *NATIVE_LETTERS} <= set(SNOWBALL)
    for words in STOP_WORDS.values():
        assert plain.find(words).spellings == words.split()
    assert {word for word in STOP_WORDS["english"].split() if len(word) == 1} == {"a", "i"}


@pytest.mark.parametrize("analyzer", [plain, english, get_analyzer("french")], ids=lambda a: a.name)
def test_filter_of_heads_passes_every_token_with_the_term(analyzer):
    roots = ["d", "sk", "stud", "hop", "possi", "general", "NEWS", "ug", "l'a", "abcdefg", "bio"]
    endings = [
        "",
        "\u0301",
        "e\u0301",
        "\xading",
        *["s", "'s", "y", "ies", "ying", "ed", "ing", "bility", "ization", "ogy", "ly", "-s", "_s", "S"],
    ]
    words = ["".join(parts) for parts in itertools.product(roots, endings)] + random_texts(300)
    for word in words:
        for token in analyzer.tokens(word):
            assert token in analyzer.tokens(word, analyzer.heads([token.forms.term]))


def test_filter_of_heads_drops_other_words():
    assert english.find("Kettles and pots", english.heads(["kettl"]))[0] == ["Kettles"]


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
    """A new digest means that old indexes no longer match: raise RULES with it."""
    codes = itertools.chain(range(0x20100), range(0x2F800, 0x2FB00), range(0xE0000, 0xE0200))
    text = " ".join(f"{character} a{character}\u0301" for character in map(chr, codes))
    digest = hashlib.sha256(" ".join(plain.terms(text)).encode()).hexdigest()[:16]
    assert digest == "670f09998a44b817"


def test_threads_share_an_analyzer():
    texts = random_texts(2000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(english.tokens, texts)) == list(map(english.tokens, texts))


def test_version_names_the_stemmer():
    assert english.version == "snowball-3.1"


@pytest.mark.parametrize("name", ["klingon", "en", None, []])
def test_unknown_analyzer_lists_the_choices(name):
    with pytest.raises(SchemaError, match="plain, pretokenized, arabic"):
        get_analyzer(name)


def test_pretokenized_takes_tokens_as_they_are():
    tokens = ["New York", "", "##ing", "The", "?!"]
    assert indexed_terms(pretokenized, tokens) == ["New York", "##ing", "The", "?!"]
    assert pretokenized.query_terms(tuple(tokens)) == ["New York", "##ing", "The", "?!"]
    assert indexed_terms(pretokenized, " C++\tC# ") == pretokenized.terms(" C++\tC# ") == ["C++", "C#"]
    assert [(token.start, token.end) for token in pretokenized.tokens(" C++\tC#")] == [(1, 4), (5, 7)]


@pytest.mark.parametrize("token", ["a\0b", "\ud800", "x" * (limits.TOKEN_BYTES + 1)], ids=len)
def test_pretokenized_refuses_a_token_it_cannot_store_but_not_as_a_query(token):
    with pytest.raises(DocumentError, match="A token"):
        pretokenized.encode(["fine", token])
    assert b"\0" not in pretokenized.terms((token,))[0].encode()
