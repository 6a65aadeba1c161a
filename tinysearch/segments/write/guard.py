"""Lets one call at a time change a writer, whichever thread, handler, callback or finalizer makes it."""

import threading
from collections.abc import Callable
from types import TracebackType
from typing import TypeVar

from tinysearch.errors import ClosedError, LockedIndexError, StorageError
from tinysearch.segments.workers import this_thread
from tinysearch.segments.write.signals import HeldSignals

T = TypeVar("T")


class Stopped(BaseException):
    """Carries an error out of a change that it has left sound, past all that would take it for a failure."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Guard:
    """Other threads wait for `mutex`. The thread that has it can still come back in, by one of these ways:

    - A signal handler is held back until the call ends or pauses, and then finds the writer free.
    - A progress callback is called in a pause.
    - Anything else, such as a finalizer, finds the writer `busy` and is refused, with nothing changed.
    """

    def __init__(self, path: str) -> None:
        self.mutex = threading.RLock()
        self.mutex_calls = self.mutex.acquire, self.mutex.release  # Twice as quick as `with`, for `add`.
        self.busy = False
        self.refusal: str | None = None  # Why the writer takes no more changes.
        self.rollbacks = 0
        self._path = path
        self._signals = HeldSignals()  # Those of the innermost call.

    def run(self, call: Callable[[], T]) -> T:
        """Make a call that nothing else can enter.

        It is no context manager, because Ctrl-C can strike where one of those would never exit.
        """
        self.check_thread()
        signals = HeldSignals()
        try:
            with self.mutex:
                if self.busy:
                    raise self._entered_again()
                outer = self._signals
                try:
                    signals.hold()
                    self._signals, self.busy = signals, True
                    return call()
                finally:
                    self._signals, self.busy = outer, False
        finally:
            signals.release()

    def change(self, change: Callable[[], T]) -> T:
        """Run a call that is one change."""

        def guarded() -> T:
            with self:
                return change()

        return self.run(guarded)

    def pause(self, callback: Callable[[], object] | None = None) -> None:
        """Let waiting handlers and the callback use the writer. Only for where its state is whole."""
        signals, rollbacks = self._signals, self.rollbacks
        try:
            try:
                self.busy = False
                signals.release()
                if callback:
                    callback()
                signals.hold()
            finally:
                self.busy = True
            self.check_usable()
            if self.rollbacks != rollbacks:
                raise ClosedError(
                    f"The writer of {self._path} was rolled back before this call had finished."
                )
        except BaseException as error:
            raise Stopped(error) from None

    def check_usable(self) -> None:
        if self.refusal:
            raise ClosedError(self.refusal)

    def check_thread(self) -> None:
        """A finalizer can run on a writer's own thread, and would wait there for those who wait for it."""
        if this_thread.is_worker:
            raise self._entered_again()

    def __enter__(self) -> None:
        """Begin a change, within `run`."""
        self.check_usable()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        """Every step can be tried again after a StorageError. After anything else, its state is unknown."""
        if isinstance(error, Stopped):
            raise error.error from error.error.__cause__
        if error is not None and not isinstance(error, StorageError):
            self.refusal = (
                f"The writer of {self._path} was interrupted by {type(error).__name__} in the middle of a "
                "change. Call rollback(), then repeat the changes since the last commit."
            )

    def _entered_again(self) -> LockedIndexError:
        return LockedIndexError(
            f"The writer of {self._path} was called from inside one of its own changes, as by a finalizer. "
            "This call did nothing. Make it again when the change has ended."
        )
