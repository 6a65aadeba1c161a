"""Growing a `Buffer` from inside a kernel."""

from tinysearch.native.checking import CHECKED
from tinysearch.native.failures import Failure
from tinysearch.native.memory import Buffer, Ptr, u8
from tinysearch.native.padding import BUFFER_PADDING
from tinysearch.native.primitives import copy, fail, leading_zeros, reallocate
from tinysearch.native.routines import inline, routine

_out_of_memory = Failure(MemoryError, code=1)
OUT_OF_MEMORY = _out_of_memory.code


@routine
def grow(buffer: Buffer, needed: int) -> None:
    capacity = allocated = max(needed, buffer.capacity + (buffer.capacity >> 1))
    if CHECKED:  # Room to spare would hide an overrun, so the buffer does not own up to it.
        capacity, allocated = needed, 1 << 64 - leading_zeros(needed)
    data = reallocate(buffer.allocation, allocated)
    if not data:
        fail(OUT_OF_MEMORY)
    if not buffer.allocation:  # It is new, or its views keep the old memory.
        copy(data, buffer.data, buffer.capacity)
    buffer.data = buffer.allocation = data
    buffer.capacity = capacity


@inline
def reserve(buffer: Buffer, extra: int) -> Ptr[u8]:
    """Make room for `extra` more bytes, and return where they go. Earlier pointers into it go stale."""
    needed = buffer.size + extra + BUFFER_PADDING
    if needed > buffer.capacity:
        grow(buffer, needed)
    return buffer.data + buffer.size


@inline
def extend(buffer: Buffer, extra: int) -> Ptr[u8]:
    """Add `extra` bytes, not cleared, and return where they start."""
    start = reserve(buffer, extra)
    buffer.size += extra
    return start


@inline
def resize(buffer: Buffer, size: int) -> Ptr[u8]:
    """Set the size, keeping the contents, and return the start."""
    buffer.size = 0
    return extend(buffer, size)


@inline
def append(buffer: Buffer, byte: int) -> None:
    extend(buffer, 1)[0] = byte


@inline
def append_bytes(buffer: Buffer, source: Ptr[u8], count: int) -> None:
    copy(extend(buffer, count), source, count)


@routine
def append_buffer(buffer: Buffer, source: Buffer) -> None:
    append_bytes(buffer, source.data, source.size)
