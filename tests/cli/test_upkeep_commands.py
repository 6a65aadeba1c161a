"""tinysearch delete, export, stats, check, compact and merge."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner

import tinysearch
from tinysearch import BM25, Date, IndexWriter, Searcher, Text
from tinysearch.cli import main
from tinysearch.cli.output import pace


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("k1 s1 k1 absent", ["k2", "p1"]),
        ("--query kettle --filter brand=Acme", ["k2", "s1"]),
        ("--query title:kettle --syntax", ["p1", "s1"]),
        ("--filter year<2021", ["k1", "p1"]),
    ],
)
def test_delete_removes_what_its_dry_run_counts(run, shop, line, left):
    assert run(f"delete shop {line} --dry-run").stdout.startswith("Would delete 2 documents.")
    assert run(f"delete shop {line}").stdout.startswith("Deleted 2 documents.")
    assert list(Searcher("shop").ids()) == left


def test_delete_never_takes_everything_or_creates_an_index(run, shop):
    assert "Give either" in run.error("delete shop")
    assert "Give either" in run.error("delete shop k1 --query kettle")
    assert run("delete shop --query ''").stdout == "Deleted 0 documents.\n"
    assert "nowhere" in run.error("delete nowhere k1")
    assert not Path("nowhere").exists()


@pytest.mark.parametrize("file", ["docs.jsonl", "docs.jsonl.gz"])
def test_an_export_reads_back_to_the_same_index(run, file):
    documents = [
        {"id": "a", "title": "Häuser \x9b\ud800", "day": date(2024, 1, 2), "n": 3, "_id": "x"},
        {"id": "b", "title": ["Haus", "Hof"], "day": "2024-01-03", "n": Decimal("3.50"), "none": None},
        {"id": "c", "day": datetime(2024, 1, 2, 3, tzinfo=UTC), "raw": {1: b"\xff", "big": 10**30}},
    ]
    schema = {"title": Text("german", weight=2), "day": Date()}
    with IndexWriter("old", schema, analyzer="plain", similarity=BM25(k1=0.5)) as writer:
        writer.add_many(documents)
    run(f"export old -o {file}")
    run(f"index new {file} --schema {file}.schema.json")
    old, new = Searcher("old"), Searcher("new")
    assert list(new.documents()) == documents
    assert (new.schema, new.similarity) == (old.schema, old.similarity)


def test_export_refuses_to_lose_fields_unless_forced(run):
    with IndexWriter("i", {"text": Text(stored=False)}) as writer:
        writer.add({"id": "a", "text": "tea", "n": 1})
    Path("docs.jsonl").write_text("earlier")
    assert "--force" in run.error("export i -o docs.jsonl")
    assert Path("docs.jsonl").read_text() == "earlier"
    assert "inside the index" in run.error("export i --force -o i/manifest")
    assert "missing/docs.jsonl" in run.error("export i --force -o missing/docs.jsonl")
    assert run("export i --force").stdout == '{"id": "a", "n": 1}\n'


def test_stats_and_compact_show_deletes_going(run, shop):
    run("index shop products.csv --id-field sku")
    with IndexWriter("shop", merge_policy=None) as writer:
        writer.add({"id": "k1", "title": "Green kettle"})
    [before] = run.json("stats shop")
    assert (before["documents"], before["deleted"], len(before["segments"])) == (4, 1, 2)
    assert before["fields"]["brand"]["type"] == "keyword"
    assert "4 documents and 1 deleted in 2 segments" in run("stats shop").stdout
    assert run("compact shop --dry-run").stdout.splitlines()[-1].split()[:4] == ["Estimate", "4", "0", "1"]
    assert run.json("stats shop") == [before]
    [change] = run.json("compact shop")
    assert (change["before"], [change["after"]]) == (before, run.json("stats shop"))
    assert (change["after"]["deleted"], len(change["after"]["segments"])) == (0, 1)


def test_merge_lets_the_later_source_win_and_spares_an_existing_index(run, shop):
    with IndexWriter("later") as writer:
        writer.add({"id": "k1", "about": "Green"})
    run("merge shop later both")
    assert (len(Searcher("both")), run.ids("both green")) == (4, ["k1"])
    assert "already holds an index" in run.error("merge shop later")


def test_check_names_the_damaged_file(run, shop):
    assert "OK" in run("check shop").stdout
    [segment] = Path("shop").glob("*.segment")
    damaged = bytearray(segment.read_bytes())
    damaged[len(damaged) // 3] ^= 1
    segment.write_bytes(damaged)
    assert segment.name in run.error("check shop")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("delete shop --filter brand!=", "no value"),
        ("delete shop --filter 'brand>= '", "no value"),
        ("delete shop --filter ''", "Cannot read the filter"),
        ("delete shop --query red --query kettle", "2 times"),
        ("delete shop --filter brand=Acme --all", "--all has no effect"),
        ("delete shop k1 --syntax", "--syntax has no effect"),
        ("merge shop ''", "it is empty"),
        ("export shop -o ''", "it is empty"),
        ("export shop -o products.csv", "JSON Lines"),
        ("export shop --schema -", "Name a file"),
        ("export shop -o missing/docs.jsonl --schema schema.json", "missing/docs.jsonl"),
        ("export shop -o copy/manifest", "inside the index"),
    ],
)
def test_a_slip_changes_no_file(run, shop, line, cause):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    run("merge shop copy")
    before = files()
    assert cause in run.error(line)
    assert files() == before


@pytest.mark.parametrize(("ids", "piped"), [("''", None), ("-", ""), ("-", "\n\n")])
def test_no_ids_delete_nothing_and_a_dry_run_says_so(run, shop, ids, piped):
    assert run(f"delete shop {ids} --dry-run", piped).stdout == "Would delete 0 documents.\n"
    assert run(f"delete shop {ids}", piped).stdout == "Deleted 0 documents.\n"


def test_piped_ids_join_the_others(run, shop):
    run("delete shop k1 -", "k2\r\np1\r\n")
    assert list(Searcher("shop").ids()) == ["s1"]


def test_an_export_through_a_link_keeps_the_link_and_the_files_privacy(run, shop):
    Path("private").touch(0o600)
    Path("docs.jsonl.zst").symlink_to("private")
    run("export shop -o docs.jsonl.zst")
    assert Path("docs.jsonl.zst").is_symlink() and Path("private").stat().st_mode & 0o777 == 0o600
    assert Path("private").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    run("index new docs.jsonl.zst --schema docs.jsonl.zst.schema.json")
    assert list(Searcher("new").documents()) == list(Searcher("shop").documents())


def test_check_lists_all_the_damage_and_salvage_says_what_was_lost(run, shop):
    with tinysearch.IndexWriter("shop", merge_policy=None) as writer:
        writer.add({"id": "k1", "title": "Green kettle"})
        writer.delete("s1")
    lost = [min(Path("shop").glob("*.segment"), key=lambda file: file.stat().st_size)]
    lost += Path("shop").glob("*.deletes")
    for file in lost:
        file.unlink()
    result = CliRunner().invoke(main, ["check", "shop", "--json"])
    found = json.loads(result.stdout)
    assert (result.exit_code, found["ok"]) == (1, False)
    assert {Path(each["path"]).name for each in found["damage"]} == {file.name for file in lost}
    result = CliRunner().invoke(main, ["check", "shop"])
    assert result.stderr.count("is missing") == 2 and "2 damaged files" in result.stderr
    assert "Pass --force" in run.error("salvage shop new")
    told = run("salvage shop new --force").stdout
    assert (
        "Kept 4 documents in new, and lost 1." in told and "maybe deleted or replaced: k1, k2, p1, s1" in told
    )
    assert run.json("salvage shop newer --force")[0]["lost"] == 1


def test_sync_says_what_it_copied(run, shop):
    assert run("sync shop copy").stdout.startswith("Copied 2 files, ")
    assert run("sync shop copy").stdout == "copy is up to date.\n"
    assert run.json("sync shop copy") == [{"files": 0, "bytes": 0}]


@pytest.mark.parametrize(
    "line", ["index shop products.csv", "delete shop k1", "compact shop", "sync copy shop", "merge copy shop"]
)
def test_each_command_that_writes_waits_for_the_lock_as_long_as_it_is_told(run, shop, line):
    run("sync shop copy")
    with tinysearch.IndexWriter("shop"):
        assert "after 0.01 s" in run.error(f"{line} --lock-timeout 0.01")


def test_verbose_shows_flushes_merges_and_commits(run, shop):
    Path("more.jsonl").write_text('{"id": "k1", "title": "Green kettle"}')
    told = run("index shop more.jsonl --verbose").stderr
    assert all(step in told for step in ("Flushed 1 documents", "Merged 1 segments", "Commit 2 of"))
    assert run("index shop more.jsonl").stderr == ""


def test_a_pace_has_a_rate_and_the_time_left():
    assert pace(52e6, 3725.2, None) == "52.0 MB/s, 1:02:05 left"
    assert (pace(1234.5, None, "documents"), pace(None, None, None)) == ("1,234 documents/s", "")


def test_a_dry_run_counts_as_the_delete_does_and_not_as_a_search(run):
    Path("docs.jsonl").write_text('{"id": 1, "text": "INV-204"}\n{"id": 2, "text": "INV-205"}')
    run("index bills docs.jsonl")
    assert run.ids("bills INV-204") == ["1", "2"]
    assert [run.json(f"delete bills --query INV-204 {flag}")[0]["deleted"] for flag in ("--dry-run", "")] == [
        1,
        1,
    ]
