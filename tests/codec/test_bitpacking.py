"""Packed integers come back as they were, at every width and count, whatever bytes follow them."""

import random

import numpy as np
import pytest

from tinysearch.codec.bitpacking import FRAME, frame_size, read_frame, read_gaps, read_value, write_frame
from tinysearch.codec.varints import Reader, read_varint, write_varint
from tinysearch.native import Buffer, Ptr, i64, kernel, local, pointer, u8, u32


@kernel
def encode_frame(out: Buffer, values: Ptr[u32], count: int) -> None:
    write_frame(out, values, count)


@kernel
def decode_frame(frame: Ptr[u8], count: int, out: Ptr[u32]) -> int:
    read_frame(frame, count, 1, out)
    read_gaps(frame, count, -1, out + FRAME)
    for i in range(count):
        out[2 * FRAME + i] = read_value(frame, count, i)
    return frame_size(frame, count)


@kernel
def recode_varints(out: Buffer, values: Ptr[i64], count: int, decoded: Ptr[i64]) -> None:
    for i in range(count):
        write_varint(out, values[i])
    reader = local(Reader)
    reader.at = out.data
    for i in range(count):
        decoded[i] = read_varint(reader)


def checked_size(values):
    values, out, decoded = np.array(values, np.uint32), Buffer(), np.zeros((3, FRAME), np.uint32)
    encode_frame(out, pointer(values), len(values))
    assert decode_frame(out.view().tobytes() + b"\xff" * 64, len(values), pointer(decoded)) == out.size
    expected = [values + 1, np.cumsum(values + 1, dtype=np.uint32) - 1, values]
    np.testing.assert_array_equal(decoded[:, : len(values)], expected)
    return out.size


@pytest.mark.parametrize("count", [1, 7, 8, 9, 16, 17, 120, 127, 128])
def test_values_of_every_width_come_back(count):
    generator = random.Random(count)
    for width in range(33):
        checked_size([2**width - 1] * count)
        checked_size([generator.getrandbits(width) for _ in range(count)])


def test_groups_of_very_different_widths_come_back():
    generator = random.Random(0)
    for count in [*range(1, FRAME + 1)] * 4:
        widths = [generator.choice([0, 1, 15, 16, 32, generator.randrange(33)]) for _ in range(FRAME // 8)]
        checked_size([generator.getrandbits(widths[i // 8]) for i in range(count)])


def test_one_large_value_widens_only_its_own_group():
    assert checked_size([1] * 127 + [1023]) == checked_size([1] * 128) + 9


def test_varints_come_back_and_take_a_byte_for_seven_bits():
    values = [2**bits + step for bits in range(63) for step in (-1, 0)]
    out, decoded = Buffer(), np.zeros(len(values), np.int64)
    recode_varints(out, pointer(np.array(values)), len(values), pointer(decoded))
    assert decoded.tolist() == values
    assert out.size == sum(max(1, -(-value.bit_length() // 7)) for value in values)
