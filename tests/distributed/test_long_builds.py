"""What an operator sees of a build: skipped files, progress, a cluster with no workers, and Ctrl-C."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster
from sharded_corpus import write_files

import tinysearch
from tinysearch import StorageError
from tinysearch.distributed import build
from tinysearch.distributed.cluster import LOOPBACK, PATIENCE


def test_an_unchanged_folder_is_skipped(client, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for number in range(6):
        (notes / f"{number}.md").write_text(f"Note {number}")
    build(tmp_path / "index", notes, shards=2, client=client)
    (notes / "3.md").write_text("Another")
    report = build(tmp_path / "index", notes, client=client, delete=[os.path.realpath(notes / "4.md")])
    assert (report.added, report.replaced, report.unchanged, report.documents) == (1, 1, 4, 6)


def test_progress_comes_from_the_workers(client, tmp_path):
    files, steps = write_files(tmp_path, [{"id": n, "text": "tea " * 100} for n in range(12000)]), []
    build(tmp_path / "index", files, shards=2, client=client, progress=lambda *step: steps.append(step))
    size = files[0].stat().st_size
    assert steps == sorted(steps) and steps[-1] == (size, size) and any(0 < done < size for done, _ in steps)


def test_the_workers_flushes_are_logged_here(client, tmp_path, caplog):
    files = write_files(tmp_path, [{"id": number} for number in range(20)])
    with caplog.at_level("INFO", "tinysearch"):
        build(tmp_path / "index", files, shards=2, client=client)
    assert (caplog.text.count("Flushed"), caplog.text.count("Commit 1 of")) == (2, 1)


def test_a_cluster_with_no_workers_gives_a_notice_and_then_an_error(tmp_path, caplog):
    files = write_files(tmp_path, [{"id": "a"}])
    idle = LocalCluster(n_workers=0, host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0")
    with (
        idle,
        Client(idle, set_as_default=False) as client,
        dask.config.set({PATIENCE: "0.2s"}),
        pytest.raises(StorageError, match=r"no workers for 0.2 s. Start some"),
    ):
        build(tmp_path / "index", files, shards=2, client=client)
    assert caplog.text.count("has no workers. Waiting") == 1 and not (tmp_path / "index").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a process group")
def test_ctrl_c_gives_one_line_and_leaves_nothing(tmp_path):
    [file] = write_files(tmp_path, [{"id": n, "text": "tea"} for n in range(200_000)])
    command = [sys.executable, "-m", "tinysearch", "index", tmp_path / "index", file, "--shards", "1"]
    root = Path(tinysearch.__file__).parents[1]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, cwd=root, start_new_session=True
    ) as process:
        while not list(tmp_path.glob("index/*/*.spool")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.01)
        os.killpg(process.pid, signal.SIGINT)
        told = process.stderr.read()
    assert (process.returncode, told.count("\n")) == (130, 1), told
    assert not (tmp_path / "index").exists()
