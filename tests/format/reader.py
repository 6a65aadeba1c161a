"""Decodes a whole index as docs/format.md describes it, sharing no code with tinysearch.

It asserts all that the page promises, and that each byte belongs to some structure.
"""

import datetime as dt
import itertools
import math
import struct
import zlib
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import msgpack
import zstandard

P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
P4, P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
WORD = 2**64
BOUNDS = [0, *struct.unpack("254f", struct.pack("254f", *(2 ** ((c - 100) / 20) for c in range(1, 255))))]
ARRAY_TYPES = {"|u1": "B", "<u2": "H", "<u4": "I", "<u8": "Q", "<i8": "q", "<f8": "d"}
EXTENSIONS = [
    lambda text: int(text, 16),
    dt.datetime.fromisoformat,
    dt.date.fromisoformat,
    dt.time.fromisoformat,
    lambda text: dt.timedelta(microseconds=int(text)),
    Decimal,
    UUID,
]


class Stream:
    def __init__(self, data):
        self.data, self.at = data, 0

    @property
    def left(self):
        return len(self.data) - self.at

    def take(self, size):
        assert size <= self.left
        self.at += size
        return self.data[self.at - size : self.at]

    def peek(self):
        return self.data[self.at]

    def uint(self, size):
        return int.from_bytes(self.take(size), "little")

    def uints(self, size, count):
        return [self.uint(size) for _ in range(count)]

    def varint(self):
        byte = self.uint(1)
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def frame(self, count):
        base, nibbles = self.uint(1), self.uint(math.ceil(count / 16) if count > 8 else 0)
        values = []
        for group, members in enumerate(cut(range(count), 8)):
            width = base + (nibbles >> 4 * group & 15)
            bits = self.uint(math.ceil(len(members) * width / 8))
            values += [(bits >> i * width) % 2**width for i in range(len(members))]
        return values


