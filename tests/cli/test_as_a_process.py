"""What only a real process shows: pipes, terminals and signals."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import click
import pytest

from tinysearch import IndexNotFoundError, IndexWriter, Searcher, __version__
from tinysearch.cli import COMMANDS, main
from tinysearch.native import cache

pty = pytest.importorskip("pty")


@pytest.fixture
def on_terminal(start):
    def shown_by(line):
        screen, terminal = pty.openpty()
        with start(line, stdout=terminal, stderr=terminal), open(screen, "rb", buffering=0) as file:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # How Linux says that the other end is closed.
                while chunk := file.read(4096):
                    shown += chunk
        return shown.decode()

    return shown_by


def test_a_terminal_gets_highlights_and_none_of_a_documents_escapes(on_terminal, monkeypatch):
    with IndexWriter("i") as writer:
        writer.add({"id": "\x1b]0;x\a", "title": "[bold]\x1b[2J", "text": "<b>kettles</b> & [red]co"})
    shown = on_terminal("search i kettle")
    assert f"<b>{click.style('kettles', fg='yellow', bold=True)}</b> & [red]co" in shown
    assert r"[bold]\x1b[2J" in shown
    assert not re.search("\x1b(?!\\[\\d+m)|\a", shown)
    monkeypatch.setenv("NO_COLOR", "1")
    assert on_terminal("search i kettle") == click.unstyle(shown).split("feature.\r\n")[-1]


def test_only_a_terminal_hears_of_compiling_and_just_once(start, on_terminal, monkeypatch):
    Path("t.csv").write_text("id,text\na,tea\n")
    assert start("index first t.csv").communicate()[1] == b""
    for folder in filter(Path.is_dir, cache.folders()):  # All but two kernels, to keep this quick.
        shutil.copytree(
            folder, "cache", ignore=shutil.ignore_patterns("*delimited*", "*checksum*"), dirs_exist_ok=True
        )
    monkeypatch.setenv("TINYSEARCH_CACHE_DIR", "cache")
    shown = on_terminal("index i t.csv")
    assert (shown.count("Compiling kernels"), "Indexing" in shown) == (1, True)
    assert "Compiling" not in on_terminal("index second t.csv")


@pytest.mark.parametrize("line", ["export i", "search i tea -k 5000", "stats i"])
def test_a_closed_pipe_ends_a_command_quietly(start, line):
    with IndexWriter("i") as writer:
        writer.add_many({"id": n, "text": "tea " * 20} for n in range(5000))
    with start(line) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def committed(index):
    with contextlib.suppress(IndexNotFoundError):
        return len(Searcher(index))


def test_a_feed_is_committed_as_it_comes_and_ctrl_c_keeps_those_commits(start):
    with start("index i - --commit-every 2") as process:
        process.stdin.write(b'{"text": "tea"}\n' * 3)
        process.stdin.flush()
        while committed("i") != 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().count(b"\n")) == (130, 1)
    assert committed("i") == 2


def test_text_survives_an_ascii_locale(start, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    start("index i").communicate("id,text\na,tea 茶\n".encode())
    assert "tea 茶" in start("search i tea --json").communicate()[0].decode()
    assert rb"tea \u8336" in start("search i tea").communicate()[0]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_examples_that_use_real_options(run, name):
    help = run(f"{name} --help").stdout
    examples = re.findall(rf"tinysearch {name}\b([^|<>#)\n]*)", help.partition("Examples:")[2])
    options = {
        spelling
        for option in main.get_command(None, name).params
        for spelling in (*option.opts, *option.secondary_opts)
    }
    assert examples
    assert set(re.findall(r" (--[\w-]+)", " ".join(examples))) <= options


def test_version_and_completion(run, start, monkeypatch):
    assert run("--version").stdout == f"tinysearch {__version__}\n"
    assert "_TINYSEARCH_COMPLETE" in run("completion zsh").stdout
    words = {
        "_TINYSEARCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "tinysearch search --sy",
        "COMP_CWORD": "2",
    }
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    assert start("").communicate()[0] == b"plain,--syntax\n"
