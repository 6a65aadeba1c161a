"""What commands print: results on standard output, progress and notes on standard error.

Text from documents, ids and file names goes through `printable`, so it never acts on a terminal.
"""

import contextlib
import datetime
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

from tinysearch.sizes import file_size

# Controls, line separators, the marks that reorder text, and surrogates, which no encoding can write.
ACTIVE = "\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
UNPRINTABLE = re.compile(f"[\x00-\x1f{ACTIVE}]")
ACTIVE_IN_JSON = re.compile(f"[{ACTIVE}]")


def printable(text: object) -> str:
    """The text on one line, with control characters spelt out."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], " ".join(re.split("[\t\r\n]+", str(text))))


def styled(text: str, **style: Any) -> str:
    """The text in colour on a terminal, unless NO_COLOR is set."""
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else click.style(text, **style)


def emit(text: str = "") -> None:
    sys.stdout.write(text + "\n")


def tell(text: str) -> None:
    click.echo(text, file=sys.stderr)


def tell_notes(*notes: str) -> None:
    for note in notes:
        tell(f"Note: {printable(note)}")


def json_line(value: Any) -> bytes:
    """Strict JSON on one line, in UTF-8. Dates and the like become strings, and NaN null."""
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError):
        text = _ENCODER.encode(_plain(value))
    if not text.isascii() or "\x7f" in text:
        text = ACTIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode() + b"\n"


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if value - value == 0 else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def emit_json(value: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_line(value))


def table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Print rows in aligned columns, those of numbers to the right."""
    cells = [[f"{cell:,}" if type(cell) is int else printable(cell) for cell in row] for row in rows]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(len, column)) for column in columns]
    numeric = [
        all(re.fullmatch(r"([-+]?\d[\d,.]*( ?[\w%]+)?)?", cell) for cell in column[1:] or column)
        for column in columns
    ]
    for row in cells:
        padded = (
            cell.rjust(width) if right and place else cell.ljust(width)
            for place, (cell, width, right) in enumerate(zip(row, widths, numeric, strict=True))
        )
        emit(indent + "  ".join(padded).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def pace(rate: float | None, seconds_left: float | None, unit: str | None) -> str:
    if not rate:
        return ""
    amount = f"{rate:,.{0 if rate >= 10 else 1}f} {unit}" if unit else file_size(rate)
    left = "" if seconds_left is None else f", {datetime.timedelta(seconds=round(seconds_left))} left"
    return f"{amount}/s{left}"


@contextlib.contextmanager
def progress_bar(title: str, unit: str | None = None) -> Iterator[Callable[..., None]]:
    """A bar on a terminal, and nothing elsewhere. It counts bytes, unless it has another `unit`.

    Call the result as `(done, total)`, or with a detail too.
    """
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import console, progress, text

    class Pace(progress.ProgressColumn):
        def render(self, task: progress.Task) -> text.Text:
            return text.Text(pace(task.speed, task.time_remaining, unit))

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        Pace(),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    with bar:
        task = bar.add_task(title, total=None, detail="")
        yield lambda done, total, detail="": bar.update(
            task, completed=done, total=total or None, detail=detail
        )


@contextlib.contextmanager
def progress(title: str) -> Iterator[Callable[[], None]]:
    """A bar for a count of steps. Call the result after each."""
    steps = iter(range(1, sys.maxsize))
    with progress_bar(title, "steps") as show:
        yield lambda: show(next(steps), None)


@contextlib.contextmanager
def showing_log(verbose: bool) -> Iterator[None]:
    """Show the engine's warnings as notes, and if `verbose` each flush, merge and commit."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno >= logging.WARNING:
                tell_notes(record.getMessage())
            elif verbose and record.name != "tinysearch.compile":
                tell(f"{datetime.datetime.now():%H:%M:%S} {printable(record.getMessage())}")

    logger, handler = logging.getLogger("tinysearch"), Handler()
    level = logger.level
    logger.setLevel(logging.INFO if verbose else level)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextlib.contextmanager
def announce_compiling() -> Iterator[None]:
    """On a terminal, say once why this run is slow to start."""
    if not sys.stderr.isatty():
        yield
        return
    import logging

    logger = logging.getLogger("tinysearch.compile")

    def announce(record: logging.LogRecord) -> bool:
        logger.removeFilter(announce)
        tell("Compiling kernels for this machine. This happens once for each feature.")
        return True

    logger.setLevel(logging.INFO)
    logger.addFilter(announce)
    try:
        yield
    finally:
        logger.removeFilter(announce)
