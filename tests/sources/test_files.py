"""Compression, encodings, limits, Parquet, and folders of text."""

import gzip
import io
import sys
from datetime import datetime

import pytest
import zstandard

from tinysearch import InputError, MissingExtraError
from tinysearch.sources import Options, pieces, read

PACKERS = {"gz": gzip.compress, "zst": zstandard.compress}
LINES = b"".join(b'{"id": "%d", "text": "tea"}\n' % n for n in range(1000))
SAMPLES = {
    "d.jsonl": '{"id": "a", "text": "café"}',
    "d.json": '[{"id": "a", "text": "café"}]',
    "d.csv": "id,text\na,café",
    "d.txt": "café",
    "d.html": "<p>café",
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_frame_of_a_compressed_file_is_read(source, suffix):
    packed = PACKERS[suffix](LINES[:500]) + PACKERS[suffix](LINES[500:])
    assert [doc["id"] for doc in source(f"d.jsonl.{suffix}", packed)] == list(map(str, range(1000)))


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_that_is_cut_or_damaged_is_an_error_even_when_skipping(source, suffix):
    packed = PACKERS[suffix](LINES)
    with pytest.raises(InputError, match="cut short"):
        list(source(f"d.jsonl.{suffix}", packed[:-3], skip_bad=True))
    with pytest.raises(InputError, match="damaged"):
        list(source(f"d.jsonl.{suffix}", packed + b"not a frame", skip_bad=True))


def test_padding_and_frames_that_hold_no_data_are_passed_over(source):
    frame = zstandard.compress(LINES)
    pzstd = b"\x50\x2a\x4d\x18\4\0\0\0" + len(frame).to_bytes(4, "little") + frame
    assert len(list(source("d.jsonl.zst", pzstd * 2))) == 2000
    assert len(list(source("d.jsonl.gz", gzip.compress(LINES) + bytes(512)))) == 1000


@pytest.mark.parametrize("named", ["utf-8", "cp1252"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_byte_order_mark_outranks_the_encoding_that_is_named(source, chunking, name, encoding, named):
    content = f"\ufeff{SAMPLES[name]}".encode(encoding)
    assert [doc["text"] for doc in source(name, content, encoding=named)] == ["café"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("name", SAMPLES)
def test_other_encodings_are_read_only_when_named(source, name, encoding):
    content = SAMPLES[name].encode(encoding)
    with pytest.raises(InputError, match=f"{name}.*--encoding"):
        list(source(name, content))
    assert [doc["text"] for doc in source(name, content, encoding=encoding)] == ["café"]


@pytest.mark.parametrize(
    ("name", "start"),
    [("d.jsonl", '{"text": "'), ("d.json", '[{"text": "'), ("d.csv", 'id,text\na,"'), ("d.txt", "")],
)
def test_an_endless_record_is_refused_at_the_limit(source, monkeypatch, name, start):
    monkeypatch.setattr("tinysearch.limits.DOCUMENT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        list(source(name, start + "x" * (4 << 20)))


def test_each_run_of_standard_input_has_ids_of_its_own(monkeypatch):
    def ids():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"a,b\n1,2\n3,4\n"))))
        return [doc["id"] for doc in read("-")]

    assert len({*ids(), *ids()}) == 4


@pytest.mark.parametrize(
    ("content", "cause"), [(b"PK\3\4...", "Save it as CSV"), (b"Some\nprose\n", "--format")]
)
def test_a_file_of_no_known_format_is_refused(source, content, cause):
    with pytest.raises(InputError, match=cause):
        list(source("report.xyz", content))


def test_parquet_keeps_its_types_and_drops_nulls(source):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    seen = pa.array([1_000_000_001, None], pa.timestamp("ns"))
    saved = io.BytesIO()
    pq.write_table(pa.table({"ID": ["007", "b"], "price": [1.5, float("nan")], "seen": seen}), saved)
    expected = [{"id": "007", "price": 1.5, "seen": datetime(1970, 1, 1, 0, 0, 1)}, {"id": "b"}]
    assert list(source("d.parquet", saved.getvalue())) == list(source("part-0", saved.getvalue())) == expected
    with pytest.raises(InputError, match=r"d\.parquet: cannot read it as Parquet"):
        list(source("d.parquet", saved.getvalue()[:-9]))


def test_parquet_without_arrow_says_how_to_get_it(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MissingExtraError, match='"arrow" extra'):
        list(source("d.parquet", b"PAR1"))


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("\ufeff# Kettles\r\nThey boil.", "Kettles"),
        ("Kettles\n=======\nThey boil.", "Kettles"),
        ('---\ntitle: "Kettles"\n---\n# Boiling', "Kettles"),
        ("They boil.\n# not a title", "tea notes"),
        ("", "tea notes"),
    ],
)
def test_a_text_files_title_is_its_heading_or_else_its_name(source, text, title):
    file = source("tea_notes.md", text)
    clean = text.removeprefix("\ufeff").replace("\r", "")
    assert [(doc["id"], doc["title"], doc["text"]) for doc in file] == [
        (str(file.path.resolve()), title, clean)
    ]


def test_a_folder_gives_its_visible_text_files_in_order(tmp_path):
    for name in ["b.md", "a.TXT", "sub/c.rst", ".git/d.txt", ".e.md", "f.png", "g.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("tea")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken.md").symlink_to("nowhere")
    notes = []
    assert [path.name for path in pieces([tmp_path], note=notes.append)] == ["a.TXT", "b.md", "c.rst"]
    assert "left out 2 files" in notes[0]
    assert pieces([tmp_path], Options(format="csv")) == [tmp_path / "g.csv"]


def test_one_path_is_not_taken_for_a_list_of_its_letters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").touch()
    assert list(map(str, pieces("a.txt"))) == ["a.txt"]


@pytest.mark.parametrize(
    "options", [{"missing": "NA"}, {"columns": "a,b"}, {"format": "xls"}, {"decimal": ";"}]
)
def test_options_that_would_misread_a_file_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Options(**options)
