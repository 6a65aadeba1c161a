"""tinysearch index."""

import json
import shutil
from pathlib import Path

import pytest

from tinysearch import BM25, Float, IndexWriter, Integer, Keyword, Searcher, Text
from tinysearch.cli.indexing import FORMATS
from tinysearch.sources.options import SUFFIXES


def save(name, *documents):
    Path(name).write_text("".join(f"{d if isinstance(d, str) else json.dumps(d)}\n" for d in documents))


def held(index):
    with Searcher(index) as searcher:
        return {document.pop("id"): document for document in searcher.documents()}


def test_flags_declare_fields_and_the_summary_names_the_inferred(shop):
    assert shop.stdout.splitlines() == [
        "Added 4, replaced 0, skipped 0. shop holds 4 documents.",
        "Inferred fields: about (text), price (float), year (integer)",
    ]
    assert dict(Searcher("shop").schema) == {
        "sku": Keyword(),
        "title": Text(weight=2),
        "about": Text(),
        "brand": Keyword(),
        "price": Float(),
        "year": Integer(),
    }


def test_every_format_can_be_named():
    assert list(SUFFIXES) == FORMATS


def test_a_later_file_is_read_by_the_fields_that_the_index_has(run, shop):
    Path("more.csv").write_text("sku,title,about,brand,year\nk1,1984,2001,7,2024\nn1,451,3,8,2024\n")
    [summary] = run.json("index shop more.csv --id-field sku")
    assert (summary["added"], summary["replaced"], summary["documents"]) == (1, 1, 5)
    assert held("shop")["k1"] == {"sku": "k1", "title": "1984", "about": "2001", "brand": "7", "year": 2024}


def test_settings_stay_with_the_index(run):
    save("a.jsonl", {"id": 1, "title": "Häuser"})
    run("index i a.jsonl --analyzer german --k1 0.9")
    run("index i a.jsonl --text title^3 --text body --b 0.4")
    searcher = Searcher("i")
    assert dict(searcher.schema) == {"title": Text("german", weight=3), "body": Text("german")}
    assert searcher.similarity == BM25(k1=0.9, b=0.4)


def test_a_flag_for_a_field_that_no_document_has_is_pointed_out(run):
    save("a.jsonl", {"id": 1, "tag": "tea"})
    assert 'no document has the field "tagg"' in run("index i a.jsonl --keyword tagg --keyword tag").stderr


def test_a_document_that_the_writer_refuses_is_named_and_nothing_is_committed(run, shop):
    before = held("shop")
    save("bad.jsonl", {"id": "a", "year": 1}, "", {"id": "b", "year": "soon"}, {"id": "c"})
    error = run.error("index shop bad.jsonl")
    assert "bad.jsonl, line 3" in error
    assert "Fix the row or pass --text year" in error
    assert held("shop") == before
    run.error("index new bad.jsonl --integer year")
    assert not Path("new").exists()


def test_skip_bad_counts_what_the_reader_and_the_writer_refuse(run):
    save("bad.jsonl", {"id": "a", "n": 1}, "{oops", {"id": "b", "n": 1.5}, {"id": []}, {"id": "c"})
    result = run("index i bad.jsonl --skip-bad --integer n")
    assert "Added 2, replaced 0, skipped 3 bad." in result.stdout
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == [
        f" skipped bad.jsonl, line {n}" for n in (2, 3, 4)
    ]
    assert list(held("i")) == ["a", "c"]


@pytest.mark.parametrize("bad", ["{oops", {"id": True}])
def test_commit_every_keeps_whole_commits_across_files(run, bad):
    save("a.jsonl", *({"id": n} for n in range(15)))
    save("b.jsonl", *({"id": n} for n in range(15, 25)), bad)
    assert "b.jsonl, line 11" in run.error("index i a.jsonl b.jsonl --commit-every 10")
    assert list(held("i")) == list(map(str, range(20)))


def test_a_file_without_ids_that_lost_a_row_leaves_no_duplicate(run):
    save("a.jsonl", {"text": "tea"}, {"text": "jam"}, {"text": "bun"})
    save("b.jsonl", {"text": "pie"}, {"text": "egg"}, {"text": "ham"})
    run("index i a.jsonl b.jsonl")
    save("a.jsonl", {"text": "tea"}, {"text": "bun"})
    run("index i a.jsonl")
    assert sorted(doc["text"] for doc in held("i").values()) == ["bun", "egg", "ham", "pie", "tea"]
    save("a.jsonl")  # What a failed export leaves.
    run("index i a.jsonl")
    assert len(held("i")) == 5


