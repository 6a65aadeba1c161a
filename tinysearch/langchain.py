"""A LangChain retriever over an index on disk or in memory."""

import dataclasses
import hashlib
import inspect
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from tinysearch.analyzer import Analyzer, default_after
from tinysearch.codec.records import storable
from tinysearch.errors import DocumentError, QueryError, SchemaError, missing_extra
from tinysearch.ids import check_id, one_or_many, spell
from tinysearch.nesting import without
from tinysearch.schema import Column, Field, Integer, Keyword, Schema, Stored, Text, has_keywords, is_stored
from tinysearch.search.hits import Hit
from tinysearch.search.queries.base import Query
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.filter import Filter
from tinysearch.searcher import Searcher
from tinysearch.segments.write.inference import infer_field
from tinysearch.store.memory import MemoryDirectory
from tinysearch.values import present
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
SEARCH_OPTIONS = inspect.signature(Searcher.search).parameters.keys() - {"self", "query", "facets"}
PLAIN_INTEGER = re.compile("0|-?[1-9][0-9]*")
NOTHING = Filter("id", ())


class TinySearchRetriever(BaseRetriever):
    """Searches the newest commit of the index at `path`, whoever wrote it, or of a new one in memory.

    `filter` maps metadata keys to a value, a list of values or a `Range`. `search_kwargs` go to
    `Searcher.search`. With `score_key`, each document's score is put in its metadata under that key.
    """

    # A misspelt filter that was ignored would let every document through.
    model_config = {"extra": "forbid", "validate_assignment": True}  # noqa: RUF012 (pydantic's own)

    path: Path | MemoryDirectory | None = None
    k: int = 4
    filter: dict[str, Any] | None = None
    content_field: str = "text"
    score_key: str | None = None
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies a default)
    _opened: tuple[Path | MemoryDirectory, Searcher] | None = None

    def model_post_init(self, context: Any) -> None:
        if isinstance(self.path, Path):
            self.path = self.path.absolute()  # It stays the same index when the working directory changes.
        _check_names("search option", self.search_kwargs, SEARCH_OPTIONS)
        self._newest()

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        _check_names("setting", update or {}, type(self).model_fields)  # pydantic takes any name here.
        return super().model_copy(update=update, deep=deep)

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        path: str | Path | MemoryDirectory | None = None,
        *,
        ids: Iterable[str] | None = None,
        analyzer: str | Analyzer | None = None,
        **settings: Any,
    ) -> Self:
        """Add the documents to the index at `path`, which is created if need be, or to one in memory."""
        path = MemoryDirectory() if path is None else path
        _check_names("setting", settings, [*cls.model_fields, "ids", "analyzer"])
        with IndexWriter(path, analyzer=analyzer) as writer:
            name = settings.get("content_field", cls.model_fields["content_field"].default)
            field = writer.schema.get(name)
            if isinstance(field, Text) and default_after(field.analyzer, analyzer) != field.analyzer:
                raise SchemaError(f'"{name}" has the analyzer {field.analyzer!r}. Keep it, or `reindex`.')
        retriever = cls(path=path if isinstance(path, MemoryDirectory) else Path(path), **settings)
        retriever.add_documents(documents, ids)
        return retriever

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        path: str | Path | MemoryDirectory | None = None,
        *,
        metadatas: Iterable[dict[str, Any]] | None = None,
        **settings: Any,
    ) -> Self:
        documents = list(map(Document, _listed("texts", texts)))
        for document, metadata in _paired(documents, "metadatas", metadatas):
            document.metadata = metadata or {}
        return cls.from_documents(documents, path, **settings)

    def add_documents(self, documents: Iterable[Document], ids: Iterable[str] | None = None) -> list[str]:
        """Add or replace all the documents, or none, and return their ids. One with no id gets a hash."""
        documents = _listed("documents", documents)
        if not all(isinstance(document, Document) for document in documents):
            raise DocumentError("Give a list of LangChain's Documents. For strings, use from_texts.")
        if self.content_field in ("id", METADATA):
            raise SchemaError(f'content_field cannot be "{self.content_field}". Choose another name.')
        columns = _columns(documents, self._newest().schema)
        records = [
            {"id": check_id((document.id or _hash(document)) if id is None else id)}
            | {self.content_field: document.page_content}
            | {METADATA: document.metadata}
            | {name: value for name, value in _named(document) if isinstance(columns.get(name), Column)}
            for document, id in _paired(documents, "ids", ids)
        ]
        with IndexWriter(self._location(), {METADATA: Stored(), **columns}) as writer:
            writer.add_many(records)
        return [str(record["id"]) for record in records]

    def delete(self, ids: Iterable[str]) -> None:
        with IndexWriter(self._location()) as writer:
            for id in one_or_many(ids):
                writer.delete(id)

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        """`options` are those of `Searcher.search`. A filter narrows the retriever's own, never lifts it."""
        options.pop("verbose", None)  # LangChain's own, which it passes on.
        _check_names("search option", {**self.search_kwargs, **options}, SEARCH_OPTIONS)
        searcher = self._newest()
        filters = [self.filter, self.search_kwargs.get("filter"), options.get("filter")]
        conditions = [each for filter in filters for each in self._conditions(filter, searcher.schema)]
        options["filter"] = Bool(filter=conditions) if conditions else None
        hits = searcher.search(query, **{"k": self.k, **self.search_kwargs, **options})
        if hits and not is_stored(searcher.reader.text_field(self.content_field)):
            raise QueryError(f'The field "{self.content_field}" is not stored. Choose another content_field.')
        return list(map(self._document, hits))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )

    def _location(self) -> Path | MemoryDirectory:
        if self.path is None:
            IndexWriter(directory := MemoryDirectory()).close()
            self.path = directory
        return self.path

    def _newest(self) -> Searcher:
        """The newest commit at `path`, which may have been assigned since the last call."""
        opened, path = self._opened, self._location()
        if opened is None or opened[0] != path:
            self._opened = opened = path, Searcher(path)
        opened[1].refresh()
        return opened[1]

    def _conditions(self, filter: Any, schema: Schema) -> list[Query]:
        if filter is None or isinstance(filter, Query):
            return [] if filter is None else [filter]
        if not isinstance(filter, Mapping) or any(str(key).startswith("$") for key in filter):
            raise QueryError(f"A filter maps metadata keys to a value, a list or a Range; got {filter!r}.")
        return [self._condition(_key(key), value, schema) for key, value in filter.items()]

    def _condition(self, key: str, value: Any, schema: Schema) -> Query:
        """Documents that were written some other way have their metadata as plain fields."""
        names = [name for name in (COLUMN + key, key) if name in schema and name != self.content_field]
        if not names:
            return Filter(key, value) if key == "id" else NOTHING
        first, *others = names
        if problem := _confusion(key, schema[first], value):
            raise QueryError(problem)
        usable = [
            first,
            *(name for name in others if isinstance(schema[name], Column) or has_keywords(schema[name])),
        ]
        return Bool(should=[Filter(name, value) for name in usable]) if usable[1:] else Filter(first, value)

    def _document(self, hit: Hit) -> Document:
        content = "\n".join(map(str, present(hit.fields.get(self.content_field))))
        fields = without(hit.doc, self.content_field, keep_children=True)
        del fields["id"]
        metadata = fields.get(METADATA, fields)
        if self.score_key:
            metadata[self.score_key] = hit.score
        return Document(content, id=hit.id, metadata=metadata)


