"""The checked mode catches an overrun of each kind of memory, by one element, at either end."""

import mmap
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
import pytest

from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    cast,
    copy,
    extend,
    fill,
    i64,
    inline,
    kernel,
    load_vector,
    local,
    pointer,
    routine,
    stack,
    store_vector,
    u8,
)
from tinysearch.native.arena import Arena, allocate
from tinysearch.native.checking import CHECKED, OverrunError
from tinysearch.native.padding import BUFFER_PADDING

pytestmark = pytest.mark.skipif(not CHECKED, reason="needs TINYSEARCH_CHECKED=1, as `make test` sets it")

SIZE = 64
TABLE = np.zeros(SIZE, np.uint8)


class Record(Struct):
    before: int
    embedded: Annotated[Ptr[u8], SIZE]
    after: int
    held: Ptr[u8]


@inline
def peek(memory: Ptr[u8], index: int) -> int:
    return memory[index]


@kernel
def in_argument(memory: Ptr[u8], index: int) -> int:
    return peek(memory, index)


@kernel
def in_field(record: Record, index: int) -> int:
    return record.held[index]


@kernel
def in_embedded_array(record: Record, index: int) -> None:
    record.embedded[index] = 1


@kernel
def in_stack_array(index: int) -> None:
    stack(u8, SIZE)[index] = 1


@kernel
def in_arena(arena: Arena, index: int) -> None:
    allocate(arena, SIZE)
    middle = allocate(arena, SIZE)
    allocate(arena, SIZE)
    middle[index] = 1


@kernel
def in_constant_table(index: int) -> int:
    return cast(u8, TABLE)[index]


@kernel
def in_buffer(buffer: Buffer, index: int) -> None:
    for _ in range(SIZE):
        extend(buffer, 1)
    buffer.data[index] = 1


@routine
def hold_in(record: Record, memory: Ptr[u8]) -> None:
    record.held = memory


@kernel
def through_a_stored_and_copied_pointer(index: int) -> int:
    records = stack(Record, 2)
    hold_in(records[0], stack(u8, SIZE) + index)
    copy(records + 1, records, 1)
    return records[1].held[0]


@kernel
def in_array_of_structs(records: Ptr[Record], index: int) -> int:
    return records[index].after


@kernel
def in_local_struct(index: int) -> int:
    return cast(i64, local(Record))[index]


@pytest.mark.parametrize(
    ("reach", "size"),
    [
        (lambda index: in_argument(pointer(np.zeros(SIZE, np.uint8)), index), SIZE),
        (lambda index: in_argument(pointer(np.zeros(3 * SIZE, np.uint8)[SIZE : 2 * SIZE]), index), SIZE),
        (lambda index: in_argument(bytes(SIZE), index), SIZE),
        (lambda index: in_field(Record(held=pointer(bytearray(SIZE))), index), SIZE),
        (lambda index: in_embedded_array(Record(), index), SIZE),
        (lambda index: in_buffer(Buffer(), index), SIZE + BUFFER_PADDING),
        (lambda index: in_array_of_structs(Record.array(3), index), 3),
        (in_stack_array, SIZE),
        (lambda index: in_arena(Arena(), index), SIZE),
        (in_constant_table, SIZE),
        (in_local_struct, SIZE // 8 + 3),
        (through_a_stored_and_copied_pointer, SIZE),
    ],
    ids=[
        "array",
        "slice",
        "bytes",
        "field",
        "embedded",
        "buffer",
        "structs",
        "stack",
        "arena",
        "table",
        "local",
        "stored",
    ],
)
def test_an_overrun_is_caught(reach, size):
    reach(0)
    reach(size - 1)
    for index in (-1, size, size + 100_000):
        with pytest.raises(OverrunError):
            reach(index)


def test_a_section_of_a_mapped_file_may_be_passed_by_its_padding_but_never_the_files_end(tmp_path):
    (tmp_path / "file").write_bytes(bytes(SIZE))
    with open(tmp_path / "file", "rb") as file:
        data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    for section, size in [
        (pointer(data), SIZE),
        (pointer(data.data[:10], 8), 18),
        (pointer(data[-2:], 8), 2),
    ]:
        in_argument(section, size - 1)
        with pytest.raises(OverrunError):
            in_argument(section, size)


@kernel
def move_bytes(how: int, memory: Ptr[u8], start: int) -> None:
    other = stack(u8, 32)
    if how == 0:
        store_vector(other, load_vector(memory + start))
    elif how == 1:
        store_vector(memory + start, load_vector(other))
    elif how == 2:
        copy(other, memory + start, 32)
    elif how == 3:
        copy(memory + start, other, 32)
    elif how == 4:
        fill(memory + start, 0, 32)
    else:
        cast(i64, memory + start)[3] = 0


@pytest.mark.parametrize("how", range(6))
def test_a_wide_access_is_checked_to_its_last_byte(how):
    move_bytes(how, pointer(bytearray(SIZE)), SIZE - 32)
    with pytest.raises(OverrunError):
        move_bytes(how, pointer(bytearray(SIZE)), SIZE - 31)


@kernel
def out_and_back(memory: Ptr[u8], size: int, far: int) -> int:
    return (memory - far)[far + size - 1] + ((memory + size) - memory)


def test_a_pointer_may_leave_its_memory_and_come_back():
    assert out_and_back(b"abc", 3, 1 << 20) == ord("c") + 3


def test_the_error_names_the_line_and_its_callers():
    lines = [function.function.__code__.co_firstlineno + 2 for function in (peek, in_argument)]
    with pytest.raises(OverrunError, match=r"peek, line {}\n.*in_argument, line {}$".format(*lines)):
        in_argument(b"abc", 3)


def test_bounds_outlast_any_number_of_later_pointers():
    kept, memory = pointer(bytes(SIZE)), bytes(8)
    for _ in range(40_000):
        pointer(memory)
    with pytest.raises(OverrunError):
        in_argument(kept, SIZE)


class Neighbours(Struct):
    first: Annotated[Ptr[u8], 8]
    second: Annotated[Ptr[u8], 8]


@kernel
def copy_across(all: Ptr[Neighbours], count: int, rounds: int) -> None:
    for i in range(count * rounds):
        second, first = all[i % count].second, all[i % count].first
        for place in range(8):
            second[place] = first[place]


def test_arrays_whose_tags_collide_raise_no_false_alarm():
    """Among so many, some neighbours hash alike, and threads take each other's rows all the time."""
    with ThreadPoolExecutor(3) as pool:
        assert (
            list(pool.map(lambda _: copy_across(Neighbours.array(100_000), 100_000, 3), range(3))) == [0] * 3
        )
