"""Buffers a writer's adds and deletes past its guard, since holding signals takes longer than they do.

That is sound because one call of a kernel adds a whole document, and no handler runs inside a kernel. If a
handler has meanwhile committed, rolled back or closed, the kernel finds its batch closed and adds nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tinysearch.codec.records import quick_packer
from tinysearch.codec.tables import Table
from tinysearch.errors import DocumentError
from tinysearch.native import pointer
from tinysearch.segments.workers import this_thread
from tinysearch.segments.write.committer import Committer
from tinysearch.segments.write.guard import Guard
from tinysearch.segments.write.preparation import Prepared, plain_document
from tinysearch.segments.write.shredder import FILLED, LEFT, Chunk, add_chunk, add_packed, add_prepared
from tinysearch.segments.write.updating import updated

UNPACKABLE = (TypeError, ValueError, OverflowError)
NO_DOCUMENT = b"\xc0"  # A packed None, which the shredder leaves.
FIRST_CHUNK, MOST_IN_CHUNK = 16, 1 << 14
CHUNK_BYTES = 2 << 20  # Large, because after each call of a kernel this thread must win the GIL back.


class Feeder:
    def __init__(self, guard: Guard, committer: Committer) -> None:
        self._guard, self._committer = guard, committer
        self._chunk = FIRST_CHUNK  # The documents to pack at a time, by the size of the last ones.

    def add_each(self, documents: Iterable[Any]) -> None:
        """Add one before asking for the next: the iterable may block, call the writer, or go on later."""
        guard, committer, pack = self._guard, self._committer, quick_packer()
        if this_thread.is_worker:
            guard.check_thread()
        acquire, release = guard.mutex_calls
        for document in documents:
            try:
                packed = pack(document)
            except UNPACKABLE:
                packed = None
            if packed is None:
                document, packed = _made_plain(document)
            try:
                acquire()
                if guard.busy or guard.refusal:
                    guard.run(guard.check_usable)
                if outcome := add_packed(committer.pending.builder.batch, packed):  # type: ignore[arg-type]
                    self._follow_up(outcome, document)
            finally:
                release()

    def add_list(self, documents: Sequence[Any]) -> None:
        start, pack = 0, quick_packer()
        while part := documents[start : start + self._chunk]:
            try:
                packed = pack(part)
            except UNPACKABLE:
                packed = None
            self._add_chunk(part, packed, start)
            start += len(part)
            if packed:
                self._chunk = min(4 * self._chunk, MOST_IN_CHUNK, 1 + len(part) * CHUNK_BYTES // len(packed))

    def add_tables(self, tables: Iterable[Table]) -> None:
        start = 0
        for table in tables:
            try:
                packed = table.packed()
            except UNPACKABLE:
                packed = None
            self._add_chunk(table, packed, start)
            start += len(table)

    def update(self, id: str, changes: Any) -> None:
        if not isinstance(changes, Mapping):
            raise DocumentError(
                f"update takes a dict of fields and their new values, got {changes!r:.100}.", id=id
            )
        plain = plain_document({"id": id, **changes})
        if plain.pop("id") != id:
            raise DocumentError(f"An update cannot change the id {id!r}. Add the document anew.", id=id)

        def change() -> None:
            with self._guard:
                held = self._committer.find(id)
            self._add_held(updated(id, held, plain))

        self._guard.run(change)

    def delete(self, id: str) -> None:
        guard, committer = self._guard, self._committer
        guard.check_thread()
        with guard.mutex:
            builder = None
            while builder is not committer.pending.builder:  # A handler may have committed that one.
                if guard.busy or guard.refusal:
                    guard.run(guard.check_usable)
                builder = committer.pending.builder
                is_full = committer.pending.delete(id)
            guard.check_usable()
            if is_full:
                guard.change(committer.make_room)

    def _add_chunk(self, documents: Sequence[Any] | Table, packed: Any, start: int) -> None:
        """Add documents that are `packed` as a list, unless some cannot be. `start` is the first's place."""
        guard, chunk = self._guard, Chunk(count=len(documents))
        guard.check_thread()
        chunk.reader.at = pointer(packed)
        try:
            while chunk.done < chunk.count:
                if packed is None:
                    chunk.done += 1
                    self.add_each((documents[chunk.done - 1],))
                    continue
                with guard.mutex:
                    if guard.busy or guard.refusal:
                        guard.run(guard.check_usable)
                    if outcome := add_chunk(self._committer.pending.builder.batch, chunk):
                        self._follow_up(outcome, documents[chunk.done - 1])
        except DocumentError as error:
            error.place = start + chunk.done - 1
            raise

    def _follow_up(self, outcome: int, document: Any) -> None:
        if outcome == LEFT:
            plain, pending = plain_document(document), self._committer.pending
            prepared = Prepared(plain, pending.intake.schema)
            if not prepared.changed:
                outcome = add_prepared(pending.builder.batch, prepared.packed)  # type: ignore[arg-type]
            if outcome == LEFT:
                self._guard.run(lambda: self._add_held(plain))
        if outcome == FILLED:
            self._guard.change(self._committer.make_room)

    def _add_held(self, document: dict[str, Any]) -> None:
        """Add a plain document, inside the guard, where the schema may change."""
        pending = self._committer.pending
        prepared = Prepared(document, pending.intake.schema)
        with self._guard:
            if prepared.changed:
                pending.intake.adopt(prepared.schema, prepared.changed)
            if add_prepared(pending.builder.batch, prepared.packed) == FILLED:  # type: ignore[arg-type]
                self._committer.make_room()


def _made_plain(document: Any) -> tuple[dict[str, Any], bytes]:
    plain = plain_document(document)
    try:
        return plain, quick_packer()(plain)
    except UNPACKABLE:  # As for a lone surrogate.
        return plain, NO_DOCUMENT
