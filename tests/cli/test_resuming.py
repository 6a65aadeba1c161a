"""A run that is interrupted and resumed gives the index that one run gives."""

import json
import os
import random
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import tinysearch
from tinysearch import IndexWriter, Searcher
from tinysearch.cli import main

INPUTS = "a.csv notes b.jsonl c.csv --skip-bad --commit-every 7"


@pytest.fixture
def inputs(run):
    """Row ids, a folder, repeated ids, bad records, and fields whose kinds change on the way."""
    draw = random.Random(0)
    Path("a.csv").write_text("title,n\n" + "".join(f"row {n},{n}\n" for n in range(20)))
    Path("notes").mkdir()
    for n in range(9):
        Path(f"notes/{n}.md").write_text(f"note {n}")
    rows = [
        {"id": draw.randrange(25), "n": draw.choice([n, n + 0.5, [{}]]), "text": f"t{n}"} for n in range(40)
    ]
    Path("b.jsonl").write_text("\n".join([*map(json.dumps, rows[:20]), "{", *map(json.dumps, rows[20:])]))
    Path("c.csv").write_text("id,code\n" + "".join(f"c{n},{n}\n" for n in range(15)))


def state(index):
    found = tinysearch.check(index)
    documents = [document | {"stamp": 0} for document in Searcher(index).documents()]
    return repr(documents), found.fields, found.metadata


def interrupt(line, monkeypatch, commits):
    """Run the command, with a Ctrl-C after so many commits."""
    real, left = IndexWriter.commit, iter(range(commits - 1, -1, -1))

    def commit(*arguments):
        real(*arguments)
        if not next(left):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(IndexWriter, "commit", commit)
        return CliRunner().invoke(main, line.split())


@pytest.mark.parametrize("commits", [1, 2, 3, 5, 8])
def test_any_number_of_interruptions_gives_the_same_index(run, inputs, monkeypatch, commits):
    monkeypatch.setattr("tinysearch.sources.files.SETTLING_SECONDS", 10**6)  # The same for both runs.
    for name in ("whole", "parts"):
        with IndexWriter(name) as writer:
            writer.commit({"owner": "us"})
    run(f"index whole {INPUTS}")
    kept = 0
    while (result := interrupt(f"index parts {INPUTS} --resume", monkeypatch, commits)).exit_code:
        assert result.exit_code == 130
        if tinysearch.stats("parts").metadata == {"owner": "us"}:
            assert "committed all its documents" in result.stderr
            break
        kept += 7 * commits
        assert f"committed its first {kept} documents. To go on" in result.stderr
    assert kept and state("parts") == state("whole")


def test_a_run_that_is_killed_at_random_gives_the_same_index(run, start):
    draw = random.Random(0)
    rows = ({"id": draw.randrange(2000), "text": f"word{n}"} for n in range(3000))
    Path("docs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("index whole docs.jsonl")
    for _ in range(2):
        with start("index parts docs.jsonl --commit-every 20 --resume --verbose") as process:
            next(line for line in process.stderr if b"Commit" in line)
            time.sleep(draw.random() / 50)
            process.kill()
    assert "resuming after" in run("index parts docs.jsonl --resume").stderr
    assert state("parts") == state("whole")


def test_rows_that_a_finished_file_has_lost_are_still_deleted(run, inputs, monkeypatch):
    run("index shop a.csv")
    Path("a.csv").write_text("title,n\nonly,1\n")
    interrupt("index shop a.csv c.csv --commit-every 7", monkeypatch, 1)
    run("index shop a.csv c.csv --resume")
    assert len(Searcher("shop")) == 16


def test_other_files_or_flags_and_pipes_are_refused(run, inputs, monkeypatch):
    interrupt("index shop a.csv --commit-every 7", monkeypatch, 1)
    assert "have changed" in run.error("index shop a.csv --resume --keyword n2")
    assert "have changed" in run.error("index shop a.csv c.csv --resume")
    assert "pipe" in run.error("index shop - --resume")
    os.utime("a.csv", (0, 0))
    assert "have changed" in run.error("index shop a.csv --resume")
    assert len(Searcher("shop")) == 7


def test_a_bad_record_also_says_how_much_is_kept(run, inputs):
    Path("bad.jsonl").write_text('{"id": 1}\n{"id": 2}\n{"id": 3}\n{')
    assert "committed its first 2 documents" in run.error("index shop bad.jsonl --commit-every 2")
    assert "Nothing of this run was committed" in run.error("index other bad.jsonl --commit-every 9")