def _check_names(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise QueryError(f"The retriever has no {kind} {name!r}. It has {', '.join(sorted(known))}.")


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | Mapping | Document) or not isinstance(values, Iterable):
        raise DocumentError(f"{name} must be a list, got a {type(values).__name__}.")
    return list(values)


def _paired(documents: list[Document], name: str, values: Iterable[Any] | None) -> list[tuple[Document, Any]]:
    listed = [None] * len(documents) if values is None else _listed(name, values)
    if len(listed) != len(documents):
        raise DocumentError(
            f"There are {len(documents)} documents and {len(listed)} {name}. Give one for each."
        )
    return list(zip(documents, listed, strict=True))


def _hash(document: Document) -> str:
    """The same for the same text and metadata, so that loading a source again adds nothing twice."""
    contents = ascii((document.page_content, sorted(map(ascii, document.metadata.items()))))
    return hashlib.sha256(contents.encode()).hexdigest()[:32]


def _key(key: Any) -> str:
    return spell(key) if isinstance(key, str) else str(key)


def _named(document: Document) -> list[tuple[str, Any]]:
    """Its metadata, by the names of their columns."""
    return [(COLUMN + _key(key), value) for key, value in document.metadata.items()]


def _confusion(key: str, field: Field | None, values: Any) -> str | None:
    """Read as integers, the tenants "007" and "7" would be one."""
    for value in one_or_many(values) if isinstance(field, Integer) else ():
        if isinstance(value, str) and not PLAIN_INTEGER.fullmatch(value):
            return f'The metadata "{key}" holds integers, got {value!r}. Give an integer, or use another key.'
    return None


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
        if problem := _confusion(name.removeprefix(COLUMN), field, held):
            raise DocumentError(problem)
        if isinstance(field, Text):
            columns[name] = Keyword(stored=False)
        elif isinstance(field, Column):
            columns[name] = dataclasses.replace(field, stored=False)
        elif field is not None:
            columns[name] = field  # Or a later batch could start a column that lacks these documents.
    return columns
