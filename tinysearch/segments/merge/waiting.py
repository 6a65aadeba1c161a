"""Puts merges off while the disk has no room for them, so that commits still fit."""

import logging
import time

from tinysearch.segments.room import require_room
from tinysearch.segments.segment import Segment
from tinysearch.sizes import file_size
from tinysearch.store.directory import Directory

SPARE_BYTES = 64 << 10  # For a manifest and small files of deletes.
RETRY_SECONDS = 600  # After a merge ran out of room that seemed to be there, as under a quota.

log = logging.getLogger("tinysearch.merge")


class Waiting:
    """`needed` is the free space that the next merge is waiting for, or 0."""

    def __init__(self, directory: Directory, needed: int) -> None:
        self.needed = needed
        self._directory = directory
        self._spare = SPARE_BYTES
        self._is_logged = False
        # What a merge that failed had asked for, the free space that would be enough, and when to try anyway.
        self._failed = self._enough = self._retry_at = 0.0

    def spare_room_for(self, flushed: Segment) -> None:
        """From now on merges leave room for another segment like this."""
        self._spare = SPARE_BYTES + flushed.mapped.file.size

    def unmet(self, size: int) -> int:
        """The free space that merges of this size need, if it is not there. Otherwise 0."""
        free = self._directory.free_bytes()
        would_fail_again = size >= self._failed and free < self._enough and time.monotonic() < self._retry_at
        return size + self._spare if would_fail_again or size + self._spare > free else 0

    def give_way(self) -> None:
        """Stop a running merge, on its own thread, before it takes the room that a commit needs."""
        require_room(self._directory, self._spare, "The next commit")

    def note_failure(self, size: int) -> None:
        self._failed, self._enough = size / 2, self._directory.free_bytes() + size
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def note(self, needed: int) -> None:
        if needed and not self._is_logged:
            log.warning(
                "A merge in %s is put off until there is room: it needs about %s, and %s is free.",
                *(self._directory.path, file_size(needed), file_size(self._directory.free_bytes())),
            )
        self._is_logged = bool(needed)
        if not (needed and self.needed and 0.9 < needed / self.needed < 1.1):  # A change takes a commit.
            self.needed = needed
