"""A writer that is dropped without being closed."""

import gc

import pytest

from tinysearch import (
    IndexWriter,
)


def test_dropping_a_writer_warns_only_of_uncommitted_documents(tmp_path):
    writer = IndexWriter(tmp_path / "kept")
    writer.add({"id": "a", "text": "tea"})
    writer.commit()
    with pytest.warns(UserWarning, match="lost were never committed") as caught:
        writer = IndexWriter(tmp_path / "lost")
        writer.add({"id": "a", "text": "tea"})
        del writer
        gc.collect()
    assert len(caught) == 1
