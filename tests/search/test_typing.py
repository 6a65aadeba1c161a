"""`Match` with `typos` and `prefix`, as people type."""

import pytest
from small_indexes import ranking, searcher_of

from tinysearch import Keyword, Match, QueryError

TEXTS = ["wireless keyboard", "wireless mouse", "tireless keyboards", "form 2021", "from the farm", "thermos"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return searcher_of(tmp_path_factory.mktemp("typing") / "index", TEXTS, schema={"tag": Keyword()})


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("wirelss keyb", "0"),
        ("wirelss keyb ", ""),
        ("wireless keyboard", "02"),
        ("keyboards wirel", "0"),
        ("form", "34"),
        ("2022", ""),
        ("ther", "54"),
        ("mouse the", "1"),
    ],
)
def test_exact_words_come_first_and_only_the_last_is_unfinished(shop, text, ids):
    assert "".join(shop.search(Match(text, "and", typos=True, prefix=True)).ids) == ids


def test_every_keystroke_finds_the_document(shop):
    for end in range(1, len(TEXTS[0]) + 1):
        assert "0" in shop.search(Match(TEXTS[0][:end], "and", typos=True, prefix=True)).ids


def test_the_guessed_words_are_highlighted_and_explained(shop):
    query = Match("wirelss keyb", "and", typos=True, prefix=True)
    [hit] = shop.search(query)
    assert hit.snippet().html() == "<mark>wireless</mark> <mark>keyboard</mark>"
    assert "within 1 edit of 'wirelss'" in str(shop.explain(query, hit.id))


def test_a_pasted_text_is_taken_as_it_is(shop):
    text = "wirelss mouse " * 1000
    assert ranking(shop.search(Match(text, typos=True))) == ranking(shop.search(text))


def test_a_column_is_refused(shop):
    with pytest.raises(QueryError, match="text field"):
        shop.search(Match("te", prefix=True, fields="tag"))
