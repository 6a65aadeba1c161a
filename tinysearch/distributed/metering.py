"""Carries the progress and the log of a build's tasks from the workers to the caller."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from distributed import Client, get_worker

from tinysearch.segments.progress import Progress, check_progress

# mypy: disable-error-code="no-untyped-call"

STEP_BYTES = 1 << 20  # Less is not worth a message.
LOGGERS = ("tinysearch.flush", "tinysearch.merge")  # A draft's commits are none of the index's.


class Meter:
    """A task's end. Each task unpickles its own. With no topic it is silent."""

    def __init__(self, topic: str | None = None) -> None:
        self._topic, self._unsent = topic, 0.0
        self._caller = os.getpid()
        self._level = logging.getLogger("tinysearch.merge").getEffectiveLevel()

    def add(self, size: float) -> None:
        """So many more bytes are done."""
        self._unsent += size
        if self._topic and self._unsent >= STEP_BYTES:
            get_worker().log_event(self._topic, self._unsent)
            self._unsent = 0

    @contextlib.contextmanager
    def forwarding_log(self) -> Iterator[None]:
        """Send on what this thread logs, unless the caller's process is this one."""
        thread = threading.get_ident()

        def forward(record: logging.LogRecord) -> bool:
            if record.thread == thread:
                get_worker().log_event(self._topic, (record.name, record.levelno, record.getMessage()))
            return record.thread != thread

        with contextlib.ExitStack() as stack:
            for logger in map(
                logging.getLogger, LOGGERS if self._topic and self._caller != os.getpid() else ()
            ):
                logger.setLevel(self._level)
                logger.addFilter(forward)
                stack.callback(logger.removeFilter, forward)
            yield


@contextlib.contextmanager
def metering(client: Client, progress: Progress | None) -> Iterator[tuple[Meter, Callable[[int], object]]]:
    """A meter for tasks, and a function that reports what they have done, given the total."""
    report, topic, done = check_progress(progress), f"tinysearch-{os.urandom(8).hex()}", 0.0

    def receive(event: tuple[float, Any]) -> None:
        nonlocal done
        match event[1]:
            case name, level, message:
                logging.getLogger(name).log(level, "%s", message)
            case size:
                done += size

    client.subscribe_topic(topic, receive)
    try:
        yield Meter(topic), lambda total: report(min(int(done), total), total)  # A task may run twice.
    finally:
        client.unsubscribe_topic(topic)
