"""The id column and its lookup table."""

import random

import numpy as np
import pytest

from tinysearch.codec.ids import IdColumn, join_ids, write_ids
from tinysearch.store.container import Container, ContainerWriter


def find_many(column, ids):
    return column.find_joined(join_ids(ids))


def write(ids, piece=1000, live=None):
    data = bytearray()
    out = ContainerWriter(data.extend)
    write_ids(out, (join_ids(ids[i : i + piece]) for i in range(0, len(ids), piece)), len(ids), live)
    size, checksum = out.finish()
    return IdColumn(Container("ids", np.frombuffer(data, np.uint8), size, checksum)), size


@pytest.mark.parametrize("count", [1, 15, 16, 17, 255, 256, 5000])
@pytest.mark.parametrize("piece", [7, 1000])
def test_ids_of_every_length_are_read_and_found(count, piece):
    draw = random.Random(count)
    lengths = [0, 0, 0, 3, 4, 5, 11, 12, 13, 30, 300]
    ids = [f"{doc}-" + "".join(draw.choices("a\x01\x7fé茶", k=draw.choice(lengths))) for doc in range(count)]
    column, _ = write(ids, piece)
    docs = draw.sample(range(count), count)
    assert column.read(docs) == [ids[doc] for doc in docs]
    assert find_many(column, ids).tolist() == list(range(count))
    assert column.find(ids[-1]) == count - 1
    near_misses = [id[:-1] for id in ids] + [id + "!" for id in ids]
    assert set(find_many(column, near_misses).tolist()) == {-1}


def test_what_cannot_be_an_id_is_not_found():
    column, _ = write(["a", "b", "abc"])
    assert find_many(column, ["", "a\0", "a\0b", "\ud800", "b"]).tolist() == [-1, -1, -1, -1, 1]
    assert column.find("a\0b") == column.find("") == -1
    assert column.read([]) == find_many(column, []).tolist() == []


def test_only_the_live_one_of_a_repeated_id_is_found():
    column, _ = write(["x", "y", "x"], live=np.array([0b110]))
    assert column.find("x") == 2 and column.read([0]) == ["x"]


def test_six_digit_ids_take_under_seven_bytes_each():
    _, size = write([str(number) for number in range(100_000, 200_000)])
    assert size / 100_000 < 6.7
