"""Background threads for a writer, or none."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class ThisThread(threading.local):
    is_worker = False


this_thread = ThisThread()


def _become_worker() -> None:
    this_thread.is_worker = True


class Workers:
    """Starts tasks in the order given, on `count` threads. With none, `submit` runs the task itself."""

    def __init__(self, count: int = 0, job: str = "") -> None:
        self._pool = ThreadPoolExecutor(count, f"tinysearch-{job}", _become_worker) if count else None

    def submit(self, task: Callable[[], T]) -> Future[T]:
        if self._pool:
            try:
                return self._pool.submit(task)
            except RuntimeError:  # Pools stop with the main thread; other threads and `atexit` go on.
                self._pool.shutdown()
                self._pool = None
        done: Future[T] = Future()
        try:
            done.set_result(task())
        except Exception as error:
            done.set_exception(error)
        return done

    def stop(self) -> None:
        """Wait for the tasks that are running, and drop the rest."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None
