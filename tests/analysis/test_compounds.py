"""Compound words give their parts and those joined, and other scripts their pairs."""

import base64
import random
import re
import statistics

import pytest

from tinysearch import Analyzer
from tinysearch.analysis import get_analyzer

splitting = get_analyzer(Analyzer("plain", split=True))
english = get_analyzer("english")


def shown(text, analyzer=splitting):
    """Each word's tokens, with the span of any that is stacked."""
    return " | ".join(
        " ".join(token.forms.term + f":{token.span}" * (token.span > 0) for token in word.tokens)
        for word in analyzer.words(text)
    )


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("fs.mkdirSync(path)", "fs mkdir sync mkdirsync:2 fsmkdirsync:3 | path"),
        ("max_open_files", "max open files maxopenfiles:3"),
        ("__init__.py _kettle_", "init py initpy:2 | kettle"),
        ("bob@example.com", "bob example com bobexamplecom:3"),
        ("Java/TypeScript", "java type script typescript:2 javatypescript:3"),
        ("XMLParser URLs HTTP", "xml parser xmlparser:2 | urls | http"),
        ("Wi\u2011Fi 16GB", "wi fi wifi:2 | 16 gb 16gb:2"),
        ("ПриветМир café-Crème", "привет мир приветмир:2 | café crème cafécrème:2"),
        ("3.14 v1.2.3 O'Neill", "3.14 | v 1.2.3 v1.2.3:2 | o'neill"),
        ("2024-01-31 1;2", "2024 01 31 | 1 2"),
        ("scan_2024_01.pdf", "scan 2024 scan2024:2 01 pdf 01pdf:2"),
        ("C++ C# C/C++", "c c++:1 | c c#:1 | c c c++:1 cc++:2"),
        ("a++b page#top 1++", "a | b | page | top | 1"),
        ("venti\xad\nlation venti-\r\n  lation", "venti lation ventilation:2 | venti lation ventilation:2"),
        ("a - b a--b a. b a-\n\nb", "a | b | a | b | a | b | a | b"),
        ("a-茶 🙂-a", "a | 茶 | 🙂 | a"),
        ("some.long.dotted.name.of.things", "some long dotted name of things"),
        (
            "Donaudampf-Schifffahrtsgesellschaft",
            "donaudampf schifffahrtsgesellschaft donaudampfschifffahrtsgesellschaft:2",
        ),
    ],
)
def test_tokens_of_compounds(text, tokens):
    assert shown(text) == tokens


def test_splitting_can_be_turned_off():
    unsplit = get_analyzer(Analyzer("english", split=False))
    assert unsplit.terms("fs.mkdirSync Wi-Fi _kettles_ 绿茶") == [
        "fs.mkdirsync",
        "wi",
        "fi",
        "kettl",
        "绿",
        "茶",
        "绿茶",
    ]


def naive_tokens(word):
    """The rules of docs/analysis.md, for a short compound of ASCII with no periods."""
    tokens, joined = [], []
    for run in [*re.findall("[A-Za-z0-9]+", word), None]:
        if run is None or (joined and joined[-1][-1][-1].isdigit() and run[0].isdigit()):
            parts = [part for own in joined for part in own]
            tokens += [f"{''.join(parts)}:{len(parts)}"] * (len(joined) > 1)
            joined = []
        if run:
            parts = re.findall("[0-9]+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", run)
            tokens += parts + [f"{run}:{len(parts)}"] * (len(parts) > 1)
            joined.append(parts)
    return " ".join(tokens).lower()


def test_random_compounds_split_as_the_rules_say_wherever_a_batch_ends():
    rng = random.Random(0)
    runs = ["".join(rng.choices("xsXY7", k=rng.randint(1, 5))) for _ in range(3000)]
    words = [
        "".join(rng.choice("_-/@") + run for run in rng.sample(runs, rng.randint(1, 4)))[1:] for _ in runs
    ]
    assert shown(" ".join(words)).split(" | ") == list(map(naive_tokens, words))


def test_a_cyrillic_word_splits_at_each_capital_and_nowhere_else():
    for letter in map(chr, range(0x400, 0x480)):
        assert len(shown(f"Да{letter}да").split()) == (3 if letter.isupper() else 1), letter


def test_digests_and_base64_stay_in_few_terms():
    rng = random.Random(0)
    for size in (16, 20, 32) * 100:
        digest = rng.randbytes(size).hex()
        assert splitting.terms(digest) == splitting.terms(digest.upper()) == [digest]
    counts = [len(splitting.terms(base64.b64encode(rng.randbytes(57)).decode())) for _ in range(500)]
    assert statistics.median(counts) <= 6 and statistics.quantiles(counts, n=50)[-1] < 24


@pytest.mark.parametrize(
    "name", ["testThatItIsOkToAddAnItem", "convertUtf8ToUtf16", "KDL40V4100B", "readBigUInt64BE"]
)
def test_names_of_short_parts_are_not_taken_for_base64(name):
    assert len(splitting.words(name)[0].parts) >= 5


def test_only_neighbouring_characters_pair():
    assert shown("绿茶叶 茶a茶，한국", english) == "绿 | 茶 绿茶:1 | 叶 茶叶:1 | 茶 | a | 茶 | 한 | 국 한국:1"
    assert get_analyzer("plain").terms("绿茶") == ["绿", "茶"]


@pytest.mark.parametrize("piece", ["a_", "aB", "a1", "a-", "aB.c/", "a-\n", "C++/", "茶"])
def test_a_huge_compound_gives_tokens_of_no_more_than_a_few_times_its_size(piece):
    text = piece * 50_000
    assert 0 < sum(map(len, english.find(text).spellings)) <= 4 * len(text)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("kettle", ["kettle"]),
        ("Wi-Fi", ["wi fi", "wifi"]),
        ("fs.mkdirSync", ["fs mkdir sync", "fs mkdirsync", "fsmkdirsync"]),
        ("C/C++", ["c c++", "cc++"]),
        ("2024-01", ["2024 01"]),
    ],
)
def test_readings_of_a_whole_word(text, readings):
    [word] = splitting.words(text)
    assert list(map(" ".join, word.spelt_whole)) == readings