def cut(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def between(items, edges):
    assert (edges[0], edges[-1]) == (0, len(items))
    return [items[start:end] for start, end in itertools.pairwise(edges)]


def members(bitmap):
    return [i for i in range(8 * len(bitmap)) if bitmap[i // 8] >> i % 8 & 1]


def unpack(data):
    return msgpack.unpackb(
        data,
        ext_hook=lambda code, text: EXTENSIONS[code](text.decode("ascii")),
        strict_map_key=False,
        unicode_errors="surrogatepass",
    )


def xxh64(data):
    def rotate(bits, count):
        return (bits % WORD << count | bits % WORD >> 64 - count) % WORD

    def absorb(lane, word):
        return rotate(lane + word * P2, 31) * P1

    stream, state = Stream(data), P5
    if len(data) >= 32:
        lanes = [P1 + P2, P2, 0, -P1]
        while stream.left >= 32:
            lanes = [absorb(lane, stream.uint(8)) for lane in lanes]
        state = sum(map(rotate, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = (state ^ absorb(0, lane)) * P1 + P4
    state += len(data)
    while stream.left >= 8:
        state = rotate(state ^ absorb(0, stream.uint(8)), 27) * P1 + P4
    if stream.left >= 4:
        state = rotate(state ^ stream.uint(4) * P1, 23) * P2 + P3
    while stream.left:
        state = rotate(state ^ stream.uint(1) * P5, 11) * P1
    for shift, factor in ((33, P2), (29, P3), (32, 1)):
        state = (state ^ state % WORD >> shift) * factor
    return state % WORD


def unseal(data, magic):
    assert data[:8] == magic and data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    assert struct.unpack("<I", data[8:12])[0] in (1, 2)
    return unpack(data[12:-4])


def read_index(folder, manifest=None):
    """The commit, with a `Segment` in place of each pair of files."""
    commit = SimpleNamespace(**unseal(manifest or (folder / "manifest").read_bytes(), b"tinyidx\n"))
    if settings := getattr(commit, "settings", None):
        commit.analyzer = settings[commit.analyzer]
        for field in commit.schema.values():
            if field["type"] == "text":
                field["analyzer"] = settings[field["analyzer"]]
    commit.segments = [Segment(folder, *files) for files in commit.segments]
    return commit


def read_shards(folder):
    _, shards = unseal((folder / "shards").read_bytes(), b"tinyshd\n")
    return [read_index(folder / name, manifest) for name, manifest in shards]


def shard_of(id, count):
    return zlib.crc32(id.encode()) % count


def read_container(data, size, crc):
    """A segment's sections and its `Meta`."""
    assert len(data) == size and data[:8] == b"tinyseg\x01" and data[-64:] == bytes(64)
    start = size - 68 - int.from_bytes(data[-68:-64], "little")
    assert zlib.crc32(data[start:-68]) == crc
    body, salt, places, meta = unpack(data[start:-68])
    checksums = [(xxh64(chunk) ^ salt + i) % 2**32 for i, chunk in enumerate(cut(data[:body], 4096))]
    assert data[body:start] == struct.pack(f"<{len(checksums)}I", *checksums)
    end = 8
    for start, length in sorted(places.values()):
        assert data[end:start] == bytes(-end % 8)
        end = start + length
    assert end == body
    return {name: data[start : start + length] for name, (start, length) in places.items()}, meta


def totals(lengths):
    return [sum(map(bool, lengths)), sum(lengths)]


class Segment:
    def __init__(self, folder, file, deletes):
        self._unread, self.meta = read_container((folder / file[0]).read_bytes(), *file[1:])
        self.size, term_count, longest, fields = self.meta["text"]
        assert self.size == self.meta["ids"][0] == self.meta["columns"]["documents"]
        self.fields = {field[0]: self._read_field(*field) for field in fields}
        assert list(self.fields) == sorted(self.fields)
        self.terms = dict(self._read_terms(term_count))
        assert list(self.terms) == sorted(self.terms) and len(self.terms) == term_count
        assert longest == max(map(len, self.terms), default=0)
        self.spellings = {term[1:].decode(): found for term, found in self.terms.items() if term[0] == 0xFF}
        self.terms = {term.decode(): found for term, found in self.terms.items() if term[0] != 0xFF}
        self.ids = list(self._read_ids())
        self._id_table = self._section("ids.table")
        self.columns = {
            name: self._read_column(name, parts) for name, parts in self.meta["columns"]["fields"].items()
        }
        self.records = list(self._read_records())
        self.live = self._read_deletes(folder, *deletes) if deletes else list(range(self.size))
        assert self.live and not self._unread

    def find(self, id):
        """The document that the hash table gives for the id, or None."""
        slots, doc_bits = self.size + self.size // 4 + 1, self.size.bit_length()
        slot_bytes, digest = math.ceil((doc_bits + 4) / 8), xxh64(id.encode())
        assert len(self._id_table) == slots * slot_bytes
        slot = ((digest * self.meta["ids"][1] % WORD) >> 32) * slots >> 32
        fingerprint = (digest >> 16) % 2 ** (8 * slot_bytes - doc_bits)
        while entry := int.from_bytes(self._id_table[slot * slot_bytes : (slot + 1) * slot_bytes], "little"):
            found, doc = divmod(entry - 1, 2**doc_bits)
            if found == fingerprint and self.ids[doc] == id:
                return doc
            slot = (slot + 1) % slots
        return None

    def _section(self, name):
        return self._unread.pop(name)

    def _array(self, name, code):
        return [item for (item,) in struct.iter_unpack("<" + code, self._section(name))]

    def _read_deletes(self, folder, name, size, crc):
        data = (folder / name).read_bytes()
        assert (len(data), zlib.crc32(data)) == (size, crc)
        counts, bitmap = unpack(data)
        live = members(bitmap)
        assert len(bitmap) == 8 * math.ceil(self.size / 64) and live[-1] < self.size
        assert counts == {
            name: totals([field.norms[doc] for doc in live]) for name, field in self.fields.items()
        }
        return live

    def _read_field(self, name, positions, width, documents, tokens):
        norms = self._array(f"norms:{name}", {1: "B", 2: "H", 4: "I"}[width])
        if f"norms.docs:{name}" in self._unread:
            held = dict(zip(self._array(f"norms.docs:{name}", "I"), norms, strict=True))
            norms = [held.get(doc, 0) for doc in range(self.size)]
        assert len(norms) == self.size and totals(norms) == [documents, tokens]
        slope = 0.75 * documents / max(tokens, 1)
        return SimpleNamespace(name=name, positions=positions, width=width, norms=norms, slope=slope)

    def _read_terms(self, count):
        postings, positions = Stream(self._section("postings")), Stream(self._section("positions"))
        blocks = map(Stream, between(self._section("terms"), self._array("term_offsets", "q")))
        for block, key, ordinals in zip(
            blocks, self._array("term_keys", "q"), cut(range(count), 16), strict=True
        ):
            terms = list(read_spellings(Stream(block.take(block.varint()))))
            assert len(terms) == len(ordinals)
            assert key == int.from_bytes(terms[0][:8].ljust(8, b"\0"), "big") - 2**63
            assert (block.varint(), block.varint()) == (postings.at, positions.at)
            for term in terms:
                written = ("never", "sometimes")[block.uint(1)] if block.peek() < 2 else "always"
                documents, dense = divmod(block.varint(), 2)
                lists = Stream(postings.take(block.varint())), Stream(positions.take(block.varint()))
                yield term, Postings(self, term[0] == 0xFF, written, documents, dense, *lists)
            assert not block.left
        assert not postings.left and not positions.left

    def _read_ids(self):
        text = Stream(self._section("ids.text"))
        for entry, docs in zip(self._array("ids.blocks", "q"), cut(range(self.size), 16), strict=True):
            assert entry >> 26 == text.at
            shared = text.take((entry >> 13) % 2**13)
            yield from ((shared + text.take(entry % 2**13).rstrip(b"\0")).decode() for _ in docs)
        assert not text.left

    def _read_column(self, name, types):
        """Each document's values."""
        parts = {
            part: self._array(f"column.{part}:{name}", ARRAY_TYPES[type]) for part, type in types.items()
        }
        values, ordinals = parts["values"], parts.get("ordinals")
        if "ends" in parts:
            values = [bytes(text).decode("utf-8", "surrogatepass") for text in between(values, parts["ends"])]
        assert values == sorted(set(values))
        if ordinals is None:
            rows = [[] for _ in range(self.size)]
            for ordinal, docs in enumerate(between(parts["docs"], parts["starts"])):
                for doc in docs:
                    rows[doc].append(ordinal)
        elif "offsets" in parts:
            rows = between(ordinals, parts["offsets"])
        else:
            rows = [[o] * (o > 0) for o in ordinals]
        holders = [[] for _ in range(len(values) + 1)]
        for doc, row in zip(range(self.size), rows, strict=True):
            for ordinal in row:
                holders[ordinal].append(doc)
        assert holders == between(parts["docs"], parts["starts"])
        return [[values[ordinal - 1] for ordinal in row] for row in rows]

    def _read_records(self):
        data, places = Stream(self._section("documents.data")), self._array("documents.places", "H")
        self.runs = dict(cut(self._array("documents.runs", "q"), 2))
        self.block_sizes = cut(self._array("documents.sizes", "I"), 2)
        blocks = between(range(self.size), self._array("documents.firsts", "I"))
        placed = 0
        for block, (docs, (size, plain_size)) in enumerate(zip(blocks, self.block_sizes, strict=True)):
            if block in self.runs:
                dictionary = data.take(self.runs[block])
                zstd = zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(dictionary))
            if size:
                records, placed = zstd.decompress(data.take(size)), docs.stop
                yield from map(unpack, between(records, [*places[docs.start : docs.stop], plain_size]))
            else:
                assert not plain_size and not any(places[docs.start : docs.stop])
                yield from ({} for _ in docs)
        assert not data.left and len(places) == placed


def read_spellings(stream):
    term = b""
    while stream.left:
        prefix, suffix = (
            size + stream.varint() if size == 15 else size for size in divmod(stream.uint(1), 16)
        )
        term = term[:prefix] + stream.take(suffix)
        yield term


def read_places(stream, count):
    """The numbers of one frame of positions, each with its reach."""
    mark = stream.uint(1) if stream.peek() >= 64 else 64
    reaches = stream.frame(count) if mark == 255 else [mark - 64] * count
    return zip(stream.frame(count), reaches, strict=True)


class Postings:
    """One term's list. `occurrences[doc, field]` is its positions, or its frequency where it has none.

    A position is a pair: itself and its reach. `as_written[doc, field]` is a frequency, unless that is 0.
    """

    def __init__(self, segment, is_spelling, written, count, dense, stream, positions):
        self.is_spelling, self.written = is_spelling, written
        fields = list(segment.fields.values())
        self.slots = [fields[i] for i in stream.uints(2, stream.uint(2))] if len(fields) > 1 else fields
        self.dense, self.blocks = bool(dense), cut(range(count), 128)
        bounds = stream.uints(1, len(self.slots))
        offsets = self._read_blocks(stream)
        if dense:
            ranks = math.ceil(segment.size / 128)
            self.docs = members(stream.take(16 * ranks))
            assert stream.uints(4, ranks) == [sum(doc < 128 * r for doc in self.docs) for r in range(ranks)]
        assert len(self.docs) == count
        position_offsets = self._read_positions(positions)
        self.as_written = {
            (doc, name): frequency - inflections
            for name in self.frequencies
            for doc, frequency, inflections in zip(
                self.docs, self.frequencies[name], self.inflections[name], strict=True
            )
            if frequency != inflections
        }
        assert bounds == self._bounds(range(count))
        if dense or count > 128:
            last_docs = [self.docs[block[-1]] for block in self.blocks]
            assert stream.uints(4, 3 * len(self.blocks)) == last_docs + offsets + position_offsets
            for block in self.blocks:
                assert stream.uints(1, len(self.slots)) == self._bounds(block)
            for field in self.slots:
                frequencies, lengths = zip((0, 2**31 - 1), *self._held(field, range(count)), strict=True)
                assert stream.uints(4, 2) == [max(frequencies), min(lengths)]
        assert not stream.left and not positions.left

    def _read_blocks(self, stream):
        self.frequencies = {field.name: [] for field in self.slots}
        self.inflections = {field.name: [] for field in self.slots}
        start, offsets, gaps = stream.at, [], []
        for block in self.blocks:
            offsets.append(stream.at - start)
            for frequencies in self.frequencies.values():
                frequencies += [stored + (len(self.slots) == 1) for stored in stream.frame(len(block))]
            if not self.dense:
                gaps += stream.frame(len(block))
            for inflections in self.inflections.values():
                inflections += stream.frame(len(block)) if self.written == "sometimes" else [0] * len(block)
        if self.written == "never":
            self.inflections = self.frequencies
        self.docs = [total + i for i, total in enumerate(itertools.accumulate(gaps))]
        return offsets

    def _read_positions(self, stream):
        self.occurrences, offsets = {}, []
        for block in self.blocks:
            offsets.append(stream.at)
            held = [
                (self.docs[i], field, self.frequencies[field.name][i]) for i in block for field in self.slots
            ]
            count = sum(frequency for _, field, frequency in held if self._has_positions(field))
            numbers = iter(
                [pair for part in cut(range(count), 128) for pair in read_places(stream, len(part))]
            )
            for doc, field, frequency in held:
                if frequency and self._has_positions(field):
                    deltas, reaches = zip(*itertools.islice(numbers, frequency), strict=True)
                    self.occurrences[doc, field.name] = list(
                        zip(itertools.accumulate(deltas), reaches, strict=True)
                    )
                elif frequency:
                    self.occurrences[doc, field.name] = frequency
        return offsets

    def _has_positions(self, field):
        return field.positions and not self.is_spelling

    def _held(self, field, ranks):
        """The frequency and length of each of these postings that has the term in the field."""
        frequencies = self.frequencies[field.name]
        return [(frequencies[i], field.norms[self.docs[i]]) for i in ranks if frequencies[i]]

    def _bounds(self, ranks):
        impacts = (
            max((tf / (0.25 + field.slope * length) for tf, length in self._held(field, ranks)), default=0)
            for field in self.slots
        )
        return [sum(bound < impact for bound in BOUNDS) for impact in impacts]
