"""Everything that a writer has done since its last commit, on its way from documents to segments."""

import logging
from collections import deque
from dataclasses import dataclass

from tinysearch.codec.ids import join_ids
from tinysearch.errors import StorageError
from tinysearch.schema import Field
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.merge.manager import Pause, SegmentManager
from tinysearch.segments.segment import Bitmap, from_bitmap
from tinysearch.segments.write.batch import BatchPool
from tinysearch.segments.write.builder import SegmentBuilder
from tinysearch.segments.write.inference import GrowingSchema
from tinysearch.segments.write.intake import Intake
from tinysearch.segments.write.inversion import MAX_DOCUMENTS
from tinysearch.segments.write.settings import Settings
from tinysearch.segments.write.updating import Held, OpenDocuments, held_in_segment
from tinysearch.sizes import file_size

BATCH_BYTES = 4 << 20  # Large, because each time a worker needs the GIL it may wait 5 ms for it.
INLINE_BATCH_BYTES = 3 << 20  # Small, so that it is still in the cache when it is encoded.
SEGMENT_MEMORY = 8 << 30  # The inverter counts its tokens in 32 bits.
OVERLAP_BYTES = 32 << 20  # Past the budget, for one segment filling while another is written.
DELETES_AT_A_TIME = 1024  # Between looks at the memory in use.

log = logging.getLogger("tinysearch.flush")


@dataclass(frozen=True)
class Counts:
    """Documents with a new id, documents that took the place of another, and documents deleted."""

    added: int = 0
    replaced: int = 0
    deleted: int = 0

    def plus(self, added: int = 0, replaced: int = 0, deleted: int = 0) -> "Counts":
        return Counts(self.added + added, self.replaced + replaced, self.deleted + deleted)


class Transaction:
    """Fills one segment while the one before it is written; then settles their ids with the older ones."""

    def __init__(self, last: CommitPoint, settings: Settings, counts: Counts, pause: Pause) -> None:
        memory, threaded = settings.memory, settings.threaded
        schema = settings.schema_after(last.manifest)
        self.intake = Intake(GrowingSchema(schema, settings.analyzer_after(last.manifest)))
        self.manager = SegmentManager(last, settings.merge_policy, threaded, pause)
        batch_bytes = min(BATCH_BYTES if threaded else INLINE_BATCH_BYTES, memory // 8)
        self._batches = BatchPool(self.intake.routes, batch_bytes)
        self.builder = SegmentBuilder(threaded, self._batches)
        self._open = OpenDocuments(self.builder)
        self.settled = counts
        self._directory = last.directory
        self._memory = min(memory, (memory + OVERLAP_BYTES) // 2 if threaded else memory, SEGMENT_MEMORY)
        self._threaded = threaded
        self._sealed: deque[SegmentBuilder] = deque()

    @property
    def schema(self) -> dict[str, Field]:
        return self.intake.schema.fields

    @property
    def counts(self) -> Counts:
        """Until its segment is written, a document counts as added."""
        return self.settled.plus(added=sum(builder.size for builder in (*self._sealed, self.builder)))

    @property
    def files(self) -> set[str]:
        return self.manager.files | {builder.name for builder in self._sealed}

    @property
    def is_flushed(self) -> bool:
        return self.builder.is_empty and not self._sealed

    @property
    def is_within_reach(self) -> bool:
        """Whether each document is in the open batch or in a segment, and none on its way between."""
        return not (self._sealed or self.builder.updates.size)

    def find(self, id: str) -> Held | None:
        """Only while all is within reach."""
        if self._open.touches(id):
            return self._open.held(id, self.schema)
        for segment in self.manager.segments:
            if (doc := segment.find(id)) >= 0:
                return held_in_segment(segment, doc, self.schema)
        return None

    def delete(self, id: str) -> bool:
        """Buffer a delete. Return whether it is time to make room."""
        builder = self.builder
        builder.delete(id)
        return len(builder.updates.deletes) % DELETES_AT_A_TIME == 0 and builder.bytes_used >= self._memory

    def delete_matches(self, matches: list[Bitmap]) -> int:
        """Delete the documents in a bitmap for each of the manager's segments. Return how many."""
        pairs = zip(self.manager.segments, matches, strict=True)
        deleted = self.manager.replace([segment.without(from_bitmap(bitmap)) for segment, bitmap in pairs])
        self.settled = self.settled.plus(deleted=deleted)
        return deleted

    def make_room(self) -> bool:
        """Hand the batch over, and write segments as memory demands. Return whether one was finished."""
        self.builder.hand_over(self.schema)
        full = self.builder.bytes_used >= self._memory or self.builder.size >= MAX_DOCUMENTS // 2
        if full:  # At once, so that both cores encode while this waits for the segment before.
            self._seal()
        left = 1 if self._threaded and (full or (self._sealed and self._sealed[-1].is_saving)) else 0
        finished = len(self._sealed) > left
        self._settle(left)
        return finished

    def flush(self) -> None:
        """Bring every add and delete so far into the manager's segments."""
        self.builder.hand_over(self.schema, last=True)
        if not self.builder.is_empty:
            self._seal()
        self._settle()
        self._batches.clear()

    def close(self) -> None:
        for builder in (*self._sealed, self.builder):
            builder.stop()
        self.manager.close()

    def _seal(self) -> None:
        self._sealed.append(self.builder)
        self.builder = SegmentBuilder(self._threaded, self._batches)
        self._open = OpenDocuments(self.builder)
        self._sealed[-1].start_saving(self._directory)

    def _settle(self, left: int = 0) -> None:
        """Wait for all but the newest `left` of the segments that are being written."""
        try:
            while len(self._sealed) > left:
                self._settle_oldest(self._sealed[0])
                self._sealed.popleft()
        except StorageError:
            for builder in self._sealed:  # One full disk is one error, however many segments it stopped.
                builder.forget_failure()
            raise

    def _settle_oldest(self, sealed: SegmentBuilder) -> None:
        segment = sealed.save(self._directory) if sealed.size else None
        _, deleted_here, deleted_elsewhere = sealed.outcome
        deleted = deleted_here + self.manager.delete_ids(join_ids(deleted_elsewhere))
        replaced = self.manager.delete_ids(b"".join(sealed.updates.ids))
        if segment:
            replaced += segment.size - segment.live_count - deleted_here
            self.manager.append(segment)
            log.info(
                "Flushed %d documents to %s, %s",
                segment.size,
                segment.name,
                file_size(segment.mapped.file.size),
            )
        self.settled = self.settled.plus(sealed.size - replaced, replaced, deleted)
