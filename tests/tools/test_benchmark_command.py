"""The benchmark runs from end to end with no peer installed, and the corpus resampler keeps its promise."""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tools.benchmark.report import Row, markdown
from tools.benchmark.searching import agreement
from tools.corpus import spliced

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def corpus(tmp_path):
    rng = random.Random(0)
    words = [f"Word{n}," for n in range(60)]
    path = tmp_path / "corpus.jsonl"
    path.write_text(
        "".join(json.dumps({"text": " ".join(rng.choices(words, k=12))}) + "\n" for _ in range(200))
    )
    return path


def run(*arguments):
    result = subprocess.run([sys.executable, "-m", *arguments], cwd=PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_benchmark_measures_tinysearch_and_names_a_missing_peer(corpus, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.delenv("LUCENE_JAR", raising=False)
    work = tmp_path / "work"
    options = ["--engines=tinysearch,lucene", "--rows=^keywords, k=10$|two threads|^size w", "--passes=1"]
    table = run("tools.benchmark", corpus, "--work", work, "--limit=20", *options)

    rows = {row["name"]: row for row in json.loads((work / "results.json").read_text())["rows"]}
    assert list(rows) == [
        "keywords, k=10",
        "keywords, k=10, p99",
        "search_many, two threads",
        "size with positions, nothing stored",
    ]
    assert all("tinysearch" in row["best"] for row in rows.values())
    assert rows["keywords, k=10"]["ratio"] is None
    assert rows["search_many, two threads"]["agreement"] == {"one thread": 1.0}
    assert "lucene: not installed" in table
    assert "search_many, two threads" in (work / "results.svg").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_benchmark_prints_the_worst_trees_and_a_row_that_it_leaves_out(corpus, tmp_path):
    pytest.importorskip("matplotlib")
    options = ["--engines=tinysearch", "--rows=trees|Chinese", "--passes=1", "--limit=50", "--seed=7"]
    table = run("tools.benchmark", corpus, "--work", tmp_path / "work", *options)
    assert table.count("| random trees, among the worst: ") == 5
    assert "--seed 7 draws the same random trees" in table
    assert "left out (it needs --chinese)" in table


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_benchmark_indexes_documents_from_memory_and_nested_ones(corpus, tmp_path):
    pytest.importorskip("matplotlib")
    options = ["--engines=tinysearch", "--suite=documents", "--rows=Arrow|nested|code", "--passes=1"]
    table = run("tools.benchmark", corpus, "--work", tmp_path / "work", *options)
    assert "| index with metadata, from Arrow |" in table and "| index nested JSON |" in table
    assert "left out (it needs --code)" in table


def test_ratio_is_to_the_fastest_peer_of_each_pass():
    best, first = {"tinysearch": 10, "lucene": 25, "pisa": 40}, {"tinysearch": 20, "lucene": 90, "pisa": 40}
    assert "| lucene | 2.5x (2x) | 3x missed |" in markdown([Row("row", "µs", 3, best, first)], [])


def test_agreement_counts_missing_hits_against_an_engine():
    assert agreement([["1", "2", "3"], [], ["4"]], [[3, 1], [], []]) == 0.5


def test_resampling_multiplies_every_word_without_repeating_passages(corpus, tmp_path):
    run("tools.corpus", "resample", corpus, tmp_path / "larger.jsonl", "--times=3")
    before, after = texts(corpus), texts(tmp_path / "larger.jsonl")
    assert Counter(" ".join(after).split()) == Counter(" ".join(before * 3).split())
    assert len(after) == 600
    assert len(set(after)) > 580


def test_chinese_is_resampled_at_its_punctuation():
    lines = ["兰叶春葳蕤，桂华秋洁。", "欣欣此生意，自尔佳节。"]
    assert list(spliced(iter(lines), random.Random(1))) == [
        "兰叶春葳蕤，自尔佳节。",
        "欣欣此生意，桂华秋洁。",
    ]
