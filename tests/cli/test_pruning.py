"""index --prune deletes the documents of deleted files, and not those of a drive that is away."""

import shutil
from pathlib import Path

import pytest

from tinysearch import Searcher


@pytest.fixture(autouse=True)
def notes(run):
    Path("notes/drive/deep").mkdir(parents=True)
    for name in ("notes/a.md", "notes/drive/b.md", "notes/drive/deep/c.md", "elsewhere.md"):
        Path(name).write_text("tea")
    Path("notes/link.md").symlink_to("../elsewhere.md")
    run("index i notes")


def held():
    return sorted(Path(id).name for id in Searcher("i").ids())


@pytest.mark.parametrize("left", [None, ".keep", "photo.png"])
@pytest.mark.parametrize(("folder", "kept"), [("notes", []), ("notes/drive", ["a.md", "link.md"])])
def test_a_folder_with_nothing_left_to_index_is_pruned_only_by_force(run, folder, kept, left):
    shutil.rmtree(folder)
    Path(folder).mkdir()
    if left:
        Path(folder, left).touch()
    result = run.error("index i notes --prune", notes=True)
    assert f"{Path(folder).resolve()} has no files" in result and "--force" in result
    assert len(held()) == 4
    run("index i notes --prune --force")
    assert held() == kept


def test_the_refusal_comes_before_any_commit(run):
    Path("elsewhere.md").unlink()
    Path("notes/new.md").write_text("jam")
    assert "link.md" in run.error("index i notes --prune --commit-every 1")
    assert held() == ["a.md", "b.md", "c.md", "link.md"]


def test_a_subfolder_that_was_removed_is_pruned(run):
    shutil.rmtree("notes/drive/deep")
    run("index i notes --prune")
    assert held() == ["a.md", "b.md", "link.md"]


def test_a_subfolder_that_cannot_be_read_is_not_pruned(run):
    shutil.rmtree("notes/drive")
    Path("notes/drive").symlink_to("drive")  # A loop fails even for root, whom permissions do not stop.
    run("index i notes --prune --force")
    assert len(held()) == 4
