"""Compresses and decompresses many small zstd frames in one call, without the GIL.

A Python call for each frame would have to win the GIL back, which takes 5 ms beside a busy thread.
zstandard's own batch calls are experimental, and conda-forge's build lacks them. So this goes to zstd's C
functions, through the cffi binding that zstandard ships.
"""

import functools
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import StorageError
from tinysearch.native import Ptr, i64, kernel, pointer, transcode, u8

FRAME_OVERHEAD = 64  # With 1/256 of its size, the most that a block can grow by: see ZSTD_COMPRESSBOUND.


@kernel
def compress_blocks(
    function: int, context: int, blocks: Ptr[u8], sizes: Ptr[i64], count: int, out: Ptr[u8], room: int
) -> int:
    """Write each block's frame, and put the frame's size in `sizes`. Return the total, or zstd's error."""
    written = 0
    for i in range(count):
        size = transcode(function, context, out + written, room - written, blocks, sizes[i])
        if size < 0:
            return size
        blocks += sizes[i]
        sizes[i] = size
        written += size
    return written


def _binding() -> tuple[Any, Any]:
    from zstandard._cffi import ffi, lib

    return ffi, lib


def _created(thing: Any, free: Any) -> Any:
    ffi, _ = _binding()
    if not thing:
        raise MemoryError
    return ffi.gc(thing, free)


def _checked(result: int) -> int:
    """zstd's errors are negative sizes. Asking it, like any call, would give up the GIL."""
    if result >> 63:
        ffi, lib = _binding()
        cause = ffi.string(lib.ZSTD_getErrorName(result % (1 << 64))).decode()
        raise StorageError(f"zstd failed on the stored fields: {cause}.")
    return result


class Compressor:
    """Serves one thread at a time. The dictionary may be empty."""

    def __init__(self, dictionary: bytes, level: int) -> None:
        ffi, lib = _binding()
        self._context = _created(lib.ZSTD_createCCtx(), lib.ZSTD_freeCCtx)
        _checked(lib.ZSTD_CCtx_setParameter(self._context, lib.ZSTD_c_compressionLevel, level))
        _checked(lib.ZSTD_CCtx_setParameter(self._context, lib.ZSTD_c_dictIDFlag, 0))
        _checked(lib.ZSTD_CCtx_loadDictionary(self._context, dictionary, len(dictionary)))
        function = ffi.addressof(lib, "ZSTD_compress2")
        self._addresses = int(ffi.cast("intptr_t", function)), int(ffi.cast("intptr_t", self._context))

    def compress(self, blocks: bytes | memoryview, sizes: NDArray[np.int64]) -> tuple[Any, NDArray[np.int64]]:
        """The frames of blocks that lie end to end, likewise; and the size of each."""
        out = np.empty(len(blocks) + (len(blocks) >> 8) + FRAME_OVERHEAD * len(sizes), np.uint8)
        sizes = sizes.astype(np.int64)
        written = compress_blocks(
            *self._addresses, pointer(blocks), pointer(sizes), len(sizes), pointer(out), len(out)
        )
        return out[: _checked(written)], sizes


class _ThisThread(threading.local):
    """Making a context takes longer than a small commit's documents do."""

    def __init__(self) -> None:
        self.compressor = functools.cache(functools.partial(Compressor, b""))


_this_thread = _ThisThread()


def plain_compressor(level: int) -> Compressor:
    """This thread's compressor with no dictionary."""
    return _this_thread.compressor(level)


def decompress(frames: memoryview, dictionary: bytes, size: int) -> bytes:
    """The `size` bytes that consecutive frames hold."""
    ffi, lib = _binding()
    context, out = _created(lib.ZSTD_createDCtx(), lib.ZSTD_freeDCtx), np.empty(size, np.uint8)
    _checked(lib.ZSTD_DCtx_loadDictionary(context, dictionary, len(dictionary)))
    written = lib.ZSTD_decompressDCtx(
        context, ffi.from_buffer(out), size, ffi.from_buffer(frames), len(frames)
    )
    return out[: _checked(written)].tobytes()
