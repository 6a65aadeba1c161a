"""What a caller gives a writer, checked before anything is written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer, default_after, settle_analyzer
from tinysearch.codec.records import packer, storable, unpack
from tinysearch.errors import DocumentError, SchemaError
from tinysearch.parameters import check_setting
from tinysearch.schema import Field, Schema, amend_schema, with_analyzer
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.merge.policy import MB, MergePolicy
from tinysearch.similarity import Similarity, similarity_from_dict, similarity_to_dict

METADATA_BYTES = 1 << 20


@dataclass(frozen=True)
class Settings:
    """An analyzer or a similarity of None leaves the index's own."""

    schema: dict[str, Field]
    memory: int
    analyzer: str | Analyzer | None
    similarity: Similarity | None
    merge_policy: MergePolicy | None
    threaded: bool

    @classmethod
    def checked(
        cls,
        schema: Schema | None,
        memory_mb: float,
        analyzer: str | Analyzer | None,
        similarity: Similarity | None,
        merge_policy: MergePolicy | None,
        threads: int,
    ) -> Self:
        check_setting("memory_mb", memory_mb, 0.001, 1e9)
        check_setting("threads", threads, 1, whole=True)
        if not isinstance(merge_policy, MergePolicy | None):
            raise SchemaError(f"merge_policy must be a MergePolicy or None, got {merge_policy!r}.")
        if analyzer is not None:
            get_analyzer(settle_analyzer(analyzer))
        declared = amend_schema({}, {} if schema is None else schema)
        stored = None if similarity is None else _as_stored(similarity)
        return cls(declared, int(memory_mb * MB), analyzer, stored, merge_policy, threads > 1)

    def analyzer_after(self, last: Manifest) -> str | Analyzer:
        return default_after(last.analyzer, self.analyzer)

    def schema_after(self, last: Manifest) -> dict[str, Field]:
        return with_analyzer(amend_schema(last.schema, self.schema), last.analyzer, self.analyzer_after(last))

    def applied_to(self, last: Manifest, schema: dict[str, Field]) -> Manifest:
        analyzer, similarity = self.analyzer_after(last), self.similarity or last.similarity
        return replace(last, schema=schema, analyzer=analyzer, similarity=similarity)


def _as_stored(similarity: Similarity) -> Similarity:
    """The similarity as a searcher will read it, which must be the one that was given."""
    try:
        stored = similarity_from_dict(unpack(packer()(storable(similarity_to_dict(similarity)))))
    except (AttributeError, TypeError, ValueError):
        stored = None
    if stored is None or type(stored) is not type(similarity):
        raise SchemaError(
            f"similarity must be a BM25 or a TfIdf, got {similarity!r}. "
            "An index stores its settings, and so cannot keep a subclass."
        )
    return stored


def check_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata as a searcher will read it."""
    try:
        if not isinstance(metadata, Mapping):
            raise ValueError(f"is a {type(metadata).__name__}")
        packed = packer()(storable(metadata))
        if len(packed) > METADATA_BYTES:
            raise ValueError(f"takes more than {METADATA_BYTES:,} bytes")
    except ValueError as error:
        raise DocumentError(f"The commit's metadata {error}. Pass a small dict of plain values.") from None
    checked: dict[str, Any] = unpack(packed)
    return checked
