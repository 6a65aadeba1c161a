"""The `tinysearch` command. A command's module is imported when it runs, and the engine later still."""

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from tinysearch import __version__
from tinysearch.cli.options import examples
from tinysearch.cli.output import announce_compiling, printable, tell
from tinysearch.errors import TinysearchError

COMMANDS = {
    "index": "indexing.index_files",
    "search": "searching.search",
    "explain": "searching.explain",
    "delete": "deleting.delete",
    "export": "exporting.export",
    "stats": "maintaining.stats",
    "check": "repairing.check",
    "compact": "maintaining.compact",
    "reindex": "reindexing.reindex",
    "merge": "maintaining.merge",
    "sync": "maintaining.sync",
    "salvage": "repairing.salvage",
    "eval": "evaluating.evaluate",
    "tune": "evaluating.tune",
    "warm": "installing.warm",
    "completion": "installing.completion",
}
INTERRUPTED = 130  # The shell's status for Ctrl-C.


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(".")
        command: click.Command = getattr(importlib.import_module(f"tinysearch.cli.{module}"), name)
        return command

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with one_line_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> None:
        for name in ("stdin", "stdout", "stderr"):
            if getattr(sys, name) is None:  # The parent process closed it.
                setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A document may hold any character.
        with one_line_errors(), announce_compiling():
            super().invoke(ctx)
            sys.stdout.flush()


@contextlib.contextmanager
def one_line_errors() -> Iterator[None]:
    """Report a user's mistake or a failure of the system. A traceback is left only for a bug of ours."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tinysearch"
        _fail(f"{error.format_message()} See {command} --help.", error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except BrokenPipeError:
        _discard_output()  # The reader, `head` perhaps, has all that it wants.
        sys.exit(0)
    except TinysearchError as error:
        _fail(str(error), 1, error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        _fail(cause, 1, error)
    except MemoryError as error:
        _fail("Out of memory. The index is as it was at the last commit.", 1, error)
    except KeyboardInterrupt as error:
        _fail("Interrupted. The index is as it was at the last commit.", INTERRUPTED, error)


def _fail(message: str, status: int, error: BaseException | None = None) -> None:
    message = " ".join([message, *getattr(error, "__notes__", [])])
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    tell(f"Error: {printable(message)}")
    sys.exit(status)


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    "tinysearch",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples(
        "tinysearch index notes.idx ~/notes",
        'tinysearch search notes.idx "red kettle"',
        "tinysearch search --help",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Index files, and search them with BM25."""
    # No command does linear algebra, and numpy would spend part of its import on a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
