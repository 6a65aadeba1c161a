"""`parse` with `lenient`, `operator` and `fields`."""

import pickle
import random

import pytest
from small_indexes import ranking, searcher_of

from tinysearch import Date, Keyword, Proximity, QueryError, Searcher, Text, parse

SCHEMA = {"brand": Keyword(), "added": Date(), "labels": Text(positions=False)}
PRODUCTS = [
    {"text": '27" monitor', "brand": "Acme", "year": 2021, "cost": 3},
    {"text": '24" monitor stand', "brand": "Bolt", "year": 2024, "cost": 9},
    {"text": "red kettle", "brand": "Acme", "year": 2019, "labels": "big sale"},
    {"text": "the red pot, year abc", "brand": "Cole", "added": "2021-03-01"},
    {"text": "blue kettle", "brand": "Bolt"},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lenient")


@pytest.fixture(scope="module")
def shop(folder):
    return searcher_of(folder / "shop", PRODUCTS[:2], PRODUCTS[2:], schema=SCHEMA)


def found(searcher, text, **options):
    return "".join(sorted(searcher.search(parse(text, **options)).ids))


@pytest.mark.parametrize(
    ("text", "any_word", "all_words"),
    [
        ('27" monitor', "01", "0"),
        ('24" stand 27" monitor', "01", ""),
        ('"red kettle', "234", "2"),
        ('"red kettle", stand', "12", ""),
        ("(red kettle", "234", "2"),
        ("red) kettle :-)", "234", "2"),
        ("kettle AND", "24", "24"),
        ("OR kettle () +€", "24", "24"),
        ("-€", "", ""),
        ("red^x", "23", ""),
        ("year:abc", "3", "3"),
        ("red -year:abc", "2", "2"),
        ("red: kettle", "234", "2"),
        ('labels:"sale big"', "2", ""),
        ("kettle brand:Acme", "2", "2"),
        ("kettle +brand:Acme", "2", "2"),
        ("& brand:Acme", "02", "02"),
        ("kettle -brand:Acme", "4", "4"),
        ("red brand:Acme OR brand:Bolt", "2", "2"),
        ("red brand:(Acme OR Bolt)", "2", "2"),
        ("pot OR brand:Bolt", "134", "134"),
        ("monitor year:>2020 year:<2022", "0", "0"),
        ("(" * 200 + "pot" + ")" * 200, "3", "3"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_words_and_columns_filter(shop, text, any_word, all_words):
    assert found(shop, text, lenient=True) == any_word
    assert found(shop, text, lenient=True, operator="and") == all_words


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("red kettle", "2"),
        ("red kettle OR pot", "23"),
        ("blue OR red kettle OR stand", "24"),
        ("(red kettle) OR stand", "12"),
        ("red ket*", "2"),
        ("red -pot", "2"),
        ('the "red kettle" &', "2"),
        ("text:(red kettle)", "2"),
    ],
)
def test_and_requires_clauses_that_stand_side_by_side(shop, text, ids, lenient):
    assert found(shop, text, operator="and", lenient=lenient) == ids


def test_an_and_that_filters_requires_its_stop_words(shop):
    assert shop.count(filter=parse("the re*", operator="and")) == 1
    assert shop.count(filter=parse("the of re*", operator="and")) == 0


def test_a_column_changes_no_score(shop):
    expected = shop.search("red kettle", filter={"brand": "Acme"})
    assert ranking(shop.search(parse("red brand:Acme kettle", lenient=True))) == ranking(expected)


def test_the_ranking_aids_see_its_words(shop):
    hits = shop.search(parse('red kettle"', lenient=True), rescore=Proximity())
    assert hits == shop.search("red kettle", rescore=Proximity()) != shop.search("red kettle")


def test_only_the_listed_fields_are_honoured(shop):
    assert found(shop, "monitor cost:<5", lenient=True) == "0"
    assert found(shop, "monitor cost:<5", lenient=True, fields=["brand"]) == "01"
    assert found(shop, "brand:(cost:<5) id:1", lenient=True, fields=["brand"]) == ""
    assert found(shop, "monitor brand:Bolt", lenient=True, fields="brand") == "1"
    with pytest.raises(QueryError, match=r"column 9.*'cost'.*'brand'"):
        parse("monitor cost:<5", fields=["brand"])


@pytest.mark.parametrize("options", [{"operator": "AND"}, {"fields": 3}, {"fields": [None]}])
def test_a_programs_own_mistake_still_raises(options):
    with pytest.raises(QueryError, match=next(iter(options))):
        parse("tea", lenient=True, **options)


def test_prefixes_past_the_limit_are_words(shop):
    assert found(shop, "ket* " * 1100 + "pot*", lenient=True) == "234"


def test_valid_syntax_on_text_means_what_it_does_strictly(shop):
    generator = random.Random(0)
    clauses = ["red", "kettle", "the", "-pot", "+red", "mon*", '"red pot"', "ketle~", "(blue OR pot)^2"]
    for _ in range(200):
        parts = [(generator.choice([" ", " ", " AND ", " OR "]), generator.choice(clauses)) for _ in range(4)]
        text, operator = "".join(sum(parts, ())[1:]), generator.choice(["or", "and"])
        strict, lenient = (shop.search(parse(text, lenient=way, operator=operator)) for way in (False, True))
        assert lenient.scores == pytest.approx(strict.scores), text
        assert sorted(lenient.ids) == sorted(strict.ids), text


def test_no_text_raises(shop, folder):
    searcher_of(folder / "other", ["green tea"])
    joined, generator = Searcher([folder / "shop", folder / "other"]), random.Random(0)
    pieces = [*'()[]{}"“”^~:\\*?+-!<>= \n\0\ud800茶é', " ", " ", "AND ", " OR ", "NOT ", " TO ", "&&", "||"]
    pieces += ["red", "kettle", "the", "2", "1e999", "nan", "9" * 30, "^999999999999", "2021-13", "a-b"]
    pieces += [f" {name}:" for name in ["id", "*", "nope", *shop.schema]]
    for _ in range(1500):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 14)))
        query = parse(text, lenient=True, operator=generator.choice(["or", "and"]))
        hits = joined.search(pickle.loads(pickle.dumps(query)))
        assert len(hits) == joined.count(query), text
        for hit in hits[:1]:
            assert hit.snippet() is not None
            assert joined.explain(query, hit.id).matches, text
