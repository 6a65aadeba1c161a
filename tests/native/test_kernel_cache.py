"""The cache never runs stale or damaged code, and is never needed."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tinysearch.native import cache
from tinysearch.native.checking import CHECKED
from tinysearch.native.kernel import Kernel

pytestmark = pytest.mark.skipif(CHECKED, reason="checked code names its lines, so a comment changes it")

SOURCE = """
import numpy as np
from tinysearch import limits
from tinysearch.native import Struct, cast, inline, kernel, routine, size_of, u8

STEP = 1
TABLE = np.array([0, 10], np.uint8)

class Inner(Struct):
    first: int

class Outer(Struct):
    inner: Inner

@inline
def innermost(n: int) -> int:
    return n + STEP + cast(u8, TABLE)[1] + size_of(Outer) + limits.QUERY_NESTING

@routine
def inner(n: int) -> int:
    return innermost(n) * 2

@kernel
def entry(n: int) -> int:
    return inner(n)
"""
ANSWER = 138
ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSEARCH_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(folder, caplog, monkeypatch):
    """Define the kernel afresh, as a new process would. Give its result, and whether it was compiled."""
    caplog.set_level(logging.INFO, cache.LOGGER)
    monkeypatch.setattr(Kernel, "all", [])

    def run(source=SOURCE):
        caplog.clear()
        module = {"__name__": __name__}
        exec(source, module)
        return module["entry"](0), bool(caplog.records)

    return run


def test_a_kernel_is_compiled_once(run):
    assert [run(), run(), run("# A comment.\n" + SOURCE)] == [
        (ANSWER, True),
        (ANSWER, False),
        (ANSWER, False),
    ]


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("n + STEP", "n - STEP", ANSWER - 4),
        ("* 2", "* 3", ANSWER // 2 * 3),
        ("STEP = 1", "STEP = 2", ANSWER + 2),
        ("[0, 10]", "[0, 11]", ANSWER + 2),
        ("first: int", "first: int\n    second: int", ANSWER + 16),
    ],
)
def test_a_change_to_anything_that_it_reaches_compiles_it_again(run, old, new, answer):
    run()
    assert run(SOURCE.replace(old, new)) == (answer, True)
    assert run() == (ANSWER, False)


@pytest.mark.parametrize("module", ["limits", "tinysearch.limits"])
def test_a_change_to_another_modules_constant_compiles_it_again(run, monkeypatch, module):
    source = "import tinysearch\n" + SOURCE.replace("limits.", f"{module}.")
    run(source)
    monkeypatch.setattr("tinysearch.limits.QUERY_NESTING", 51)
    assert run(source) == (ANSWER + 2, True)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: data[:-1] + bytes([data[-1] ^ 1])],
)
def test_a_damaged_file_is_a_miss_and_is_mended(run, folder, damage):
    run()
    [file] = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(ANSWER, True), (ANSWER, False)]


def test_kernels_run_where_nothing_is_writable(run, folder):
    folder.write_text("A file in the folder's place stops even the superuser.")
    assert [run(), run()] == [(ANSWER, True), (ANSWER, True)]


def test_the_first_folder_that_takes_the_file_keeps_it(run, folder, tmp_path, monkeypatch):
    folder.touch()
    monkeypatch.setattr(cache, "folders", lambda: [folder, tmp_path / "user"])
    assert [run(), run()] == [(ANSWER, True), (ANSWER, False)]


def test_a_process_that_finds_its_kernels_never_imports_numba(run):
    run()
    script = f"import sys\n__name__ = {__name__!r}\n{SOURCE}\nprint(entry(0), 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == f"{ANSWER} False\n"


def test_kernels_compile_where_numba_is_switched_off_and_leave_it_off(folder):
    script = SOURCE.replace("return inner(n)", "return max(min(inner(n), 200), int(abs(n / 2)))")
    script += "print(entry(0)); import numba; print(numba.config.DISABLE_JIT)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment, text=True)
    assert printed.split() == [str(ANSWER), "1"]


def test_warming_reaches_every_module_that_has_a_kernel():
    script = """
from tinysearch.cli import main
from tinysearch.native.kernel import Kernel
Kernel.load = lambda kernel: print(kernel.function.__code__.co_filename)
main(["warm"])
"""
    reached = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).splitlines()
    sources = (ROOT / "tinysearch").rglob("*.py")
    assert {str(path) for path in sources if b"\n@kernel\n" in path.read_bytes()} == set(reached[:-1])
