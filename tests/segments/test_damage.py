"""Damaged bytes give CorruptIndexError or the right answer, and nothing else."""

import math
import os
import random
import zlib
from functools import partial

import pytest
from indexes import SCHEMA, answers, answers_at, build, document, documents

import tinysearch
from tinysearch import CorruptIndexError, IncompatibleIndexError, IndexWriter, MergePolicy, Searcher
from tinysearch.analysis import get_analyzer
from tinysearch.maintenance import export
from tinysearch.segments.manifest import HEADER, MAGIC
from tinysearch.segments.write.column_writer import ColumnsWriter
from tinysearch.segments.write.inverter import Inverter


@pytest.fixture
def index(tmp_path):
    return build(tmp_path / "index", range(400), range(390, 410))


def files_of(index):
    files = sorted((file for file in index.iterdir() if file.name != "write.lock"), key=os.path.getsize)
    assert sorted(file.suffix for file in files) == ["", ".deletes", ".segment", ".segment"]
    return files


def replace(file, data):
    """As a new file, since one that is still mapped must not shrink."""
    file.unlink()
    file.write_bytes(data)


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return changed


def assert_never_wrong(index, file, expected):
    with pytest.raises(CorruptIndexError, match=file.name):
        tinysearch.check(index)
    try:
        assert answers_at(index) == expected
    except CorruptIndexError as error:
        assert file.name in str(error)


def test_a_flipped_bit_in_any_file_is_never_a_wrong_answer(index):
    expected, draw = answers_at(index), random.Random(1)
    for file in files_of(index):
        sound = file.read_bytes()
        places = {*range(0, len(sound), len(sound) // 60), *range(12), *range(len(sound) - 80, len(sound), 3)}
        for place in places:
            replace(file, flipped(sound, place * 8 + draw.randrange(8)))
            assert_never_wrong(index, file, expected)
        replace(file, sound)


def test_a_truncated_grown_zeroed_or_missing_file_is_named(index):
    expected = answers_at(index)
    for file in files_of(index):
        sound = file.read_bytes()
        for data in (
            b"",
            sound[:1],
            sound[:10],
            sound[: len(sound) // 2],
            sound[:-1],
            sound + b"\0",
            bytes(len(sound)),
        ):
            replace(file, data)
            assert_never_wrong(index, file, expected)
        file.unlink()
        assert_never_wrong(index, file, expected)
        file.write_bytes(sound)


def test_a_refresh_takes_up_a_backup_of_the_very_commit_that_was_damaged(index):
    expected, file = answers_at(index), files_of(index)[-1]
    sound = file.read_bytes()
    replace(file, flipped(sound, 8 * 100))
    with Searcher(index) as searcher:
        with pytest.raises(CorruptIndexError):
            answers(searcher)
        replace(file, sound)
        assert searcher.refresh() and answers(searcher) == expected and not searcher.refresh()


def test_a_sound_file_from_another_index_is_refused(index, tmp_path):
    twin = build(tmp_path / "twin", range(400), range(390, 410))
    replace(files_of(index)[-1], files_of(twin)[-1].read_bytes())
    with pytest.raises(CorruptIndexError):
        Searcher(index)


def test_a_writer_clears_nothing_when_the_manifest_is_missing(index):
    (index / "manifest").unlink()
    names = set(os.listdir(index))
    with pytest.raises(CorruptIndexError, match="manifest is missing"):
        IndexWriter(index)
    assert set(os.listdir(index)) == names


@pytest.mark.parametrize("threads", [1, 2])
def test_a_merge_reports_a_damaged_input_and_harms_no_commit(index, threads):
    file = files_of(index)[-1]
    sound = file.read_bytes()
    replace(file, flipped(sound, 8 * 100))
    writer = IndexWriter(index, merge_policy=MergePolicy(segments_per_tier=2), threads=threads)
    writer.add(document("new"))
    with pytest.raises(CorruptIndexError, match=file.name):
        writer.close()
    with pytest.raises(CorruptIndexError, match=file.name):
        tinysearch.compact(index)
    replace(file, sound)
    assert tinysearch.check(index).documents == 411


def test_a_newer_format_is_not_called_corrupt(index):
    data = HEADER.pack(MAGIC, 3) + b"whatever the future holds"
    replace(index / "manifest", data + zlib.crc32(data).to_bytes(4, "little"))
    for open_index in (Searcher, IndexWriter, tinysearch.check):
        with pytest.raises(IncompatibleIndexError, match=r"format 3.*Upgrade"):
            open_index(index)


def test_an_index_built_with_another_stemmer_can_be_read_but_not_searched_or_changed(index, monkeypatch):
    expected = documents(index)
    monkeypatch.setattr(get_analyzer("english"), "version", "another")
    for use in (
        Searcher,
        IndexWriter,
        tinysearch.compact,
        partial(tinysearch.merge, destination=index / "x"),
    ):
        with pytest.raises(IncompatibleIndexError, match="english analyzer"):
            use(index)
    assert tinysearch.stats(index).documents == tinysearch.check(index).documents == 410
    assert list(export(index).documents) == expected


@pytest.mark.parametrize(("encoder", "field"), [(Inverter, "title"), (ColumnsWriter, "tag")])
def test_check_finds_documents_that_were_stored_but_not_indexed(encoder, field, tmp_path, monkeypatch):
    """Release 0.1 wrote such segments when a signal handler committed between two steps of a batch."""
    with IndexWriter(tmp_path, SCHEMA, memory_mb=1, threads=1) as writer:
        writer.add_many(map(document, range(1000)))
        monkeypatch.setattr(encoder, "add", lambda *_: None)
    with pytest.raises(
        CorruptIndexError, match=f"'{field}' of document '[1-9]..' is stored but not indexed"
    ) as error:
        tinysearch.check(tmp_path)
    assert error.value.path == str(next(tmp_path.glob("*.segment")))


def test_check_finds_a_segment_whose_terms_lead_to_the_wrong_documents(tmp_path, monkeypatch):
    """Release 0.1 wrote such a segment when a signal handler made it invert the same tokens twice."""

    def mixed_up(batch):
        strings = batch.strings.view()
        strings.data[:] = strings.tobytes().replace(b"tea", b"jam")
        return batch

    real = Inverter.add
    monkeypatch.setattr(Inverter, "add", lambda self, batch, *rest: real(self, mixed_up(batch), *rest))
    with pytest.raises(CorruptIndexError, match="stored but not indexed"):
        tinysearch.check(build(tmp_path, range(300)))


def test_check_passes_values_that_give_nothing_to_index(tmp_path):
    nothing = [None, [], [None], math.nan]
    with IndexWriter(tmp_path, SCHEMA) as writer:
        writer.add(document("full"))
        for id, value in enumerate(nothing):
            writer.add({"id": id, "title": value, "tag": value, "version": value})
        writer.add_many({"id": f"[{text}]", "title": text} for text in ("", " ", "?!", "—"))
        writer.add({"id": "empty"})
    assert tinysearch.check(tmp_path).documents == 10
