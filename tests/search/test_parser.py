"""Lucene's syntax becomes query objects, and every mistake an error with a column."""

import itertools
import random
import re
from pathlib import Path

import pytest
from small_indexes import searcher_of

from tinysearch import (
    Bool,
    Filter,
    Fuzzy,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    Query,
    Range,
    Wildcard,
    limits,
    parse,
)
from tinysearch.errors import QueryError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Match("")),
        (" the  red\nkettle ", Match("the red kettle")),
        ("what's a kettle? a - b --all C++ and or", Match("what's a kettle? a - b --all C++ and or")),
        ("ANDROID NOTE ORE", Match("ANDROID NOTE ORE")),
        ("title:kettle", Match("kettle", fields="title")),
        ("title: kettle red", Bool(should=["red", Match("kettle", fields="title")])),
        ("year:-5", Match("-5", fields="year")),
        ("state:OR", Match("OR", fields="state")),
        ("at:2020-01-01T10:30", Match("2020-01-01T10:30", fields="at")),
        (r"my\ field:a\:b\*", Match("a:b*", fields="my field")),
        ("tag:(a b)", Bool(should=[Match("a", fields="tag"), Match("b", fields="tag")])),
        ("tag:(a AND id:b)", Bool(must=[Match("a", fields="tag"), Match("b", fields="id")])),
        ('title:"red \\"hot\\""~3^2', Phrase('red "hot"', 3, fields="title", boost=2)),
        ("kettle~ pot^.5~1", Bool(should=[Fuzzy("kettle"), Fuzzy("pot", 1, boost=0.5)])),
        ("title:ket*^3", Prefix("ket", fields="title", boost=3)),
        ("ke*le", Wildcard("ke*le")),
        ("title:*kocher^2", Wildcard("*kocher", fields="title", boost=2)),
        (r"?e\*t*", Wildcard(r"?e\*t*")),
        ("te?t?", Wildcard("te?t")),
        ("te?*", Wildcard("te?*")),
        ("why??", Match("why??")),
        ("*", MatchAll()),
        ("*:*", MatchAll()),
        ("year:*", Filter("year", Range())),
        ("year:[2020 TO 2024}", Filter("year", Range(ge="2020", lt="2024"))),
        ('tag:{"a b" TO *]', Filter("tag", Range(gt="a b"))),
        ("price:>=-1.5", Filter("price", Range(ge="-1.5"))),
        ("at:<2020-01-01", Filter("at", Range(lt="2020-01-01"))),
        ("the +red -blue kettle", Bool(should="the kettle", must="red", must_not="blue")),
        ("kettle AND NOT red", Bool(must="kettle", must_not="red")),
        ("kettle && !red", Bool(must="kettle", must_not="red")),
        ("kettle NOT red", Bool(should="kettle", must_not="red")),
        ("NOT red", Bool(must_not="red")),
        ("a || b AND c", Bool(should=["a", Bool(must=["b", "c"])])),
        ("a OR b -c", Bool(should=["a", "b"], must_not="c")),
        ("a OR NOT b", Bool(should=["a", Bool(must_not="b")])),
        ("(a b)^2 AND(c^2)^3", Bool(must=[Match("a b", boost=2), Match("c", boost=6)])),
        ("-INV-204 +绿茶", Bool(must=Match("绿茶", "and"), must_not=Match("INV-204", "and"))),
        ("+(INV-204 INV-205)", Match("INV-204 INV-205")),
    ],
)
def test_syntax(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ("kettle (red", 8, "never closed"),
        ("kettle) red", 7, "closes nothing"),
        ('a "red kettle', 3, "never closed"),
        ("a ()", 4, "expected a word"),
        ("a AND", 6, "expected a word"),
        ("a OR ", 6, "expected a word"),
        ("title:", 7, "expected a word"),
        ("AND a", 1, "must come before"),
        ("a AND OR b", 7, "must come before"),
        ("a\\", 2, "expected a word"),
        ("a^", 2, "takes a number"),
        ("a^-1", 2, "takes a number"),
        ("a^" + "9" * 5000, 2, "boost must be"),
        ("a~3", 2, "edits must be"),
        ("a~0.8", 2, "edits must be"),
        ('"a b"~9999', 6, "slop must be"),
        ("(a b)~1", 6, "only a word"),
        ("[1 TO 2]", 1, "needs a field"),
        ("n:[1 2]", 6, "expected TO"),
        ("n:[1 TO 2", 3, "never closed"),
        ("(" * 100_000, limits.QUERY_NESTING + 1, "nest more than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistake_is_pointed_at(text, column, problem):
    with pytest.raises(QueryError, match=f"column {column}, .*{problem}"):
        parse(text)


def test_nesting_is_allowed_up_to_the_limit():
    depth = limits.QUERY_NESTING
    assert parse("a AND (" * depth + "b" + ")" * depth).depth == depth
    with pytest.raises(QueryError, match=r"column \d+, .*nests more than"):
        parse("a OR b AND (" * depth + "c" + ")" * depth)


def test_only_strings_are_parsed():
    with pytest.raises(QueryError, match="takes a string"):
        parse(None)


def test_long_queries_parse():
    assert parse("tea " * 20_000) == Match(" ".join(["tea"] * 20_000))
    assert parse("-" * 200_000) == Match("-" * 200_000)


def test_any_text_gives_a_query_or_a_one_line_error_with_a_column():
    rng = random.Random(3)
    pieces = [*'ab1.  ()[]{}"^~:*?+-!\\<=\n\0茶\ud800', " AND ", " OR ", "NOT ", " TO ", "&&", "f:", "f:["]
    parsed = 0
    for _ in range(20_000):
        text = "".join(rng.choices(pieces, k=rng.randrange(9)))
        try:
            parsed += isinstance(parse(text), Query)
        except QueryError as error:
            column = re.fullmatch(r"Query syntax, column (\d+), .*\.", str(error))
            assert 1 <= int(column[1]) <= len(text) + 1
    assert 2000 < parsed < 18_000


def matches(query, words):
    if isinstance(query, Match):
        return query.text in words
    return (
        all(matches(clause, words) for clause in query.must)
        and not any(matches(clause, words) for clause in query.must_not)
        and (not query.should or bool(query.must) or any(matches(clause, words) for clause in query.should))
    )


def test_operators_mean_what_they_do_in_logic():
    rng = random.Random(4)

    def expression(depth):
        operands = [
            rng.choice(["", "NOT "]) + (f"({expression(depth - 1)})" if rng.random() < depth / 4 else letter)
            for letter in rng.choices("abc", k=rng.randint(1, 4))
        ]
        return operands[0] + "".join(rng.choice([" AND ", " OR "]) + operand for operand in operands[1:])

    for _ in range(300):
        text = expression(2)
        query = parse(text)
        for values in itertools.product([False, True], repeat=3):
            truth = dict(zip("abc", values, strict=True))
            assert matches(query, {word for word in truth if truth[word]}) == eval(text.lower(), {}, truth), (
                text
            )


def test_generated_queries_find_what_lucenes_classic_parser_finds(tmp_path):
    def words(bits):
        return " ".join(word for bit, word in enumerate(["pear", "plum", "fig", "lime"]) if bits >> bit & 1)

    def answer(query):
        try:
            return f"{sum(1 << int(id) for id in searcher.search(parse(query), 16, fields='text').ids):04x}"
        except QueryError:
            return "error"

    searcher = searcher_of(
        tmp_path, [{"text": words(n), "title": words(~n)} for n in range(16)], analyzer="plain"
    )
    lines = Path(__file__).with_name("lucene_answers.tsv").read_text().splitlines()
    expected = dict(line.split("\t") for line in lines if not line.startswith("#"))
    assert len(expected) > 400
    assert {query: answer(query) for query in expected} == expected
