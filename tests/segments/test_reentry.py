"""A call that comes back into a writer does its whole job, or raises and changes nothing."""

import contextlib
import dis
import itertools
import linecache
import os
import random
import signal
import sys
import threading

import pytest
from faults import Disk, MeddlingDisk
from indexes import SCHEMA, assert_sound, document, documents, orphans, restore

import tinysearch
from tinysearch import ClosedError, IndexWriter, LockedIndexError, MemoryDirectory, MergePolicy, Searcher
from tinysearch.segments.merge import merger
from tinysearch.segments.write.feeder import Feeder

PACKAGE = os.path.dirname(tinysearch.__file__)
RANDOM_LINES = int(os.environ.get("TINYSEARCH_TEST_LINES", 25))
SEED = int(os.environ.get("TINYSEARCH_TEST_SEED", 0))


def versions(path):
    return {found["id"]: found["version"] for found in documents(path)}


@contextlib.contextmanager
def handling(handler):
    previous = signal.signal(signal.SIGTERM, lambda *_: handler())
    try:
        yield lambda: signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, previous)


class Program:
    """Uses a writer, and keeps what the writer has acknowledged. An absent id has the version None."""

    def __init__(self, path):
        self.path, self.durable, self.pending = path, versions(path), {}
        self.unsure = set()  # Ids whose change was cut short, or raced with a rollback.
        self.writer = IndexWriter(path, threads=1, memory_mb=0.008, merge_policy=MergePolicy(3))
        self.refused = False

    def change(self, id, version):
        self.unsure.add(id)
        pending = self.pending
        self.writer.delete(id) if version is None else self.writer.add(document(id, version))
        self.pending[id] = version
        if self.pending is pending:
            self.unsure.discard(id)

    def add(self):
        self.change("handler's", 7)

    def commit(self, method="commit"):
        promised, pending = dict(self.pending), self.pending
        getattr(self.writer, method)()
        if self.pending is pending:
            self.durable |= promised
            self.assert_kept(promised)

    def close(self):
        self.commit("close")

    def rollback(self):
        self.writer.rollback()
        self.unsure |= self.pending.keys()
        self.pending = {}

    def assert_kept(self, promised):
        found = versions(self.path)
        assert all(found.get(id) == version for id, version in promised.items() if id not in self.unsure)

    def handle(self, action):
        try:
            getattr(self, action)()
        except LockedIndexError:
            self.refused = True


def add(program):
    for id in ("1", "20", "21", "22", "23", "24"):
        program.change(id, 9)
    program.change("6", None)


def commit(program):
    program.commit()


def compact(program):
    program.commit("compact")


def run(job, action, by_signal, path, interrupting):
    program = Program(path)
    if job is not add:
        program.change("2", 8)
        program.change("30", 8)
    with handling(lambda: program.handle(action)) as send:
        try:
            with interrupting(send if by_signal else lambda: program.handle(action)):
                job(program)
        except ClosedError:
            assert action in ("close", "rollback") and not program.refused
    assert not (by_signal and program.refused)
    program.close()
    program.assert_kept(program.durable)
    assert_sound(path)
    assert not orphans(path)


each_job = pytest.mark.parametrize("job", [add, commit, compact])
each_action = pytest.mark.parametrize("action", ["close", "commit", "rollback", "add"])
each_way = pytest.mark.parametrize("by_signal", [True, False], ids=["signal", "finalizer"])


@each_job
@each_action
@each_way
def test_a_handler_at_any_io_step_loses_nothing(job, action, by_signal, original, tmp_path, use):
    @contextlib.contextmanager
    def interrupting(handler):
        disks.append(use(MeddlingDisk(len(disks), handler)))
        try:
            yield
        finally:
            use(Disk())

    disks = []
    while not disks or disks[-1].meddled:
        run(job, action, by_signal, restore(original, tmp_path / "index"), interrupting)
    assert len(disks) > 5


@contextlib.contextmanager
def tracing(on_line):
    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line":
            on_line(frame)
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(previous)


@each_job
@each_action
@each_way
def test_a_handler_at_random_lines_loses_nothing(job, action, by_signal, original, tmp_path):
    def at_line(line, visit):
        def interrupting(handler):
            visits = itertools.count()
            return tracing(lambda frame: place(frame) == line and next(visits) == visit and handler())

        return interrupting

    def place(frame):
        return frame.f_code.co_filename, frame.f_lineno

    path, visits = tmp_path / "index", {}
    for _ in range(2):  # The first run also loads the kernels.
        visits.clear()
        note = lambda frame: visits.update({place(frame): visits.get(place(frame), 0) + 1})  # noqa: E731
        run(job, action, by_signal, restore(original, path), lambda _, note=note: tracing(note))
    draw = random.Random(f"{SEED} {job.__name__} {action} {by_signal}")
    for line in draw.sample(sorted(visits), min(RANDOM_LINES, len(visits))):
        run(job, action, by_signal, restore(original, path), at_line(line, draw.randrange(visits[line])))


