"""Which segments to merge: pure functions of their sizes.

Only neighbours merge, so documents keep the order they were added in, and with it every tie.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tinysearch.parameters import check_setting

MB = 1 << 20


class Size(NamedTuple):
    bytes: int
    deleted: float  # The share of its documents.

    @property
    def live_bytes(self) -> float:
        return self.bytes * (1 - self.deleted)


@dataclass(frozen=True)
class MergePolicy:
    """Merges `segments_per_tier` neighbours of like size, so each byte is rewritten once a tier.

    Segments below `floor_mb` count as being that large, and no merge makes one above `max_segment_mb`.
    A segment is rewritten by itself when more than the share `max_deleted` of its documents are deleted.
    """

    segments_per_tier: int = 8
    floor_mb: float = 0.1
    max_segment_mb: float = 5120
    max_deleted: float = 0.2

    def __post_init__(self) -> None:
        check_setting("segments_per_tier", self.segments_per_tier, 2, whole=True)
        check_setting("floor_mb", self.floor_mb, 0)
        check_setting("max_segment_mb", self.max_segment_mb, 0)
        check_setting("max_deleted", self.max_deleted, 0, 1)

    def next_merge(self, sizes: Sequence[Size | None]) -> range | None:
        """The cheapest merge that is due. `None` stands for a segment that is being merged already."""
        live = [0.0 if size is None else size.live_bytes for size in sizes]
        due = [self._fitting(run, live) for tier in self._tiers(sizes) for run in self._runs(tier)]
        due = due or [
            range(i, i + 1) for i, size in enumerate(sizes) if size and size.deleted > self.max_deleted
        ]
        return min(due, key=lambda run: sum(live[run.start : run.stop]) / len(run), default=None)

    def _tiers(self, sizes: Sequence[Size | None]) -> Iterator[list[int]]:
        """The place before each tier, then those of its members: the segments near the largest one left.

        Sizes 90, 2, 3, 70, 9, 8, 1 make the tiers (90, 70), (9, 8) and (1), and strand 2 and 3 in the first.
        """
        near = self.segments_per_tier**0.75
        mergeable = {
            i: max(size.live_bytes, self.floor_mb * MB)
            for i, size in enumerate(sizes)
            if size and size.live_bytes <= self.max_segment_mb * MB / 2
        }
        for is_free, group in itertools.groupby(range(len(sizes)), mergeable.__contains__):
            rest = list(group)
            while is_free and rest:
                least = max(mergeable[i] for i in rest) / near
                members = [i for i in rest if mergeable[i] >= least]
                yield [rest[0] - 1, *members]
                rest = [i for i in rest if i > members[-1]]

    def _runs(self, tier: list[int]) -> Iterator[range]:
        """What is due in a tier. Stranded segments join one another, and never hasten a large merge."""
        before, *members = tier
        for first, last in zip(members, members[self.segments_per_tier - 1 :], strict=False):
            yield range(first, last + 1)
        if members[-1] - before >= self.segments_per_tier:
            yield from (
                range(left + 1, right) for left, right in itertools.pairwise(tier) if right - left > 2
            )

    def _fitting(self, run: range, live: list[float]) -> range:
        """The start of the run, as far as it stays within the size limit: at least two segments."""
        totals = itertools.accumulate(live[run.start : run.stop])
        return run[: sum(total <= self.max_segment_mb * MB for total in totals)]


def plan_compaction(sizes: Sequence[Size], segments: int) -> list[range]:
    """The runs to rewrite, so that at most `segments` remain and none has deletes."""
    runs = [range(i, i + 1) for i in range(len(sizes))]
    totals = [size.live_bytes for size in sizes]
    if segments == 1 and runs:
        runs = [range(len(sizes))]
    while len(runs) > segments:
        i = min(range(len(runs) - 1), key=lambda i: totals[i] + totals[i + 1])
        runs[i : i + 2] = [range(runs[i].start, runs[i + 1].stop)]
        totals[i : i + 2] = [totals[i] + totals[i + 1]]
    return [run for run in runs if len(run) > 1 or sizes[run.start].deleted]
