"""Reports how far a long job has come."""

from collections.abc import Callable

from tinysearch.errors import SchemaError

Progress = Callable[[int, int], object]  # Called now and then with the bytes done, and an estimate of all.


def check_progress(progress: Progress | None) -> Progress:
    """The function to report progress to. For None, it is one that does nothing."""
    if progress is None:
        return lambda done, total: None
    if not callable(progress):
        raise SchemaError(f"progress takes a function of the bytes done and in all, got {progress!r}.")
    return progress


def counting(progress: Progress | None, total: int) -> Callable[[int], None]:
    """A function that takes the size of each step as it ends, and reports their sum."""
    report, done = check_progress(progress), 0

    def tick(size: int) -> None:
        nonlocal done
        done += size
        report(min(done, total), total)

    return tick