def test_indexing_a_folder_again_follows_its_changes(run, tmp_path):
    for name in ["notes/same.md", "notes/changed.md", "notes/sub/gone.txt", "notes2/other.md"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("tea")
    run("index i notes notes2")
    Path("notes/changed.md").write_text("jam")
    Path("notes/new.md").write_text("bun")
    shutil.rmtree("notes/sub")
    shutil.rmtree("notes2")
    assert "Added 1, replaced 1, skipped 1 unchanged. i holds 5" in run(f"index i {tmp_path}/notes/").stdout
    assert "skipped 3 unchanged, deleted 1. i holds 4" in run("index i ./notes --prune").stdout
    assert "no such file or folder" in run.error("index i notes2 --prune")
    assert sorted(Path(id).name for id in held("i")) == ["changed.md", "new.md", "other.md", "same.md"]


def test_a_note_that_cannot_be_read_is_skipped_and_not_pruned(run):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("tea")
    run("index i notes")
    Path("notes/a.txt").write_bytes(b"caf\xe9")
    assert "--encoding" in run.error("index i notes --prune")
    assert "skipped 1 bad. i holds 1 document." in run("index i notes --prune --skip-bad").stdout


def test_a_locked_index_is_an_error(run, shop):
    with IndexWriter("shop"):
        assert "lock" in run.error("index shop products.csv --lock-timeout 0")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index i nowhere.csv", "nowhere.csv: there is no such file"),
        ("index . products.csv", "folder"),
        ("index products.csv products.csv", "products.csv"),
        ("index i", "Missing argument"),
        ("index i ''", "Missing argument"),
        ("index i products.csv --columns ,", "6 cells for 2 columns"),
        ("index i .", "no files to index"),
        ("index i products.csv --encoding klingon", "no text encoding 'klingon'"),
        ("index i products.csv --analyzer klingon", "klingon"),
        ("index i products.csv --text title^big", "not a number"),
        ("index i products.csv --text year --integer year", "two ways"),
        ("index i products.csv --schema products.csv", "not a schema"),
        ("index i products.csv --delimiter ab", "one ASCII character"),
        ("index i products.csv --b 2", "b must be a number from 0 to 1"),
        *[
            (f"index i products.csv --{flag} ''", "empty")
            for flag in ("id-field", "analyzer", "columns", "keyword")
        ],
        ("index '' products.csv", "it is empty"),
        ("index i . --format csv --prune", "--prune is for folders of text"),
        ("index i products.csv --include '*.md'", "--include has no effect"),
        ("index i products.csv --records docs", "--records has no effect"),
        ("index i products.csv --row-ids --id-field sku", "Give one of them"),
        ("index i products.csv --force", "--force has no effect"),
        ("index i products.csv --shards 2 --threads 4", "--threads has no effect"),
        ("index i products.csv --format jsonl --delimiter ,", "--delimiter has no effect"),
        ("index i products.csv --format text --id-field sku", "--id-field has no effect"),
        ("index i products.csv --prune", "--prune is for folders"),
        ("index i products.csv --shards 2 --commit-every 5", "Drop --commit-every"),
        ("index shop products.csv --integer title", "cannot become"),
    ],
)
def test_a_mistake_is_one_line_and_creates_nothing(run, shop, line, cause):
    before = sorted(Path().rglob("*"))
    assert cause in run.error(line)
    assert sorted(Path().rglob("*")) == before


def test_a_sharded_index_answers_every_command_as_a_single_one(run, shop):
    pytest.importorskip("distributed")
    flags = "--id-field sku --keyword sku --keyword brand --text title^2"
    assert run(f"index parts products.csv {flags} --shards 2").stdout.startswith("Added 4, replaced 0")
    for index in ("shop", "parts"):
        assert run.json(f"delete {index} k2")[0]["deleted"] == 1
    run("merge parts whole")
    run("check parts")
    assert (
        run.json("search parts kettle") == run.json("search whole kettle") == run.json("search shop kettle")
    )


def test_files_that_are_gone_get_a_note_until_they_are_pruned(run):
    Path("notes").mkdir()
    for name in ("a.txt", "b.txt"):
        Path("notes", name).write_text("tea")
    assert run("index i notes").stderr == ""
    Path("notes/b.txt").unlink()
    assert "1 deleted file, such as" in run("index i notes").stderr
    assert run("index i notes --prune").stderr == run("index i notes").stderr == ""


def test_advice_goes_by_the_field_and_not_by_the_words_of_the_value(run):
    save("a.jsonl", {"id": 1, "n": 1}, {"id": 2, "n": " holds dates "})
    assert run.error("index i a.jsonl --integer n").endswith("Fix the row or pass --text n.\n")


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("a.jsonl --analyzer german", '"text" keeps its analyzer'),
        ("a.jsonl --date-format %d/%m/%Y", "--date-format had no effect"),
        ("a.jsonl --decimal ,", "--decimal had no effect"),
        ("unnamed --columns id,text", "--columns has no effect"),
    ],
)
def test_a_flag_that_turns_out_to_change_nothing_is_pointed_out(run, line, note):
    for name in ("a.jsonl", "unnamed"):
        save(name, {"id": 1, "text": "tea"})
    run("index i a.jsonl")
    assert note in run(f"index i {line}").stderr
