"""An arena's allocations stay where they are, and are freed with it."""

import tracemalloc

from tinysearch.native import Ptr, Struct, cast, i64, kernel, size_of
from tinysearch.native.arena import Arena, allocate, reset


class Piece(Struct):
    numbers: Ptr[i64]


@kernel
def fill_and_check(arena: Arena, count: int) -> int:
    reset(arena)
    pieces = cast(Piece, allocate(arena, count * size_of(Piece)))
    for i in range(count):
        pieces[i].numbers = cast(i64, allocate(arena, 8 * i))
        for j in range(i):
            pieces[i].numbers[j] = i
    total = 0
    for i in range(count):
        for j in range(i):
            total += pieces[i].numbers[j] == i
    return total


def test_allocations_neither_move_nor_overlap_and_are_used_again_and_freed():
    fill_and_check(Arena(), 1)
    tracemalloc.start()
    arena = Arena()
    assert fill_and_check(arena, 1000) == sum(range(1000))
    size = arena.size
    assert (fill_and_check(arena, 1000), arena.size) == (sum(range(1000)), size)
    assert tracemalloc.get_traced_memory()[0] > size > 8 * sum(range(1000))
    del arena
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert left < 50_000
