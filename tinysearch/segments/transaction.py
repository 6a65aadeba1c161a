"""Everything that a writer has done since its last commit, on its way from documents to segments."""

from dataclasses import dataclass

from tinysearch.codec.ids import join_ids
from tinysearch.schema import Field
from tinysearch.segments.builder import SegmentBuilder
from tinysearch.segments.directory import Directory
from tinysearch.segments.intake import Intake
from tinysearch.segments.inverter import MAX_DOCUMENTS
from tinysearch.segments.working import WorkingSet

BATCH_BYTES = 8 << 20  # Large, because each time a worker needs the GIL it may wait 5 ms for it.
INLINE_BATCH_BYTES = 3 << 20  # Small, so that it is still in the cache when it is encoded.
SEGMENT_MEMORY = 8 << 30  # The inverter counts its tokens in 32 bits.
OVERLAP_BYTES = 32 << 20  # Past the budget, for one segment filling while another is written.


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

    def __init__(
        self,
        directory: Directory,
        working: WorkingSet,
        intake: Intake,
        memory: int,
        threaded: bool,
        counts: Counts,
    ) -> None:
        self.working = working
        self.intake = intake
        self.builder = SegmentBuilder(threaded)
        self.batch_bytes = min(BATCH_BYTES if threaded else INLINE_BATCH_BYTES, memory // 8)
        self.settled = counts
        self._directory = directory
        self._memory = min(memory, (memory + OVERLAP_BYTES) // 2 if threaded else memory, SEGMENT_MEMORY)
        self._threaded = threaded
        self._sealed: SegmentBuilder | None = None

    @property
    def schema(self) -> dict[str, Field]:
        return self.intake.schema

    @property
    def counts(self) -> Counts:
        """Until its segment is written, a document counts as added."""
        return self.settled.plus(added=self.builder.size + (self._sealed.size if self._sealed else 0))

    @property
    def files(self) -> set[str]:
        return self.working.files | ({self._sealed.name} if self._sealed else set())

    def make_room(self) -> bool:
        """Hand the batch over, and write segments as memory demands. Return whether one was finished."""
        self.builder.hand_over(self.schema)
        full = self.builder.bytes_used >= self._memory or self.builder.size >= MAX_DOCUMENTS // 2
        finished = self._sealed is not None and (full or not self._sealed.is_saving)
        if finished:
            self._settle()
        if full:
            self._seal().start_saving(self._directory)
            if not self._threaded:
                self._settle()
                return True
        return finished

    def flush(self) -> None:
        """Bring every add and delete so far into the working set."""
        self.builder.hand_over(self.schema, last=True)
        self._settle()
        if not self.builder.is_empty:
            self._seal()
            self._settle()

    def close(self) -> None:
        for builder in filter(None, (self._sealed, self.builder)):
            builder.stop()
        self.working.close()

    def _seal(self) -> SegmentBuilder:
        self._sealed, self.builder = self.builder, SegmentBuilder(self._threaded)
        return self._sealed

    def _settle(self) -> None:
        if self._sealed is None:
            return
        sealed = self._sealed
        segment = sealed.save(self._directory) if sealed.size else None
        _, deleted_here, deleted_elsewhere = sealed.outcome
        deleted = deleted_here + self.working.delete_ids(join_ids(deleted_elsewhere))
        replaced = self.working.delete_ids(b"".join(sealed.ledger.ids))
        if segment:
            replaced += segment.size - segment.live_count - deleted_here
            self.working.append(segment)
        self.settled = self.settled.plus(sealed.size - replaced, replaced, deleted)
        self._sealed = None
