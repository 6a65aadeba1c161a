"""An index's documents and schema, from which it can be built again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tinysearch.errors import DocumentError
from tinysearch.schema import Field, is_stored
from tinysearch.segments.commit_point import joint_schema
from tinysearch.sharding.root import open_commits
from tinysearch.store.directory import Location
from tinysearch.store.locations import directory_at


@dataclass(frozen=True)
class Export:
    """An index's schema, and its live documents in order."""

    schema: dict[str, Field]
    count: int
    documents: Iterator[dict[str, Any]]


def export(path: Location, *, force: bool = False) -> Export:
    """All that is needed to build the index again. Unless forced, it refuses if a field is not stored."""
    commits = open_commits(path)
    schema = joint_schema(commits)
    if not force and (lost := [name for name, field in schema.items() if not is_stored(field)]):
        raise DocumentError(
            f"{directory_at(path).path} does not store {', '.join(map(repr, lost))}, so an export would be "
            "incomplete.",
            advice="Force it to get the other fields.",
        )
    segments = [segment for commit in commits for segment in commit.segments]
    documents = (document for segment in segments for document in segment.documents())
    return Export(schema, sum(segment.live_count for segment in segments), documents)
