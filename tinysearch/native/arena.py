"""An arena: memory that a kernel takes piece by piece, that never moves, and is all given back at once."""

from typing import Annotated

from tinysearch.native.buffer import reserve
from tinysearch.native.memory import Buffer, Ptr, Struct, u8
from tinysearch.native.primitives import cast, only
from tinysearch.native.routines import inline, routine

CHUNKS = 32
FIRST_CHUNK = 128 << 10  # Each later one is at least twice as large as the one before it.
ALIGNMENT = 32


class Arena(Struct):
    chunks: Annotated[Ptr[Buffer], CHUNKS]
    used: int  # The chunks in use,
    free: Ptr[u8]  # and what is left of the last.
    room: int
    size: int  # Of all the chunks that it holds.


@inline
def reset(arena: Arena) -> None:
    """Take all the memory back, for later allocations."""
    arena.used = arena.room = 0


@routine
def next_chunk(arena: Arena, needed: int) -> None:
    chunk, size = arena.chunks[arena.used], max(needed, FIRST_CHUNK << arena.used)
    arena.size -= chunk.capacity
    start = reserve(chunk, size + ALIGNMENT)
    arena.size += chunk.capacity
    arena.free, arena.room = start + (-(start - cast(u8, 0)) & (ALIGNMENT - 1)), size
    arena.used += 1


@inline
def allocate(arena: Arena, size: int) -> Ptr[u8]:
    """`size` bytes, not cleared, and with no padding after them."""
    taken = (size + ALIGNMENT) & -ALIGNMENT
    if taken > arena.room:
        next_chunk(arena, taken)
    start = arena.free
    arena.free, arena.room = start + taken, arena.room - taken
    return only(start, size)
