"""The manifest: the one file that says what a commit holds.

    magic | format u32 | contents (msgpack) | CRC-32 of all that

Every format keeps this envelope, which is how a newer index is told from a damaged one.
"""

import struct
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer, analyzer_to_json, as_analyzer, settle_analyzer
from tinysearch.codec.records import packer, unpack
from tinysearch.errors import IncompatibleIndexError, IndexNotFoundError, SchemaError
from tinysearch.schema import Field, Text, schema_from_dict, schema_to_dict
from tinysearch.segments.lineage import Lineage
from tinysearch.similarity import BM25, Similarity, similarity_from_dict, similarity_to_dict
from tinysearch.store.container import corrupt
from tinysearch.store.directory import MANIFEST, SHARDS, Directory, is_data_file

MAGIC = b"tinyidx\n"
FORMAT = 2  # It is a superset of format 1.
HEADER = struct.Struct("<8sI")


class File(NamedTuple):
    """A file of the index, as the commit expects to find it."""

    name: str
    size: int
    checksum: int


class Entry(NamedTuple):
    segment: File
    deletes: File | None


def seal(magic: bytes, contents: Any) -> bytes:
    data = HEADER.pack(magic, FORMAT) + packer()(contents)
    return data + zlib.crc32(data).to_bytes(4, "little")


def unseal(magic: bytes, data: bytes, directory: Directory, name: str) -> Any:
    """The contents of the file `name`, if its envelope is sound and of a known format."""
    if not data.startswith(magic) or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise corrupt(directory.path_of(name))
    _, version = HEADER.unpack_from(data)
    if version not in range(1, FORMAT + 1):
        raise IncompatibleIndexError(
            f"{directory.path} is in format {version}, which is newer than the format {FORMAT} that this "
            "version of tinysearch reads. Upgrade tinysearch."
        )
    return unpack(data[HEADER.size : -4])


@dataclass(frozen=True)
class Manifest:
    """Generation 0 marks a folder as an index that still awaits its first commit."""

    generation: int = 0
    entries: tuple[Entry, ...] = ()
    schema: dict[str, Field] = field(default_factory=dict)
    analyzer: str | Analyzer = "english"  # For the text fields that are yet to be inferred.
    similarity: Similarity = field(default_factory=BM25)
    metadata: dict[str, Any] = field(default_factory=dict)
    # Each analyzer's version, as it was read. What is written is the version that is installed.
    versions: dict[str, str] = field(default_factory=dict, compare=False)
    lineage: Lineage = field(default_factory=Lineage.new)
    counts: tuple[int, ...] = ()  # Each entry's live documents, to tell what went with a lost file.
    postponed_bytes: int = 0  # The room that a merge is waiting for.

    @property
    def files(self) -> set[str]:
        return {file.name for entry in self.entries for file in entry if file}

    def to_bytes(self) -> bytes:
        texts = {name: field for name, field in self.schema.items() if isinstance(field, Text)}
        # Fields refer to their analyzers by number, since many may share a long list of synonyms.
        analyzers = list(dict.fromkeys([self.analyzer, *(field.analyzer for field in texts.values())]))
        schema = schema_to_dict(self.schema)
        for name, text in texts.items():
            schema[name] |= {"analyzer": analyzers.index(text.analyzer), "rules": text.rules}
        names = sorted({as_analyzer(field.analyzer).name for field in texts.values()})
        contents = {
            "generation": self.generation,
            "segments": self.entries,
            "schema": schema,
            "settings": list(map(analyzer_to_json, analyzers)),
            "analyzer": 0,
            "analyzers": {name: get_analyzer(name).version for name in names},
            "similarity": similarity_to_dict(self.similarity),
            "metadata": self.metadata,
            "lineage": self.lineage,
            "counts": self.counts,
            "postponed": self.postponed_bytes,
        }
        return seal(MAGIC, contents)

    @classmethod
    def from_bytes(cls, data: bytes, directory: Directory) -> Self:
        contents = unseal(MAGIC, data, directory, MANIFEST)
        try:
            analyzer, schema = _read_analysis(contents)
            similarity = similarity_from_dict(contents["similarity"])
        except (TypeError, ValueError) as error:
            raise IncompatibleIndexError(
                f"{directory.path} uses a field type, similarity or setting that this version of tinysearch "
                "does not know. Upgrade tinysearch."
            ) from error
        return cls(
            contents["generation"],
            tuple(
                Entry(File(*segment), deletes and File(*deletes)) for segment, deletes in contents["segments"]
            ),
            schema,
            analyzer,
            similarity,
            contents["metadata"],
            contents["analyzers"],
            Lineage.unpacked(contents.get("lineage"), data),
            tuple(contents.get("counts", ())),
            contents.get("postponed", 0),
        )

    def has_contents_of(self, other: "Manifest") -> bool:
        """Whether a commit of this would change nothing."""
        if self.entries != other.entries or self.versions != other.versions:
            return False
        ours = replace(self, generation=other.generation, lineage=other.lineage, counts=other.counts)
        # Bytes have the last word: to Python, metadata of 1 equals metadata of True.
        return ours.to_bytes() == other.to_bytes()

    def succeeding(self, last: "Manifest", directory: Directory) -> "Manifest":
        """These contents, as the commit that follows `last` in the directory."""
        generation = last.generation + 1
        return replace(self, generation=generation, lineage=last.lineage.extended(directory, generation))

    @property
    def is_analyzed_as_here(self) -> bool:
        try:
            self.check_analyzers("")
        except IncompatibleIndexError:
            return False
        return True

    def check_analyzers(self, path: str) -> None:
        for name, recorded in self.versions.items():
            _check_analyzer(name, recorded, path)


def _read_analysis(contents: dict[str, Any]) -> tuple[str | Analyzer, dict[str, Field]]:
    """The default analyzer, and the schema. Format 1 gives analyzers by name, and has no "rules"."""
    numbered = list(map(settle_analyzer, contents.get("settings", ())))
    for settings in contents["schema"].values():
        if settings["type"] == "text":
            settings["analyzer"] = numbered[settings["analyzer"]] if numbered else settings["analyzer"]
            settings.setdefault("rules", 1)
    return numbered[contents["analyzer"]] if numbered else contents["analyzer"], schema_from_dict(
        contents["schema"]
    )


def _check_analyzer(name: str, recorded: str, path: str) -> None:
    try:
        installed = get_analyzer(name).version
    except SchemaError:
        installed = "none"
    if installed != recorded.removeprefix("1/"):  # Format 1 put the version of its rules first.
        raise IncompatibleIndexError(
            f'{path} was built with version "{recorded}" of the {name} analyzer, but this '
            f'installation has "{installed}", and would miss hits. Install the versions of tinysearch and '
            "PyStemmer that built it, or run `tinysearch reindex`."
        )


def read_manifest(directory: Directory) -> bytes:
    """The newest commit's manifest, not yet checked."""
    if (encoded := directory.find(MANIFEST)) is not None:
        return encoded
    try:
        names = directory.names()
    except FileNotFoundError:
        names = []
    if (encoded := directory.find(MANIFEST)) is not None:  # A writer has only just created it.
        return encoded
    if any(map(is_data_file, names)):
        raise corrupt(directory.path_of(MANIFEST), "missing")
    if SHARDS in names:
        raise IndexNotFoundError(
            f"{directory.path} is a sharded index. Update it with `tinysearch index --shards`, "
            "or turn it into a single one with `tinysearch merge`."
        )
    raise directory.not_found()
