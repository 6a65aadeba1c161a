"""One rule says which id a value stands for, wherever an id is given."""

import enum
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest

from tinysearch import DocumentError, IndexWriter, Keyword, QueryError, Searcher
from tinysearch.sharding.routing import ids_by_shard


def test_a_path_serves_as_an_id(tmp_path):
    first, second = Path("notes/a.md"), Path("notes/b.md")
    with IndexWriter(tmp_path) as writer:
        writer.add_many({"id": path, "text": "tea"} for path in (first, second))
        writer.delete(second)
    assert list(Searcher(tmp_path).documents()) == [{"id": str(first), "text": "tea"}]


IDS = [
    (enum.Enum("Colour", {"RED": "red"}, type=str).RED, "red"),
    (enum.Enum("Level", {"LOW": 3}, type=int).LOW, "3"),
    (np.str_("a"), "a"),
    (np.uint8(7), "7"),
    (UUID(int=5), "00000000-0000-0000-0000-000000000005"),
    (Path("a.md"), "a.md"),
]


@pytest.mark.parametrize(("id", "text"), IDS, ids=[text for _, text in IDS])
def test_a_value_stands_for_the_same_id_everywhere(tmp_path, id, text):
    with IndexWriter(tmp_path) as writer:
        writer.add_many([{"id": id, "text": "tea"}, {"id": "other", "text": "tea"}])
    searcher = Searcher(tmp_path)
    assert id in searcher and searcher.get(id) == {"id": text, "text": "tea"}
    assert searcher.explain("tea", id) == searcher.explain("tea", text)
    for wanted in (id, [id]):
        assert searcher.search("tea", filter={"id": wanted}).ids == [text]
        assert ids_by_shard(wanted, 7) == ids_by_shard(text, 7)
    with IndexWriter(tmp_path) as writer:
        writer.delete(id)
    assert list(Searcher(tmp_path).ids()) == ["other"]


@pytest.mark.parametrize("value", [None, True, 1.0, b"a"], ids=repr)
def test_what_is_no_id_is_refused_everywhere_and_never_taken_for_its_printed_form(tmp_path, value):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": str(value), "text": "tea"})
        for change in (writer.delete, lambda id: writer.add({"id": id}), lambda id: ids_by_shard(id, 2)):
            with pytest.raises(DocumentError, match="a string or an integer"):
                change(value)
    searcher = Searcher(tmp_path)
    for find in (
        searcher.get,
        searcher.__contains__,
        lambda id: searcher.explain("tea", id),
        lambda id: searcher.count(filter={"id": [id]}),
    ):
        with pytest.raises(QueryError, match="string"):
            find(value)


def test_a_keyword_that_refers_to_an_id_is_spelt_as_the_id_is(tmp_path):
    with IndexWriter(tmp_path, {"parent": Keyword()}) as writer:
        writer.add({"id": "child", "parent": UUID(int=5)})
    for parent in (UUID(int=5), str(UUID(int=5))):
        assert Searcher(tmp_path).count(filter={"parent": parent}) == 1