def test_ctrl_c_at_any_step_of_an_add_leaves_the_document_whole_or_absent():
    def is_releasing(frame):
        """Python looks for signals after a call of C, and not on its way there."""
        return linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip() in (
            "acquire()",
            "release()",
        )

    def trace(frame, event, _):
        if frame.f_code is not Feeder.add_each.__code__:
            return None
        frame.f_trace_opcodes = True
        # No signal arrives at the NOP of a nested `try`, which Python 3.11 leaves outside every handler.
        is_step = event == "opcode" and frame.f_code.co_code[frame.f_lasti] != dis.opmap["NOP"]
        if is_step and not is_releasing(frame) and next(steps) == step:
            raise KeyboardInterrupt
        return trace

    first, last, previous = document(1), {"id": "3", "text": "red tea"}, sys.gettrace()
    for step in itertools.count():
        steps, directory = itertools.count(), MemoryDirectory()
        with IndexWriter(directory, SCHEMA, threads=1) as writer:
            writer.add(first)
            sys.settrace(trace)
            try:
                with contextlib.suppress(KeyboardInterrupt):
                    writer.add({"id": "2", "title": "kettle"})
            finally:
                sys.settrace(previous)
            writer.add(last)
        assert documents(directory) in ([first, last], [first, {"id": "2", "title": "kettle"}, last])
        assert_sound(directory)
        if next(steps) <= step:
            break
    assert step > 50


def test_a_shutdown_handler_saves_the_documents_before_one_that_is_half_added(tmp_path):
    class Slow(dict):
        def items(self):
            send()

    def shut_down():
        writer.close()
        sys.exit()

    writer = IndexWriter(tmp_path, SCHEMA)
    with handling(shut_down) as send, pytest.raises(SystemExit):
        writer.add_many([document(1), document(2), {**document(3), "more": Slow()}])
    assert documents(tmp_path) == [document(1), document(2)]
    assert_sound(tmp_path)


def test_a_document_that_commits_whenever_it_is_read_is_added_once(tmp_path):
    class Lazy(dict):
        def items(self):
            writer.commit()
            return super().items()

    with IndexWriter(tmp_path) as writer:
        writer.add_many([document(1), {**document(2), "more": Lazy(a=1)}, document(3)])
    assert documents(tmp_path) == [document(1), {**document(2), "more": {"a": 1}}, document(3)]
    assert (writer.counts.added, writer.counts.replaced) == (3, 0)


def test_a_handler_is_back_in_place_after_every_call(tmp_path):
    with handling(print), IndexWriter(tmp_path) as writer:
        handler = signal.getsignal(signal.SIGTERM)
        writer.add(document(1))
        writer.compact(progress=lambda *_: None)
        assert signal.getsignal(signal.SIGTERM) is handler


def test_the_feed_of_add_many_may_commit_and_close(tmp_path):
    def feed():
        yield document(1)
        writer.commit()
        assert len(Searcher(tmp_path)) == 1
        yield document(2)
        writer.close()
        yield document(3)

    writer = IndexWriter(tmp_path)
    with pytest.raises(ClosedError):
        writer.add_many(feed())
    assert documents(tmp_path) == [document(1), document(2)]


def test_a_progress_callback_may_change_and_commit(original):
    def progress(*_):
        id = next(ids)
        writer.delete(id)
        writer.add(document(f"new {id}"))
        writer.commit()
        assert f"new {id}" in versions(original)
        with pytest.raises(LockedIndexError, match="merging"):
            writer.compact()

    ids = itertools.count()
    with IndexWriter(original, merge_policy=MergePolicy(2)) as writer:
        writer.compact(progress=progress)
    calls = next(ids)
    assert calls > 1 and [*versions(original)] == [
        *map(str, range(calls, 10)),
        *(f"new {id}" for id in range(calls)),
    ]
    assert_sound(original)


def test_an_error_in_a_progress_callback_is_its_own_and_leaves_the_writer_usable(original):
    def progress(*_):
        raise BrokenPipeError

    with IndexWriter(original) as writer:
        with pytest.raises(BrokenPipeError):
            writer.compact(progress=progress)
        writer.add(document("new"))
    assert "new" in versions(original) and not orphans(original)


def test_a_commit_that_is_rolled_back_under_its_feet_does_not_return(original, monkeypatch):
    real = merger.merge_text
    monkeypatch.setattr(merger, "merge_text", lambda *arguments: send() or real(*arguments))
    writer = IndexWriter(original, threads=1, merge_policy=MergePolicy(3))
    writer.add(document("new"))
    with handling(writer.rollback) as send, pytest.raises(ClosedError, match="rolled back"):
        writer.commit()
    monkeypatch.undo()
    writer.close()
    assert "new" not in versions(original)


def test_a_handler_need_not_wait_for_a_merge_in_the_background(original, monkeypatch):
    def endless_merge(*arguments):
        os.kill(os.getpid(), signal.SIGTERM)
        while True:
            arguments[-1]()  # Its tick, which raises once it is cancelled.

    monkeypatch.setattr(merger, "merge_text", endless_merge)
    writer = IndexWriter(original, merge_policy=MergePolicy(3))
    writer.add(document("new"))
    with handling(writer.close):
        writer.close()
    assert "new" in versions(original) and not orphans(original)


def test_a_finalizer_on_the_writers_own_thread_is_refused_and_does_not_hang(original, monkeypatch):
    def finalize_and_merge(*arguments):
        for call in (writer.close, lambda: writer.add(document(1)), lambda: writer.delete(1)):
            with pytest.raises(LockedIndexError, match="from inside"):
                call()
        threads.append(threading.current_thread())
        real(*arguments)

    real, threads = merger.merge_text, []
    monkeypatch.setattr(merger, "merge_text", finalize_and_merge)
    with IndexWriter(original, merge_policy=MergePolicy(2)) as writer:
        pass
    assert threads and threading.main_thread() not in threads
    assert_sound(original)
