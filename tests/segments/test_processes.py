"""Writers and readers in separate processes: killed, interrupted, forked, racing and unprivileged."""

import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from indexes import answers, answers_at, build, document, documents, newest, orphans

import tinysearch
from tinysearch import ClosedError, IndexWriter, LockedIndexError, Searcher
from tinysearch.segments import commit_point

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, forks and users"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),  # Forking with threads is the point.
]

# Each commit rewrites the same 40 documents and adds one, so a whole snapshot is easy to recognise.
CHURN = """
    with IndexWriter(path, SCHEMA, merge_policy=MergePolicy(2), memory_mb=0.1) as writer:
        for version in range(writer.metadata.get("version", -1) + 1, 10**9):
            writer.add_many(document(id, version) for id in [*range(40), f"kept {version}"])
            writer.commit({"version": version})
            print(version, flush=True)
"""


@contextlib.contextmanager
def running(script, path):
    header = "import sys; from indexes import *; path = sys.argv[1]\n"
    header += "from tinysearch import ClosedError, LockedIndexError, MergePolicy\n"
    roots = [Path(__file__).parent, Path(tinysearch.__file__).parent.parent]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, roots))}
    command = [sys.executable, "-c", header + textwrap.dedent(script), str(path)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, env=environment
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return out


def whole_version(opened):
    version = opened.metadata["version"]
    found = {d["id"]: d["version"] for segment in opened.segments for d in segment.documents()}
    assert found == {str(id): version for id in range(40)} | {f"kept {v}": v for v in range(version + 1)}
    return version


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_writer_stopped_at_any_moment_leaves_its_last_commit_whole(stop, tmp_path):
    path = tmp_path / "index"
    for delay in (0, 0.007, 0.019, 0.043):
        with running(CHURN, path) as process:
            acknowledged = [int(process.stdout.readline()) for _ in range(3)]
            time.sleep(delay)
            process.send_signal(getattr(signal, stop))
            process.wait(60)
            acknowledged += map(int, process.stdout.read().split())
        assert whole_version(newest(path)) - acknowledged[-1] in (0, 1)
        tinysearch.check(path)
        IndexWriter(path, lock_timeout=0, merge_policy=None).close()
        assert not orphans(path)


@pytest.mark.parametrize("victim", ["builder.write_ids", "merge.merge_text"], ids=["mid-batch", "mid-merge"])
@pytest.mark.parametrize("new", [False, True], ids=["existing", "new"])
def test_the_next_writer_clears_what_a_killed_one_left(victim, new, tmp_path):
    path = tmp_path / "index" if new else build(tmp_path / "index", range(5))
    before = documents(path)
    script = f"""
        import os
        from tinysearch.segments.merge import merger as merge
        from tinysearch.segments.write import builder
        writer = IndexWriter(path, SCHEMA, memory_mb=0.001, threads=1, merge_policy=MergePolicy(4))
        writer.add_many([document("a"), document("b")])
        {victim} = lambda *_: os.kill(os.getpid(), 9)
        writer.add_many(map(document, range(100)))
    """
    with running(script, path) as process:
        assert process.wait(120) == -signal.SIGKILL
    left = set(os.listdir(path))
    assert documents(path) == before
    IndexWriter(path, lock_timeout=0).close()
    assert documents(path) == (before or []) and not orphans(path)
    assert len(left - set(os.listdir(path))) >= 2


def test_every_open_gets_a_whole_snapshot_while_another_process_commits_and_merges(tmp_path):
    with running(CHURN, tmp_path / "index") as process:
        process.stdout.readline()
        versions, held = [0], None
        while versions[-1] < 25:
            assert process.poll() is None
            held = newest(tmp_path / "index", held if len(versions) % 2 else None)
            versions.append(whole_version(held))
    assert versions == sorted(versions)


def test_an_open_that_loses_the_race_with_clean_up_tries_again(tmp_path, monkeypatch):
    path = build(tmp_path / "index", range(5), range(3, 8))
    stale = (path / "manifest").read_bytes()
    tinysearch.compact(path)
    reads = itertools.chain([stale], itertools.repeat((path / "manifest").read_bytes()))
    monkeypatch.setattr(commit_point, "read_manifest", lambda _: next(reads))
    assert [segment.live_count for segment in newest(path).segments] == [8]


def test_a_second_writer_waits_and_then_names_the_lock(tmp_path):
    path = build(tmp_path / "index", range(5))
    script = "with IndexWriter(path) as writer: print(flush=True); input(); writer.delete(0)"
    with running(script, path) as process:
        process.stdout.readline()
        with pytest.raises(LockedIndexError, match=r"write\.lock"):
            IndexWriter(path, lock_timeout=0.1)
        print(file=process.stdin, flush=True)
        with IndexWriter(path, lock_timeout=60) as writer:
            writer.delete(1)
    assert [d["id"] for d in documents(path)] == ["2", "3", "4"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_searcher_gives_the_same_results_in_a_process_pool(method, tmp_path):
    path = build(tmp_path / "index", range(30), range(25, 40))
    context = multiprocessing.get_context(method)
    with Searcher(path) as searcher, ProcessPoolExecutor(1, context) as pool:
        expected = answers(searcher)
        build(path, ["later"])
        assert pool.submit(answers, searcher).result() == expected


def test_an_inherited_writer_refuses_and_leaves_the_lock_with_its_parent(tmp_path):
    script = """
        import gc, os
        writer = IndexWriter(path)
        writer.add(document(1))
        if not os.fork():
            for action in (lambda: writer.add(document(2)), writer.commit, writer.rollback):
                try:
                    action()
                except ClosedError as error:
                    print("parent process" in str(error))
            writer.close()
            del writer
            gc.collect()
            sys.exit()
        os.wait()
        try:
            IndexWriter(path, lock_timeout=0)
        except LockedIndexError:
            print("locked")
        writer.close()
    """
    with running(script, tmp_path / "index") as process:
        assert finish(process).split() == ["True", "True", "True", "locked"]
    assert documents(tmp_path / "index") == [document(1)]


def test_a_writer_cannot_be_pickled(tmp_path):
    with IndexWriter(tmp_path / "index") as writer, pytest.raises(ClosedError, match="another process"):
        pickle.dumps(writer)


def test_a_writer_can_finish_its_work_while_the_interpreter_exits(tmp_path):
    script = """
        import atexit
        writer = IndexWriter(path, memory_mb=0.5, merge_policy=MergePolicy(2))
        writer.add_many(map(document, range(300)))
        atexit.register(writer.close)
        atexit.register(writer.add_many, map(document, range(300, 600)))
    """
    with running(script, tmp_path / "index") as process:
        finish(process)
    assert documents(tmp_path / "index") == list(map(document, range(600)))


def test_a_read_only_index_can_be_searched_by_a_user_with_no_home():
    script = """
        import os
        os.environ["HOME"] = "/nonexistent"
        answers_at(path + "/../twin")  # The other user may be unable to read Python's own files.
        if os.getuid() == 0:
            os.setgroups([]), os.setgid(65534), os.setuid(65534)
        assert not os.access(path, os.W_OK)
        print(answers_at(path))
    """
    with tempfile.TemporaryDirectory() as folder:
        path, _ = (build(Path(folder, name), range(30), range(25, 40)) for name in ("index", "twin"))
        (path / "write.lock").unlink()
        for file in path.iterdir():
            file.chmod(0o444)
        os.chmod(folder, 0o755)
        path.chmod(0o555)
        before = {file: file.stat().st_mtime_ns for file in [path, *path.iterdir()]}
        with running(script, path) as process:
            assert finish(process).strip() == str(answers_at(path))
        assert {file: file.stat().st_mtime_ns for file in [path, *path.iterdir()]} == before
