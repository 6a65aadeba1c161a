"""`check` lists all the damage, and `salvage` keeps all that is sound and accounts for the rest."""

import random

import pytest
from indexes import (
    FROZEN,
    SCHEMA,
    answers_at,
    build,
    build_shards,
    document,
    documents,
    files_in,
    newest,
    restore,
)

import tinysearch
from tinysearch import (
    CorruptIndexError,
    IndexWriter,
    Keyword,
    MemoryDirectory,
    Searcher,
    StorageError,
    Text,
    check,
    salvage,
)
from tinysearch.segments import manifest
from tinysearch.segments.write.column_writer import ColumnsWriter
from tinysearch.store.container import CHUNK

pytestmark = pytest.mark.usefixtures("use")
each_kind = pytest.mark.parametrize("make", [build, build_shards])


def rewrite(file, data):
    """As a new file, since the old one may be mapped."""
    file.unlink()
    if data is not None:
        file.write_bytes(data)


def flipped(data, *bits):
    changed = bytearray(data)
    for bit in bits:
        changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def blotted(data, place):
    return data[:place] + bytes(255 - byte for byte in data[place : place + 16]) + data[place + 16 :]


def files_of(index):
    return sorted(
        (index / name for name, data in files_in(index).items() if data), key=lambda f: f.stat().st_size
    )


