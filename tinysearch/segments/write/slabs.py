"""Bytes that wait in memory for their file."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

SLAB_BYTES = 16 << 20


class Slabs:
    """A scratch file in a few large arrays. numpy asks for huge pages, which spares most page faults."""

    def __init__(self) -> None:
        self.size = 0
        self._slabs: list[NDArray[np.uint8]] = []
        self._room = 0  # In the last one.
        self._unread: Iterator[memoryview] = iter(())

    def write(self, part: Any) -> None:
        data = np.frombuffer(part, np.uint8)
        while len(data):
            if not self._room:
                self._room = min(SLAB_BYTES, max(len(data), 4 * self.size))
                self._slabs.append(np.empty(self._room, np.uint8))
            taken, data = data[: self._room], data[self._room :]
            self._slabs[-1][-self._room :][: len(taken)] = taken
            self._room, self.size = self._room - len(taken), self.size + len(taken)

    def __iter__(self) -> Iterator[memoryview]:
        for slab in self._slabs:
            yield slab.data[: len(slab) - self._room] if slab is self._slabs[-1] else slab.data

    def seek(self, _: int) -> None:
        """To the start."""
        self._unread = iter(self)

    def read(self, _: int) -> memoryview | None:
        """The next slab, whatever its size."""
        return next(self._unread, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._slabs.clear()
