"""The eval and tune commands, and the flags of the ranking aids."""

from pathlib import Path

import pytest

JUDGED = "shop queries.tsv qrels.txt"


@pytest.fixture(autouse=True)
def judged(shop):
    Path("queries.tsv").write_text("1\tkettle\n2\tboiled kettle\n")
    Path("qrels.txt").write_text("1 0 p1 1\n2 0 p1 1\n")


def test_eval_prints_the_means_and_writes_a_run(run):
    lines = run(f"eval {JUDGED} --run out.run").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["queries", "nDCG@10", "MAP", "MRR", "Recall@100"]
    ranked = [line.split()[2] for line in Path("out.run").read_text().splitlines() if line[0] == "1"]
    assert ranked == run.ids("shop kettle")


def test_eval_takes_measures_and_ranking_options(run):
    assert run.json(f"eval {JUDGED} --measure R@10") == [{"queries": 2, "R@10": 1}]
    assert run.json(f"eval {JUDGED} --measure R@10 --field title --per-query") == [
        {"queries": 2, "R@10": 0, "per_query": {"R@10": {"1": 0, "2": 0}}}
    ]


def test_the_aids_have_flags(run):
    assert run.ids("shop red") == ["k1"]
    assert set(run.ids("shop red --feedback")) == {"k1", "k2", "p1"}
    plain, near = (run.json(f"search shop red kettle {flag}")[0]["score"] for flag in ("", "--proximity"))
    assert near > plain
    Path("queries.tsv").write_text("1\tred\n2\tred\n")
    assert [run.json(f"eval {JUDGED} {flag}")[0]["Recall@100"] for flag in ("", "--feedback")] == [0, 1]


def test_tune_changes_the_index_only_with_save(run):
    [before] = run.json(f"eval {JUDGED}")
    assert "queries it did not tune on" in run(f"tune {JUDGED} --plot map.png").stdout
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    assert run.json(f"eval {JUDGED}") == [before]
    [tuned] = run.json(f"tune {JUDGED} --save")
    assert tuned["before"] == pytest.approx(before["nDCG@10"])
    assert tuned["before"] < tuned["fitted"] == pytest.approx(run.json(f"eval {JUDGED}")[0]["nDCG@10"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval shop missing.tsv qrels.txt", "missing.tsv"),
        ("eval shop qrels.txt queries.tsv", "queries.tsv, line 1"),
        (f"eval {JUDGED} --measure best", "Cannot measure 'best'"),
        (f"eval {JUDGED} --encoding none", "none"),
        (f"eval {JUDGED} --run qrels.txt", "would be overwritten"),
        (f"tune {JUDGED} --plot nowhere/map.png", "nowhere"),
        (f"eval {JUDGED} --run shop/manifest", "inside the index"),
        (f"eval {JUDGED} --run -", "Name a file"),
        (f"tune {JUDGED} --measure MAP --measure MRR", "2 times"),
        (f"tune {JUDGED} --plot map.doc", ".png"),
        ("search shop kettle --feedback --count", "--feedback"),
    ],
)
def test_a_mistake_gets_one_line(run, line, message):
    assert message in run.error(line)


def test_a_flag_drops_the_hit_that_is_the_query_itself(run):
    Path("queries.tsv").write_text("k1\tred kettle\nk2\tblue kettle\n")
    Path("qrels.txt").write_text("k1 0 k2 1\nk2 0 k1 1\n")
    for command, key in [("eval", "P@1"), ("tune", "before")]:
        line = f"{command} {JUDGED} --measure P@1"
        assert [run.json(f"{line} {flag}")[0][key] for flag in ("", "--ignore-identical-ids")] == [0, 1]
