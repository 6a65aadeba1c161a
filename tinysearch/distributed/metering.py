"""Carries the progress of tasks from the workers to a callback in the caller's thread."""

import contextlib
import os
from collections.abc import Callable, Iterator

from distributed import Client, get_worker

from tinysearch.segments.progress import Progress, check_progress

# mypy: disable-error-code="no-untyped-call"

STEP_BYTES = 1 << 20  # Less is not worth a message.


class Meter:
    """A task's end: it takes the bytes done. Each task unpickles its own. With no topic it is silent."""

    def __init__(self, topic: str | None = None) -> None:
        self._topic, self._unsent = topic, 0.0

    def add(self, size: float) -> None:
        self._unsent += size
        if self._topic and self._unsent >= STEP_BYTES:
            get_worker().log_event(self._topic, self._unsent)
            self._unsent = 0


@contextlib.contextmanager
def metering(client: Client, progress: Progress | None) -> Iterator[tuple[Meter, Callable[[int], None]]]:
    """A meter for tasks, and a function that reports what they have done, given the total."""
    report, topic, done = check_progress(progress), f"tinysearch-{os.urandom(8).hex()}", [0.0]

    def receive(event: tuple[float, float]) -> None:
        done[0] += event[1]

    with contextlib.ExitStack() as stack:
        if progress:
            client.subscribe_topic(topic, receive)
            stack.callback(client.unsubscribe_topic, topic)
        yield Meter(topic if progress else None), lambda total: _report(report, done[0], total)


def _report(progress: Progress, done: float, total: int) -> None:
    progress(min(int(done), total), total)  # A task that runs twice counts twice.
