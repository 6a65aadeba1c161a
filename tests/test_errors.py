"""Errors carry their facts as attributes, also from another process."""

import pickle

import pytest

from tinysearch import DocumentError, IndexWriter, InputError, Integer, QueryError, errors, parse
from tinysearch.sources import read

KINDS = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, Exception)]


def raised(kind, call, *arguments):
    """The error, as a Dask worker would send it."""
    with pytest.raises(kind) as caught:
        call(*arguments)
    return pickle.loads(pickle.dumps(caught.value))


@pytest.mark.parametrize("kind", KINDS)
def test_every_error_pickles_with_its_message_and_its_parts(kind):
    error = pickle.loads(pickle.dumps(kind("It broke.", advice="Mend it.")))
    assert (type(error), str(error)) == (kind, "It broke. Mend it.")
    assert (error.problem, error.advice) == ("It broke.", "Mend it.")


def test_a_refused_document_is_named_with_its_field(tmp_path):
    with IndexWriter(tmp_path, {"year": Integer()}) as writer:
        misfit = raised(DocumentError, writer.add, {"id": 7, "year": "soon"})
        unstorable = raised(DocumentError, writer.add, {"id": 8, "year": object()})
    assert (misfit.id, misfit.field, misfit.expected) == ("7", "year", Integer())
    assert (unstorable.id, unstorable.field, unstorable.expected) == ("8", "year", None)


def test_a_bad_record_has_its_file_and_line(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": 1}\n{oops\n')
    error = raised(InputError, list, read(path))
    assert (error.path, error.line) == (str(path), 2)


def test_a_mistake_in_syntax_has_its_column():
    assert raised(QueryError, parse, "kettle (red").column == 8
