"""Compacts and checks all the shards of an index side by side."""

from functools import partial

from distributed import Client

from tinysearch.distributed.cluster import client_or_default, run_each
from tinysearch.maintenance import Change, Stats, measure, stats
from tinysearch.parameters import check_setting
from tinysearch.segments.commit_point import open_commit
from tinysearch.segments.verify import verify_commit
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.sharding.updates import compact_shards
from tinysearch.store.directory import Path


def compact(path: Path, segments: int = 1, *, client: Client | None = None) -> Change:
    """Merge each shard down to at most `segments` segments, and drop its deleted documents."""
    check_setting("segments", segments, 1, whole=True)
    before = stats(path)
    with client_or_default(client, shard_count(path) or 1) as client:
        compact_shards(path, segments, partial(run_each, client, "compact"))
    return Change(before, stats(path))


def check(path: Path, *, client: Client | None = None) -> Stats:
    """Verify every shard. Raise CorruptIndexError, which names the file, on damage."""
    snapshots = open_commits(path)
    with client_or_default(client, len(snapshots)) as client:
        run_each(client, "check", _check_shard, [(snapshot.path, snapshot.encoded) for snapshot in snapshots])
    return measure(snapshots)


def _check_shard(commit: tuple[str, bytes]) -> None:
    for _ in verify_commit(open_commit(*commit)):
        pass