def blot(index, section):
    """Damage the middle of a section of the first segment, past mending."""
    container = newest(index).segments[0].mapped.container
    start, size = container.sections[section]
    rewrite(index / container.path, blotted(container.data.tobytes(), start + size // 2))


def salvaged(index, **options):
    """The report and the new index, which must be sound. The old one must be untouched."""
    before, new = files_in(index), MemoryDirectory()
    report = salvage(index, new, **options)
    assert files_in(index) == before and check(new).documents == report.documents
    return report, new


def assert_accounted(live, report, new):
    kept = documents(new)
    ids = {document["id"] for document in kept}
    assert kept == [document for document in live if document["id"] in ids]
    assert report.documents + report.lost == len(live) and not report.doubtful_ids
    assert set(report.lost_ids) <= {document["id"] for document in live} - ids


@pytest.fixture
def index(tmp_path):
    with IndexWriter(
        tmp_path / "index", merge_policy=None, similarity=tinysearch.BM25(k1=2), schema=SCHEMA
    ) as writer:
        writer.add_many(map(document, range(400)))
        writer.commit({"day": 1})
        writer.add_many(document(id, 1) for id in range(390, 410))
        writer.delete(7)
    return tmp_path / "index"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Each section that is damaged below has chunks to itself."""
    draw, path = random.Random(0), tmp_path_factory.mktemp("large") / "index"
    schema = SCHEMA | {"owner": Keyword(stored=False)}
    with IndexWriter(path, schema) as writer:
        for number in range(4000):
            writer.add(
                document(f"{draw.getrandbits(64):x}")
                | {"owner": f"{draw.getrandbits(40):x}" if number else "first"}
            )
        writer.commit()
        writer.delete_by_query("kettle lantern", filter={"tag": "a"})
        writer.commit()
        writer.add(document("last"))
    return path


@each_kind
def test_a_flipped_bit_anywhere_loses_nothing(make, tmp_path):
    index, draw = make(tmp_path / "index", range(200), range(195, 205)), random.Random(1)
    expected = answers_at(index)
    for file in files_of(index):
        sound = file.read_bytes()
        ends = [len(sound) - back for back in (1, 68, 80)] if file.suffix == ".segment" else []
        for place in [*draw.sample(range(len(sound)), 3), *ends]:
            rewrite(file, flipped(sound, 8 * place + draw.randrange(8)))
            report, new = salvaged(index)
            assert answers_at(new) == expected and report.lost == 0
            assert [damage.path for damage in report.damage] == [str(file)]
        rewrite(file, sound)
    assert len(tinysearch.stats(new).shards) == len(tinysearch.stats(index).shards)


def test_a_flipped_bit_in_a_checksum_loses_nothing(index):
    file, container = files_of(index)[-1], newest(index).segments[0].mapped.container
    body = max(start + size for start, size in container.sections.values())
    rewrite(file, flipped(file.read_bytes(), 8 * body + 9))
    assert salvaged(index)[0].documents == 409


def test_whatever_befalls_a_segment_the_rest_is_kept_and_the_loss_is_counted(index):
    live, losses = documents(index), set()
    for file in index.glob("*.segment"):
        sound = file.read_bytes()
        blots = [blotted(sound, place) for place in range(0, len(sound), CHUNK // 2)]
        for data in (
            None,
            b"",
            sound[: len(sound) // 2],
            sound[:-1],
            sound + b"\0",
            bytes(len(sound)),
            *blots,
        ):
            rewrite(file, data)
            report, new = salvaged(index)
            assert_accounted(live, report, new)
            assert [damage.path for damage in report.damage] == [str(file)] and not report.unknown
            assert (newest(new).metadata, newest(new).similarity.k1) == ({"day": 1}, 2)
            losses.add(report.lost)
            file.write_bytes(b"")
        rewrite(file, sound)
    assert {0, 20, 389} <= losses


@pytest.mark.parametrize(
    ("section", "lost", "named"),
    [("postings", False, 0), ("ids.table", False, 0), ("documents.data", True, 1), ("ids.text", True, 0)],
)
def test_the_sound_documents_of_a_damaged_segment_are_saved(large, tmp_path, section, lost, named):
    index = restore(large, tmp_path / "index")
    blot(index, section)
    report, new = salvaged(index)
    assert_accounted(documents(large), report, new)
    assert (0 < report.lost < 300) if lost else report.lost == 0
    assert len(report.lost_ids) == named * report.lost and section in report.damage[0].problem
    assert (
        Searcher(new).count(filter={"owner": "first"})
        == Searcher(large).count(filter={"owner": "first"})
        == 1
    )
    assert not report.incomplete_ids


def test_documents_that_lose_an_unstored_field_are_named(large, tmp_path):
    index = restore(large, tmp_path / "columns")
    blot(index, "column.values:owner")
    report, _ = salvaged(index)
    assert report.lost == 0 and len(report.incomplete_ids) == report.documents - 1
    with IndexWriter(index := tmp_path / "text", SCHEMA | {"text": Text(stored=False)}) as writer:
        writer.add_many(map(document, range(3000)))
    assert answers_at(salvaged(index)[1]) == answers_at(index)
    blot(index, "positions")
    assert len(salvaged(index)[0].incomplete_ids) == 3000


def test_a_segment_whose_structures_disagree_is_indexed_again(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            ColumnsWriter, "write", lambda _, *rest, write=ColumnsWriter.write: write(ColumnsWriter(), *rest)
        )
        build(tmp_path, range(50))
    report, new = salvaged(tmp_path)
    assert "not indexed" in report.damage[0].problem
    assert answers_at(new) == answers_at(build(MemoryDirectory(), range(50)))


def test_with_a_lost_file_of_deletes_nothing_comes_back_unsaid(index, tmp_path):
    live = documents(index)
    next(index.glob("*.deletes")).unlink()
    with pytest.raises(CorruptIndexError, match=r"Without .*\.deletes, there is no knowing .* Force"):
        salvage(index, tmp_path / "new")
    assert not (tmp_path / "new").exists()
    report, new = salvaged(index, force=True)
    assert [each for each in documents(new) if each not in live] == [document(7)]
    assert "7" in report.doubtful_ids and "395" not in report.doubtful_ids and report.unknown


@pytest.mark.parametrize("data", [None, b"", b"garbage"])
@each_kind
def test_with_no_manifest_it_must_be_forced(make, data, tmp_path):
    index = make(tmp_path / "index", range(100), range(95, 105))
    live = documents(index)
    rewrite(index / ("manifest" if make is build else "shards"), data)
    with pytest.raises(CorruptIndexError, match="no knowing which files"):
        salvage(index, tmp_path / "new")
    report, new = salvaged(index, force=True)
    assert documents(new) == live and report.unknown and tinysearch.stats(new).fields["tag"] == Keyword()
    assert len(report.doubtful_ids) == len(live)


def test_with_no_manifest_the_deletes_are_matched_to_their_segments(index):
    live = documents(index)
    (index / "manifest").unlink()
    assert documents(salvaged(index, force=True)[1]) == live


def test_under_another_stemmer_everything_is_indexed_again(index, monkeypatch):
    expected, (old, *_) = answers_at(index), newest(index).manifest.versions.values()
    data = (index / "manifest").read_bytes().replace(old.encode(), b"?" * len(old))
    rewrite(index / "manifest", data[:-4] + manifest.zlib.crc32(data[:-4]).to_bytes(4, "little"))
    assert answers_at(salvaged(index)[1]) == expected


@pytest.mark.parametrize("name", ["single", "sharded"])
def test_an_index_of_format_1_is_salvaged(name, tmp_path):
    index = restore(FROZEN / name, tmp_path / "index")
    ids, file = list(Searcher(index).ids()), files_of(index)[-1]
    sound = file.read_bytes()
    rewrite(file, flipped(sound, 4 * len(sound)))
    assert list(Searcher(salvaged(index)[1]).ids()) == ids
    rewrite(file, blotted(sound, len(sound) * 3 // 4))
    report, new = salvaged(index)
    assert report.documents + report.lost == len(ids) or report.unknown
    assert set(Searcher(new).ids()) <= set(ids)


def test_only_a_new_folder_outside_the_source_is_written_to(index, tmp_path):
    other = build(tmp_path / "other", [1])
    before = files_in(tmp_path)
    for destination in (index, index / "inside", other):
        with pytest.raises(StorageError, match="into a new folder"):
            salvage(index, destination)
    with pytest.raises(tinysearch.IndexNotFoundError):
        salvage(tmp_path / "absent", tmp_path / "new")
    assert files_in(tmp_path) == before


@each_kind
def test_check_lists_all_the_damage(make, tmp_path):
    index = make(tmp_path, range(300), range(290, 320), range(320, 340))
    first, second, third, *_ = sorted(index.rglob("*.segment"), key=lambda file: -file.stat().st_size)
    deletes = next(index.rglob("*.deletes"))
    rewrite(first, blotted(first.read_bytes(), 100))
    rewrite(second, None)
    rewrite(third, third.read_bytes()[:-1])
    rewrite(deletes, b"")
    with pytest.raises(CorruptIndexError, match=r"documents\.data") as error:
        check(index)
    assert sorted(damage.path for damage in error.value.damage) == sorted(
        map(str, (first, second, third, deletes))
    )


@pytest.mark.parametrize("runs", [1, 3])
def test_damage_to_the_tables_of_stored_documents_loses_only_those_that_it_covers(tmp_path, runs):
    """Each document is a block, so that each table has several chunks."""
    draw, count = random.Random(0), 3000
    with IndexWriter(tmp_path, {"data": tinysearch.Stored()}) as writer:
        for id in range(count):
            writer.add({"id": id, "data": f"{draw.random()} " + "filling " * 256})
            if (id + 1) % (count // runs) == 0:
                writer.commit()
        writer.compact()
    live, container = documents(tmp_path), newest(tmp_path).segments[0].mapped.container
    sound, losses = container.data.tobytes(), []
    for place in range(container.sections["documents.firsts"][0], container.sections["ids.text"][0], CHUNK):
        rewrite(tmp_path / container.path, blotted(sound, place // CHUNK * CHUNK))
        report, new = salvaged(tmp_path)
        assert_accounted(live, report, new)
        losses.append(report.lost)
    assert len(losses) > 9 and all(0 < lost < count for lost in losses[:-1])
