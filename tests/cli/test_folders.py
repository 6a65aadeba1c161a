"""tinysearch index on a folder: which files it takes, their fields, and what it reads again."""

import os
import pickle
import random
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tinysearch import IndexWriter, Searcher
from tinysearch.sources import pieces, read, source


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def tea(*names):
    save(dict.fromkeys(names, "tea"))


def held():
    return sorted(doc["path"] for doc in Searcher("i").documents())


def names(ids):
    return [Path(id).name for id in ids]


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are read. Every file counts as written long ago."""
    monkeypatch.setattr("tinysearch.sources.files.SETTLING_SECONDS", -1)
    seen, document = [], source.file_details
    monkeypatch.setattr(source, "file_details", lambda path, *a: seen.append(path.name) or document(path, *a))
    return seen


def test_notes_pages_and_code_are_taken_and_settings_and_keys_are_not(run):
    tea("f/a.md", "f/b.html", "f/c.PY", "f/d.rs", "f/.e.py")
    tea("f/id_rsa", "f/x.pem", "f/x.yaml", "f/x.json", "f/x.env", "f/x.toml")
    assert "left out 6 files of another type" in run("index i f").stderr
    assert held() == ["a.md", "b.html", "c.PY", "d.rs"]


def test_binary_files_are_counted_and_one_bad_file_does_not_stop_the_rest(run):
    save({"f/a.md": "tea", "f/film.ts": b"G\0\xff", "f/x.txt": b"\0", "f/old.c": b"caf\xe9"})
    result = run("index i f")
    assert "Added 1, replaced 0, skipped 2 binary and 1 bad" in result.stdout
    assert "old.c, line 1" in result.stderr
    assert "binary" in run.error("index i f/x.txt")


def test_a_note_says_how_many_files_wanted_the_extra(run, monkeypatch):
    tea("f/a.md", "f/b.pdf", "f/c.docx")
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    monkeypatch.setitem(sys.modules, "docx2python", None)
    assert (
        'left out 2 files of PDF or Word, such as b.pdf. They need the "documents"' in run("index i f").stderr
    )


def test_gitignore_is_honoured_as_git_does(run):
    save(
        {
            "f/.gitignore": "\ufeffbuild/\r\n*.gen.py\n/top.md\n!\n",
            "f/sub/.gitignore": "!keep.gen.py\nlocal.md",
        }
    )
    save({"f/build/.gitignore": "!a.md"})
    tea("f/build/a.md", "f/top.md", "f/x.gen.py", "f/sub/y.gen.py", "f/sub/local.md", "f/sub/build/b.md")
    tea("f/local.md", "f/sub/top.md", "f/sub/keep.gen.py")
    assert "left out 6 paths that .gitignore names" in run("index i f").stderr
    assert held() == ["local.md", "sub/keep.gen.py", "sub/top.md"]
    run("index i f --no-ignore")
    assert len(held()) == 9


@pytest.mark.skipif(not shutil.which("git"), reason="git is the oracle")
def test_random_gitignore_files_leave_out_what_git_does(run):
    rng = random.Random(1)
    rules = ["a", "a/", "/a", "a/*", "a/**", "**/b", "b/", "a/b", "*", "*/", "*.md", "x.md", "/x.md"]
    rules += ["a/x.md", "a/**/y.md", "**/b/*", "[xy].md", "a/**/", "**"]
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/b/"]
    tea(*(f"{folder}{name}.md" for folder in folders for name in "xy"))
    subprocess.run(["git", "init", "-q"], check=True)
    for _ in range(100):
        chosen = {
            f"{folder}.gitignore": "\n".join(rng.choice(["", "!"]) + rule for rule in rng.sample(rules, 3))
            for folder in ("", "a/")
        }
        save(chosen)
        listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-per-directory=.gitignore"])
        expected = {name for name in listed.decode().split() if name.endswith(".md")}
        assert {piece.within for piece in pieces(".")} == expected, chosen


def test_a_repositorys_rules_hold_in_its_subfolders_unless_they_name_that_folder(run):
    save({"r/.git/HEAD": "", "r/.gitignore": "secret.md\nbuild/"})
    tea("r/src/a.md", "r/src/secret.md", "r/build/b.md")
    run("index i r/src r/build")
    assert held() == ["a.md", "b.md"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--include '*.md'", ["a.md", "docs/b.md"]),
        ("--include '*.yaml' --include a.md", ["a.md", "c.yaml"]),
        ("--include 'docs/**'", ["docs/b.md", "docs/e.py"]),
        ("--include docs --exclude '*.py'", ["docs/b.md"]),
        ("--exclude docs", ["a.md"]),
    ],
)
def test_patterns_choose_files(run, flags, expected):
    tea("f/a.md", "f/docs/b.md", "f/c.yaml", "f/docs/server.key", "f/docs/e.py")
    run(f"index i f {flags}")
    assert held() == expected


def test_what_is_ignored_excluded_or_cannot_be_extracted_is_not_gone(run):
    tea("f/a.md", "f/ignored.md", "f/away/b.md", "f/binary.py", "f/bad.py", "f/gone.html")
    run("index i f")
    save({"f/.gitignore": "ignored.md", "f/ignored.md": "secret", "f/binary.py": b"\0", "f/bad.py": b"\xe9"})
    os.remove("f/away/b.md")
    os.remove("f/gone.html")
    assert "deleted 1." in run("index i f --prune --exclude away").stdout
    assert held() == ["a.md", "away/b.md", "bad.py", "binary.py", "ignored.md"]
    assert run.ids("i secret") == []


def test_a_files_path_is_searched_and_its_details_filter(run):
    save({"f/home/2024/groceries-budget.md": "# Shopping\ntea", "f/home/b.py": "tea", "f/c.md": "tea"})
    os.utime("f/c.md", (0, datetime(2001, 5, 6, tzinfo=UTC).timestamp()))
    run("index i f")
    assert names(run.ids("i budget")) == ["groceries-budget.md"]
    assert run.ids(f"i {Path.cwd().name}") == []
    assert sorted(names(run.ids("i --filter folder=home"))) == ["b.py", "groceries-budget.md"]
    assert names(run.ids("i --filter folder=home/2024")) == ["groceries-budget.md"]
    assert names(run.ids("i --filter type=py")) == ["b.py"]
    assert names(run.ids("i --filter 'modified<2002'")) == names(run.ids("i --filter folder=.")) == ["c.md"]


def test_a_file_indexed_alone_keeps_its_place_in_its_folder(run):
    tea("f/sub/a.md")
    run("index i f")
    save({"f/sub/a.md": "jam"})
    run("index i f/sub/a.md")
    assert names(run.ids("i jam --filter folder=sub")) == ["a.md"]


def test_the_title_weighs_double_unless_its_owner_chooses(run):
    tea("f/a.md")
    run("index i f")
    assert Searcher("i").schema["title"].weight == 2
    run("index j f --text title^1")
    save({"f/a.md": "jam"})
    run("index j f")
    assert Searcher("j").schema["title"].weight == 1


def test_an_index_of_titles_and_texts_alone_gains_the_details(run):
    tea("f/a.md", "f/sub/b.md")
    with IndexWriter("i") as writer:
        for name in ("a", "sub/b", "gone"):
            writer.add({"id": str(Path(f"f/{name}.md").resolve()), "title": name[-1], "text": "tea"})
    assert "Added 0, replaced 0, skipped 2 unchanged, deleted 1." in run("index i f --prune").stdout
    assert names(run.ids("i tea --filter folder=sub")) == ["b.md"]
    assert Searcher("i").schema["title"].weight == 2


def test_a_field_that_the_index_has_for_other_values_is_left_alone(run):
    with IndexWriter("i") as writer:
        writer.add({"id": "x", "type": 3, "modified": "by Ann", "path": "p"})
    tea("f/a.md")
    run("index i f")
    assert held() == ["a.md", "p"]


def test_only_files_that_may_have_changed_are_read_again(run, opened):
    tea("f/same.md", "f/touched.md", "f/edited.md", "f/swapped.md", "other.md")
    save({"other.md": "bun"})
    run("index i f")
    time.sleep(0.02)  # Past the clock tick in which they were written.
    before = os.stat("f/edited.md")
    save({"f/edited.md": "jam"})
    os.replace("other.md", "f/swapped.md")
    for name in ("f/edited.md", "f/swapped.md"):
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime("f/touched.md")
    opened.clear()
    assert "replaced 2, skipped 2 unchanged" in run("index i f").stdout
    assert "replaced 0, skipped 4 unchanged" in run("index i f").stdout
    assert opened == ["edited.md", "swapped.md", "touched.md"]
    assert sorted(names(run.ids("i jam bun"))) == ["edited.md", "swapped.md"]


def test_a_file_written_a_moment_ago_is_not_trusted_to_show_its_next_edit(run):
    tea("f/a.md")
    os.utime("f/a.md", (0, time.time() + 1))
    assert [doc["stamp"] for doc in read("f/a.md")] == [0]


def test_another_encoding_or_a_deleted_document_has_the_file_read_again(run, opened):
    save({"f/a.md": b"\xe9t\xe9"})
    run("index i f --encoding cp1251")
    assert "replaced 1" in run("index i f --encoding cp1252").stdout
    run("delete i --query été")
    assert "Added 1" in run("index i f --encoding cp1252").stdout


def test_a_piece_keeps_its_place_on_the_way_to_a_worker(run):
    tea("f/sub/a.md")
    [piece] = pieces("f")
    assert [doc["path"] for doc in read(pickle.loads(pickle.dumps(piece.absolute())))] == ["sub/a.md"]


def test_shards_hold_a_folder_as_one_index_does(run):
    pytest.importorskip("distributed")
    save({"f/a.md": "tea", "f/sub/b.html": "<p>tea", "f/c.txt": b"\0", "f/gone.py": "tea"})
    assert "Added 3, replaced 0, skipped 1 binary" in run("index i f --shards 2").stdout
    os.remove("f/gone.py")
    run("index i f --prune")
    run("index one f")
    assert held() == ["a.md", "sub/b.html"]
    assert Searcher("i").schema == Searcher("one").schema
