"""Verifies a whole index."""

from tinysearch.maintenance.measuring import Stats, measure
from tinysearch.segments.merge.manager import Progress
from tinysearch.segments.verify import verify_commit
from tinysearch.segments.write.settings import check_progress
from tinysearch.sharding.root import open_commits
from tinysearch.store.directory import Location


def check(path: Location, *, progress: Progress | None = None) -> Stats:
    """Verify every checksum and structure. Raise CorruptIndexError, which names the file, on damage."""
    report, commits = check_progress(progress), open_commits(path)
    total = sum(segment.mapped.file.size for commit in commits for segment in commit.segments)
    done = 0
    for commit in commits:
        for segment in verify_commit(commit):
            done += segment.mapped.file.size
            report(done, total)
    return measure(commits)
