"""A searcher that is refreshed while others refresh or close it."""

import threading

import pytest
from small_indexes import searcher_of

import tinysearch.searcher
from tinysearch import ClosedError, IndexWriter, Searcher


@pytest.mark.parametrize("step", ["open_commits", "IndexReader"])
def test_a_refresh_sees_every_earlier_commit_while_other_threads_refresh(tmp_path, monkeypatch, step):
    def commit(id):
        with IndexWriter(tmp_path) as writer:
            writer.add({"id": id})

    commit("a")
    searcher, seen, real = Searcher(tmp_path), [], getattr(tinysearch.searcher, step)
    other = threading.Thread(target=lambda: (searcher.refresh(), seen.append(len(searcher))))
    other_has_begun, first_is_done = threading.Event(), threading.Event()

    def interleaved(*arguments):
        """Each thread stalls after the step, so that the one with the older commit finishes first."""
        result = real(*arguments)
        if threading.current_thread() is other:
            other_has_begun.set()
            first_is_done.wait(10)
        else:
            if step == "open_commits":
                commit("c")
            other.start()
            other_has_begun.wait(10 if step == "open_commits" else 0.2)
        return result

    commit("b")
    monkeypatch.setattr(tinysearch.searcher, step, interleaved)
    searcher.refresh()
    first_is_done.set()
    other.join()
    assert seen == [len(searcher)] == [3 if step == "open_commits" else 2]


@pytest.mark.parametrize("step", ["open_commits", "IndexReader"])
@pytest.mark.parametrize("closer", ["another thread", "a signal handler"])
def test_a_searcher_that_is_closed_during_a_refresh_stays_closed(tmp_path, monkeypatch, step, closer):
    searcher, real = searcher_of(tmp_path, ["tea"]), getattr(tinysearch.searcher, step)
    searcher_of(tmp_path, ["jam"])

    def closing(*arguments):
        if closer == "another thread":
            thread = threading.Thread(target=searcher.close)
            thread.start()
            thread.join()
        else:
            searcher.close()
        return real(*arguments)

    monkeypatch.setattr(tinysearch.searcher, step, closing)
    for use in (searcher.refresh, searcher.count):
        with pytest.raises(ClosedError):
            use()
