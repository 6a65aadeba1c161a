"""A sharded index: its root manifest, the routing of ids, and updates of all its shards at once."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinysearch.sharding.operations import delete as delete


def __getattr__(name: str) -> Any:
    """Every searcher reads the root manifest, and should not wait for the writer to be imported."""
    if name != "delete":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tinysearch.sharding.operations import delete

    return delete
