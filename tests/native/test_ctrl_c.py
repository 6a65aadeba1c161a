"""No Ctrl-C is lost during a search. Python drops one that strikes in a finalizer, so none may run."""

import gc
import inspect
import itertools
import sys

import pytest

from tinysearch import Fuzzy, IndexWriter, Integer, Keyword, Searcher, Text, parse


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("index")
    with IndexWriter(path, {"text": Text(), "brand": Keyword(), "year": Integer()}) as writer:
        writer.add_many({"id": n, "text": "red kettle", "brand": "ab"[n % 2], "year": n} for n in range(3))
    return path


def interrupt_at(call, action):
    """Raise Ctrl-C as the action enters its n-th Python function. Say whether it had so many."""
    calls = itertools.count()

    def strike(frame, event, _):
        # A generator is entered to be closed too, but no signal is handled then.
        if event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR and next(calls) == call:
            raise KeyboardInterrupt

    sys.setprofile(strike)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert next(calls) <= call, f"The Ctrl-C at call {call} was lost."
    return False


@pytest.mark.parametrize(
    "search",
    [
        lambda searcher: searcher.search("kettle", sort="-year", filter={"brand": "a"}),
        lambda searcher: [(hit.doc, hit.snippet()) for hit in searcher.search(parse('"red kettle" ket*'))],
        lambda searcher: searcher.search(Fuzzy("ketle")),
        lambda searcher: searcher.search("kettle", facets=["brand"]).facets,
    ],
    ids=["sorted", "parsed", "fuzzy", "facets"],
)
def test_a_ctrl_c_at_any_call_of_a_search_is_raised(path, search):
    searcher = Searcher(path)
    search(searcher)
    gc.collect()  # Other tests' garbage may have finalizers.
    assert next(call for call in itertools.count() if not interrupt_at(call, lambda: search(searcher))) > 10


def test_dropping_a_searcher_runs_no_python_code(path):
    searchers = [Searcher(path)]
    searchers[0].search("kettle", sort="year")
    assert not interrupt_at(0, searchers.clear)


def test_no_finalizer_runs_from_opening_a_searcher_to_closing_it(path):
    def session():
        with Searcher(path) as searcher:
            searcher.search("kettle", sort="year")[0].snippet()
            searcher.refresh()

    session()
    gc.collect()  # Other tests' garbage.
    entered = set()
    sys.setprofile(lambda frame, event, _: event == "call" and entered.add(frame.f_code))
    session()
    sys.setprofile(None)
    classes = [value for value in gc.get_objects() if isinstance(value, type)]
    finalizers = {getattr(vars(kind).get("__del__"), "__code__", None) for kind in classes}
    assert [code for code in entered if code in finalizers or "weakref" in code.co_filename] == []
