"""The free space that a merge or a copy needs, checked before it starts."""

import errno
from collections.abc import Iterable, Sequence

from tinysearch.errors import StorageError
from tinysearch.segments.segment import Segment
from tinysearch.sizes import file_size
from tinysearch.store.directory import SCRATCH_MEMORY, Directory

SPOOLED = ("positions", "terms")  # A merge writes these sections twice: first to a scratch file.


def room_to_merge(runs: Iterable[Sequence[Segment]]) -> int:
    """The bytes that merging each run in turn takes at its peak, while all the inputs are still there."""
    written = scratch = 0.0
    for run in runs:
        shares = [(segment.mapped, segment.live_count / segment.size) for segment in run]
        written += sum(mapped.file.size * share for mapped, share in shares)
        spools = [
            sum(mapped.container.sections[name][1] * share for mapped, share in shares) for name in SPOOLED
        ]
        scratch = max(scratch, sum(size for size in spools if size > SCRATCH_MEMORY))
    return int(written + scratch)


def require_room(directory: Directory, needed: int, job: str) -> None:
    if needed and needed > (free := directory.free_bytes()):
        raise StorageError(
            f"{job} needs about {file_size(needed)} in {directory.path}, where {file_size(free)} is free.",
            advice="Nothing was changed. Make room, and try again.",
            errno=errno.ENOSPC,
        )


def is_out_of_room(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
