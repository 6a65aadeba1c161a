import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tinysearch
from tinysearch.cli import main

PRODUCTS = """\
SKU,Title,About,Brand,Price,Year
k1,Red kettle,A kettle that boils water quickly,Acme,19.99,2021
k2,Blue kettle,"Small, and blue",Bolt,34.5,2019
p1,Teapot,Pours what the kettle boiled,Acme,12,2023
s1,Spoon,Stirs tea,Cole,0.25,2020
"""


class Shell:
    """Runs command lines in this process."""

    def __call__(self, line, input=None):
        """The result of a command that must succeed."""
        result = CliRunner().invoke(main, shlex.split(line), input, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    def json(self, line):
        return [json.loads(row) for row in self(f"{line} --json").stdout.splitlines()]

    def ids(self, line):
        return [hit["id"] for hit in self.json(f"search {line}")]

    def error(self, line, notes=False):
        """The message of a command that must fail, in one line and with no results."""
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code in (1, 2)
        lines = result.stderr.count("\n") - notes * result.stderr.count("Note: ")
        assert (result.stdout, lines) == ("", 1), result.output
        return result.stderr


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def shop(run):
    Path("products.csv").write_text(PRODUCTS)
    return run("index shop products.csv --id-field sku --keyword sku --keyword brand --text title^2")


@pytest.fixture
def start(run, monkeypatch):
    """Starts a command line as a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(Path(tinysearch.__file__).parent.parent))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")

    def start_process(line, **streams):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([sys.executable, "-m", "tinysearch", *shlex.split(line)], **pipes | streams)

    return start_process
