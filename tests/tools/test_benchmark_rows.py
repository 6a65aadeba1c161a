"""The benchmark's queries have the shapes that their rows name, and the engines do the same work on them."""

import json
import random

import pytest

from tools.benchmark import shapes
from tools.benchmark.cases import SUITES
from tools.benchmark.datasets import DATASETS, Corpus
from tools.benchmark.engines import Search, Write
from tools.benchmark.engines import tinysearch as ours
from tools.benchmark.queries import Queries
from tools.benchmark.searching import agreement, count_agreement

KINDS = {"parsed", "values", "range", "at least", "most_fields", "best_fields", "prefix"}
CASES = [case for suite in ("compound", "trees", "features") for case in SUITES[suite] if case.kind in KINDS]
CASES = [case for case in CASES if case.queries != "rare band"]  # No document of so small a corpus has it.


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("benchmark"), random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(300)]
    texts = (" ".join(rng.choices(words, k=rng.randint(8, 30))) for _ in range(2000))
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return Queries({"large": Corpus(folder / "corpus.jsonl", folder)}, {}, limit=50, seed=0, tree_seed=0)


def answers(driver, case, queries, kind):
    corpus, layout = queries.corpora["large"], DATASETS[case.dataset].layout
    index = corpus.folder / f"{case.dataset}.{driver.__name__}"
    if not index.exists():
        driver.write(Write(str(index), layout, str(corpus.file(case.dataset)), one_segment=True))
    run = driver.searcher(Search(str(index), layout, kind, case.argument, case.k, False, 1, []))
    return [list(run(text)) for text in queries.timed(case.queries)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_tantivy_finds_what_tinysearch_finds(case, queries):
    pytest.importorskip("tantivy")
    from tools.benchmark.engines import tantivy

    kind = f"count {case.kind}" if case.unlike else case.kind
    found = [answers(driver, case, queries, kind) for driver in (ours, tantivy)]
    if case.unlike:
        counts = [[matches for (matches,) in rows] for rows in found]
        assert any(counts[0])
        assert count_agreement(*counts) > 0.9
    else:
        assert any(found[0])
        assert agreement(*found) > 0.9


def test_counts_agree_by_the_smaller_over_the_larger():
    assert count_agreement([0, 4, 1, 3], [0, 2, 2, 0]) == 0.5


def test_a_shape_takes_neighbouring_words_and_keeps_its_slops_and_boosts():
    query = shapes.fill('"a c"~3 -b^2', ["red", "tea", "2"], random.Random(1))
    assert query == '"red 2"~3 -tea^2'
    assert shapes.shape_of(query) == '"a b"~3 -c^2'


def test_a_seed_replays_its_trees_and_another_draws_others(queries):
    def trees(seed):
        return Queries(queries.corpora, {}, limit=50, seed=0, tree_seed=seed).timed("trees")

    assert trees(1) == trees(1)
    assert set(map(shapes.shape_of, trees(1))) != set(map(shapes.shape_of, trees(2)))


@pytest.mark.parametrize("name", ["labels", "ranges"])
def test_no_filter_comes_twice_not_even_in_warming_up(name, queries):
    filters = [text.split("\t")[1] for text in queries.timed(name) + queries.warming(name)]
    assert len(set(filters)) == len(filters) > 100


def test_the_format_stamp_changes_only_with_what_is_written(tmp_path, monkeypatch):
    first, second = ours.format_stamp(str(tmp_path / "a")), ours.format_stamp(str(tmp_path / "b"))
    monkeypatch.setattr(ours, "schema", lambda layout: {"text": ours.tinysearch.Text(positions=False)})
    assert first == second != ours.format_stamp(str(tmp_path / "c"))
