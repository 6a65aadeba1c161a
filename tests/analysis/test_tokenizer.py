"""The tokenizer follows UAX #29, and its ASCII path agrees with the general one."""

import itertools
import random
import re
from pathlib import Path

import pytest
from scanning import call_lower_ascii, scanned, segments

from tinysearch.analysis import get_analyzer
from tinysearch.analysis.tokens import SHORT_TEXT
from tinysearch.native import pointer
from tools import wordbreak_table

DATABASE = Path("/usr/share/unicode")
needs_database = pytest.mark.skipif(not DATABASE.exists(), reason="Debian's unicode-data is not installed")


def tokens(text):
    return get_analyzer("plain").find(text).spellings


def by_general_rules(text):
    return [(start, end) for start, end, is_token in segments(text) if is_token]


@needs_database
def test_boundaries_are_those_of_unicodes_word_break_test():
    lines = (DATABASE / "auxiliary" / "WordBreakTest.txt").read_text(encoding="utf-8").splitlines()
    cases = [case for line in lines if (case := line.partition("#")[0].strip())]
    assert len(cases) > 1800
    for case in cases:
        pieces = [
            "".join(chr(int(code, 16)) for code in re.findall(r"\w+", p)) for p in case.split("÷")[1:-1]
        ]
        # The two deliberate differences: a middle dot stands in for the colon, and Katakana stands alone.
        pieces = [piece.replace(":", "·") for piece in pieces]
        pieces = [part for p in pieces for part in re.findall("〱[\u0308\u2060\xad\u0300\u200d]*|[^〱]+", p)]
        expected = list(itertools.accumulate(len(piece.encode()) for piece in pieces))
        assert [end for _, end, _ in segments("".join(pieces).encode())] == expected, case


@needs_database
def test_shipped_table_is_what_the_tool_generates():
    if "15.0.0" not in (DATABASE / "DerivedAge.txt").read_text(encoding="utf-8")[:100]:
        pytest.skip("the table comes from Unicode 15.0")
    from tinysearch.analysis.table import BLOCK_BITS, BLOCK_NUMBERS, BLOCKS

    shipped = BLOCKS.reshape(-1, 1 << BLOCK_BITS)[BLOCK_NUMBERS].ravel()
    assert (shipped == wordbreak_table.properties(DATABASE)).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what's a kettle?", "what's a kettle"),
        ("INV-204, 3.14; 1,000 U.S.A. e.g.", "INV 204 3.14 1,000 U.S.A e.g"),
        ("error:kettle 12:30 a：b", "error kettle 12 30 a b"),
        ("snake_case __init__ ___ 'quoted'", "snake_case __init__ quoted"),
        ("?! \t\r\n ... © ™ →", ""),
        ("a\0b \0\u200d🙂", "a b 🙂"),
        ("安装numpy之后", "安 装 numpy 之 后"),
        ("コーヒーが人々", "コ ー ヒ ー が 人 々"),
        ("한국어 ｶﾞｽ", "한 국 어 ｶﾞ ｽ"),
        ("น้ำดี ๑๒", "น้ ำ ดี ๑๒"),
        ('किताब צה"ל', 'किताब צה"ל'),
        ("hi🙂🙂 👩\u200d🚀 🇫🇷🇩🇪", "hi 🙂 🙂 👩\u200d🚀 🇫🇷 🇩🇪"),
        ("10\u202fkm zero\u200bwidth", "10 km zero width"),
        ("a\ud800b", "a b"),
    ],
)
def test_tokens_of_everyday_text(text, expected):
    assert tokens(text) == expected.split()


def test_ascii_path_agrees_on_every_short_string_of_classes():
    strings = ("".join(s) for s in itertools.product(["a", "1", "_", ".", ",", " ", "é", "\u0301"], repeat=5))
    text = "-".join(strings).encode()
    assert scanned(text) == by_general_rules(text)


def test_ascii_path_agrees_on_every_ascii_character_in_every_setting():
    settings = itertools.product(["a", "Z", "1", "_", " ", "א"], map(chr, range(128)), "aZ1_ א")
    text = " ".join(map("".join, settings)).encode()
    assert scanned(text) == by_general_rules(text)


def test_the_same_path_agrees_on_every_cyrillic_character():
    text = " ".join(f"ж{letter}.1 {letter}'a" for letter in map(chr, range(0x3F0, 0x530))).encode()
    assert scanned(text) == by_general_rules(text)


def test_ascii_path_agrees_on_random_text_whatever_follows_it_in_memory():
    rng = random.Random(1)
    alphabet = [*"aZ19_.',;:\" \n\r\0-", "word", "x" * 70, "_" * 62, *"ЖяѿҀ҂é’·א茶🙂🇫\u0301\u200d\xad"]
    for _ in range(3000):
        weights = [rng.random() ** 6 for _ in alphabet]
        text = "".join(rng.choices(alphabet, weights, k=rng.randrange(200))).encode()
        after = bytes(rng.choices(b"a1_.\x80\xcc\xd0\xff ", k=64))
        assert scanned(text, after) == by_general_rules(text), text


def test_densest_text_stays_within_the_room_for_spans():
    assert len(scanned(b"a " * 5000)) == 5000


@pytest.mark.parametrize("size", [SHORT_TEXT, SHORT_TEXT + 4])
def test_offsets_count_characters(size):
    text = "a茶" * (size // 4)
    tokens = get_analyzer("plain").tokens(text)
    assert [(token.spelling, token.start, token.end) for token in tokens] == [
        (c, i, i + 1) for i, c in enumerate(text)
    ]


def test_verbatim_tokens_are_the_runs_between_nuls():
    assert scanned(b"\0New York\0\0?!\0x", b"y" * 64, verbatim=True) == [(1, 9), (11, 13), (14, 15)]


def test_lowering_changes_only_capitals_within_the_size():
    text = bytearray(range(256)) + b"ABC"
    call_lower_ascii(pointer(text), 257)
    assert text == bytes(range(256)).lower() + b"aBC"
