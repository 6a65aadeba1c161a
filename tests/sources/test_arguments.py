"""What the readers are given is used as it was meant, or refused."""

import pytest

from tinysearch import InputError
from tinysearch.evaluation import read_queries
from tinysearch.sources import Options, pieces, read


@pytest.mark.parametrize("path", ["", None, 99_999])
@pytest.mark.parametrize("call", [pieces, read, read_queries])
def test_what_is_no_path_is_not_taken_for_the_current_folder_or_a_descriptor(call, path):
    with pytest.raises(InputError, match="Give the path"):
        call(path)


@pytest.mark.parametrize(
    "setting",
    [
        {"id_field": ""},
        {"date_format": ""},
        {"delimiter": 3},
        {"columns": [1]},
        {"missing": 3},
        {"schema": {"a": "float"}},
        {"encoding": 3},
    ],
)
def test_a_bad_option_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Options(**setting)


def test_a_second_reading_gives_rows_the_same_ids(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "tea"}\n')
    source = read(tmp_path / "a.jsonl")
    first = list(source)
    assert list(source) == first


def test_a_displaced_id_overwrites_no_field(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"sku": "a", "id": 1, "original_id": 2}\n')
    with pytest.raises(InputError, match="original_id"):
        list(read(tmp_path / "a.jsonl", Options(id_field="sku")))
