"""Keeps a program's signal handlers waiting while a writer is halfway through a change."""

import contextlib
import os
import signal
from collections.abc import Callable
from types import FrameType

# Those by which a program is asked to stop, or to save its work.
NAMES = "SIGTERM SIGINT SIGHUP SIGQUIT SIGBREAK SIGUSR1 SIGUSR2 SIGALRM"
SIGNALS = [getattr(signal, name) for name in NAMES.split() if hasattr(signal, name)]


class HeldSignals:
    """Python runs a handler between any two steps of the main thread, where it would find the writer busy.

    Only handlers that the program has set are held. Ctrl-C's KeyboardInterrupt stays prompt.
    """

    def __init__(self) -> None:
        self._handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
        self._arrived: dict[int, FrameType | None] = {}
        self._holder: int | None = None  # The process, since a forked child would never release them.

    def hold(self) -> None:
        self._holder = os.getpid()
        for number in SIGNALS:
            handler = signal.getsignal(number)
            if callable(handler) and handler not in (signal.default_int_handler, self._receive):
                self._handlers[number] = handler
                try:
                    signal.signal(number, self._receive)
                except ValueError:  # This is not the main thread, so no handler interrupts it.
                    self._handlers.clear()
                    return

    def release(self) -> None:
        """Put the handlers back, and run those whose signals came. Each runs even if another raises."""
        self._holder = None
        for number, handler in self._handlers.items():
            if signal.getsignal(number) == self._receive:
                signal.signal(number, handler)
        if arrived := self._arrived:
            self._arrived = {}
            with contextlib.ExitStack() as calls:
                for number, frame in reversed(arrived.items()):
                    calls.callback(self._handlers[number], number, frame)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self._holder == os.getpid():
            self._arrived[number] = frame
        else:
            self._handlers[number](number, frame)
