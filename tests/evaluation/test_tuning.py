"""Tuning finds a planted gain, claims none from noise, and saves what it found."""

import pytest

from tinysearch import BM25, IndexWriter, InputError, Searcher, Text, TfIdf
from tinysearch.evaluation import Setting, evaluate, save_setting, tune
from tinysearch.evaluation.heat_map import heat_map
from tinysearch.sharding.updates import updating

QUERIES = {f"q{n}": f"w{n}" for n in range(10)}
TITLED = {f"q{n}": {f"titled{n}": 1} for n in range(10)}
DOCUMENTS = [
    document
    for n in range(10)
    for document in (
        {"id": f"wordy{n}", "title": "other", "text": f"w{n} w{n} pad"},
        {"id": f"titled{n}", "title": f"w{n}", "text": "pad pad pad"},
    )
]


@pytest.fixture
def path(tmp_path):
    with IndexWriter(tmp_path, {"title": Text("plain", positions=False), "text": Text("plain")}) as writer:
        writer.add_many(DOCUMENTS)
        writer.commit({"source": "test"})
    return tmp_path


def test_a_planted_gain_is_found_and_saved(path):
    tuning = tune(Searcher(path), QUERIES, TITLED, "MRR")
    assert tuning.best == Setting(BM25(), {"title": 3, "text": 1})
    assert (tuning.before, tuning.fitted, tuning.held_out, tuning.gain) == (0.5, 1, 1, 0.5)
    save_setting(path, tuning.best)
    saved = Searcher(path)
    assert saved.schema["title"] == Text("plain", weight=3, positions=False)
    assert saved.metadata == {"source": "test"}
    assert evaluate(saved, QUERIES, TITLED).means["MRR"] == 1


def test_a_query_never_helps_to_choose_the_setting_that_scores_it(path):
    # The two queries want opposite weights, so each is scored by what is worst for it.
    tuning = tune(Searcher(path), QUERIES, {"q0": {"titled0": 1}, "q1": {"wordy1": 1}}, "MRR")
    assert (tuning.folds, tuning.before, tuning.fitted, tuning.held_out) == (2, 0.75, 0.75, 0.5)


def test_length_normalisation_is_tuned(tmp_path):
    with IndexWriter(tmp_path) as writer:
        for n in range(10):
            writer.add({"id": f"short{n}", "text": f"w{n}"})
            writer.add({"id": f"long{n}", "text": f"w{n} w{n}" + " pad" * 40})
    tuning = tune(Searcher(tmp_path), QUERIES, {f"q{n}": {f"long{n}": 1} for n in range(10)}, "MRR")
    assert tuning.best.similarity.b < 0.75
    assert (tuning.grid[1.2, 0.75], tuning.grid[1.2, 0], tuning.held_out) == (0.5, 1, 1)


@pytest.mark.parametrize("similarity", [BM25(1.1, 0.7, "most_fields"), TfIdf(mode="most_fields")])
def test_settings_that_nothing_beats_stay(path, similarity):
    IndexWriter(path, similarity=similarity).close()
    tuning = tune(Searcher(path), QUERIES, TITLED, "Recall@10")
    assert tuning.best == tuning.start
    assert tuning.best.similarity.mode == "most_fields"


def test_one_query_is_too_few(path):
    with pytest.raises(InputError, match="two judged queries"):
        tune(Searcher(path), QUERIES, {"q0": {"titled0": 1}})


def test_a_setting_is_saved_to_every_shard(tmp_path):
    with updating(tmp_path) as update:
        shares = [lambda writer, n=n: writer.add_many(DOCUMENTS[n::2]) for n in range(2)]
        update.publish([update.staging.revise(n, add) for n, add in enumerate(shares)])
    save_setting(tmp_path, Setting(BM25(0.9, 0.3), {"title": 5}))
    searcher = Searcher(tmp_path)
    assert [commit.similarity for commit in searcher.reader.commits] == [BM25(0.9, 0.3)] * 2
    assert searcher.search("w1", k=2).ids == ["titled1", "wordy1"]


def test_the_heat_map_puts_each_score_at_its_k1_and_b(path):
    tuning = tune(Searcher(path), QUERIES, TITLED, "MRR")
    tuning.grid[2.0, 0.15] = 0.123
    axes = heat_map(tuning).axes[0]
    column, row = next(text.get_position() for text in axes.texts if text.get_text() == "0.123")
    assert (axes.get_yticklabels()[row].get_text(), axes.get_xticklabels()[column].get_text()) == (
        "2",
        "0.15",
    )
    assert axes.images[0].get_array()[row, column] == 0.123
