"""One rule says which id a value stands for, wherever an id is given."""

from pathlib import Path

from tinysearch import IndexWriter, Searcher


def test_a_path_serves_as_an_id(tmp_path):
    first, second = Path("notes/a.md"), Path("notes/b.md")
    with IndexWriter(tmp_path) as writer:
        writer.add_many({"id": path, "text": "tea"} for path in (first, second))
        writer.delete(second)
    assert list(Searcher(tmp_path).documents()) == [{"id": str(first), "text": "tea"}]
