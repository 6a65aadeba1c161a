"""Compacts and checks all the shards of an index side by side."""

from functools import partial

from distributed import Client

from tinysearch.distributed.cluster import client_or_default, run_each
from tinysearch.errors import Damage
from tinysearch.maintenance import Change, Stats, stats
from tinysearch.maintenance.checking import conclude, find_damage
from tinysearch.maintenance.compacting import require_room_to_compact
from tinysearch.maintenance.survey import Remains, Survey
from tinysearch.parameters import check_setting
from tinysearch.sharding.operations import compact_shards
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.store.directory import Directory, Location
from tinysearch.store.locations import directory_at


def compact(
    path: Location, segments: int = 1, *, client: Client | None = None, lock_timeout: float = 5.0
) -> Change:
    """Merge each shard down to at most `segments` segments, and drop its deleted documents."""
    check_setting("segments", segments, 1, whole=True)
    directory = directory_at(path).shared().pin()
    before = stats(directory)
    require_room_to_compact(directory, open_commits(directory), segments)
    with client_or_default(client, shard_count(directory) or 1) as client:
        compact_shards(directory, segments, partial(run_each, client, "compact"), lock_timeout)
    return Change(before, stats(directory))


def check(path: Location, *, client: Client | None = None) -> Stats:
    """Verify every shard. Raise CorruptIndexError, which lists all the damage, if there is any."""
    survey = Survey.of(directory_at(path).shared())
    shards = [(remains.directory, remains.encoded) for remains in survey.commits]
    with client_or_default(client, len(shards) or 1) as client:
        found = run_each(client, "check", _check_shard, shards)
    return conclude(survey, [damage for share in found for damage in share])


def _check_shard(shard: tuple[Directory, bytes | None]) -> list[Damage]:
    remains = Remains.of(*shard)
    return remains.damage + list(find_damage(remains, lambda size: None))
