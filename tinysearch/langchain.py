"""A LangChain retriever over an index on disk."""

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from tinysearch.codec.records import storable
from tinysearch.errors import DocumentError, missing_extra
from tinysearch.schema import Column, Field, Keyword, Schema, Stored, Text
from tinysearch.search.hits import Hit
from tinysearch.search.queries.base import Bool
from tinysearch.searcher import Searcher
from tinysearch.segments.write.inference import infer_field, present
from tinysearch.writer import IndexWriter

try:
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
except ImportError as error:
    raise missing_extra("The retriever", "langchain", "langchain-core") from error

# Metadata is stored whole under this name, so that no key of it can clash with "id" or the text's field.
METADATA = "_metadata"
COLUMN = "metadata."  # Before a key, names the column that filters by it.


class TinySearchRetriever(BaseRetriever):
    """Searches the newest commit of the index at `path`, whoever wrote it.

    `filter` maps metadata keys to a value, a list of values or a `Range`. `search_kwargs` go to
    `Searcher.search`. With `score_key`, each document's score is put in its metadata under that key.
    """

    path: Path
    k: int = 4
    filter: dict[str, Any] | None = None
    content_field: str = "text"
    score_key: str | None = None
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies a default)
    _searcher: Searcher

    def model_post_init(self, context: Any) -> None:
        self._searcher = Searcher(self.path)

    @classmethod
    def from_documents(
        cls, documents: Iterable[Document], path: str | Path, *, analyzer: str | None = None, **settings: Any
    ) -> Self:
        """Add the documents to the index at `path`, which is created if need be."""
        IndexWriter(path, analyzer=analyzer).close()
        retriever = cls(path=Path(path), **settings)
        retriever.add_documents(documents)
        return retriever

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        path: str | Path,
        *,
        metadatas: Iterable[dict[str, Any]] | None = None,
        **settings: Any,
    ) -> Self:
        documents = list(map(Document, texts))
        for document, metadata in _paired(documents, "metadatas", metadatas):
            document.metadata = metadata or {}
        return cls.from_documents(documents, path, **settings)

    def add_documents(self, documents: Iterable[Document], ids: Iterable[str] | None = None) -> list[str]:
        """Add or replace all the documents, or none, and return their ids. One with no id gets a hash."""
        documents = list(documents)
        self._searcher.refresh()
        schema = self._searcher.schema
        columns = _columns(documents, schema)
        records = [
            {"id": id or document.id or _hash(document), self.content_field: document.page_content}
            | {METADATA: document.metadata}
            | {name: value for name, value in _named(document) if isinstance(columns.get(name), Column)}
            for document, id in _paired(documents, "ids", ids)
        ]
        with IndexWriter(self.path, {METADATA: Stored(), **columns}) as writer:
            writer.add_many(records)
        return [str(record["id"]) for record in records]

    def delete(self, ids: Iterable[str]) -> None:
        with IndexWriter(self.path) as writer:
            for id in [ids] if isinstance(ids, str) else ids:
                writer.delete(id)

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        """`options` are those of `Searcher.search`. A filter narrows the retriever's own, never lifts it."""
        self._searcher.refresh()
        filters = [self.filter, self.search_kwargs.get("filter"), options.get("filter")]
        options = {"k": self.k, **self.search_kwargs, **options, "filter": self._all_of(filters)}
        options.pop("verbose", None)  # LangChain's own, which it passes on.
        hits = self._searcher.search(query, **options)
        if hits:
            self._searcher.reader.text_field(self.content_field)
        return list(map(self._document, hits))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )

    def _all_of(self, filters: Sequence[Any]) -> Bool | None:
        schema = self._searcher.schema
        clauses = [
            {COLUMN + key if COLUMN + key in schema else key: value for key, value in filter.items()}
            if isinstance(filter, Mapping)
            else filter
            for filter in filters
            if filter
        ]
        return Bool(filter=clauses) if clauses else None

    def _document(self, hit: Hit) -> Document:
        fields = {name: value for name, value in hit.doc.items() if name != "id"}
        content = "\n".join(map(str, present(fields.pop(self.content_field, None))))
        metadata = fields.get(METADATA, fields)
        if self.score_key:
            metadata[self.score_key] = hit.score
        return Document(content, id=hit.id, metadata=metadata)


def _paired(documents: list[Document], name: str, values: Iterable[Any] | None) -> list[tuple[Document, Any]]:
    listed = [None] * len(documents) if values is None else list(values)
    if len(listed) != len(documents):
        raise DocumentError(
            f"There are {len(documents)} documents and {len(listed)} {name}. Give one for each."
        )
    return list(zip(documents, listed, strict=True))


def _hash(document: Document) -> str:
    """The same for the same text and metadata, so that loading a source again adds nothing twice."""
    contents = ascii((document.page_content, sorted(map(ascii, document.metadata.items()))))
    return hashlib.sha256(contents.encode()).hexdigest()[:32]


def _named(document: Document) -> list[tuple[str, Any]]:
    """Its metadata, by the names of their columns."""
    return [(f"{COLUMN}{key}", value) for key, value in document.metadata.items()]


def _columns(documents: list[Document], schema: Schema) -> dict[str, Field]:
    """A column for each metadata key whose values suit one. Strings are keywords, and not searched."""
    values: dict[str, list[Any]] = {}
    for document in documents:
        for name, value in _named(document):
            try:
                values.setdefault(name, []).extend(present(storable(value)))
            except ValueError as error:
                key = name.removeprefix(COLUMN)
                raise DocumentError(f'The metadata "{key}" {error}. Convert it, or leave it out.') from None
    columns: dict[str, Field] = {}
    for name, held in values.items():
        field = schema.get(name) or infer_field(held, "plain")
        if isinstance(field, Text):
            columns[name] = Keyword(stored=False)
        elif isinstance(field, Column):
            columns[name] = dataclasses.replace(field, stored=False)
        elif field is not None:
            columns[name] = field  # Or a later batch could start a column that lacks these documents.
    return columns
