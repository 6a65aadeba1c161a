"""tinysearch, through its public API and with its default settings."""

import gc
import zlib
from collections.abc import Callable
from datetime import datetime
from typing import Any

import tinysearch
from tinysearch import Hits, IndexWriter, Keyword, Range, Searcher
from tinysearch.schema import KINDS
from tools.benchmark.datasets import TITLE_WEIGHT, Layout, read_documents, read_lists
from tools.benchmark.engines import Answer, Run, Search, Write

OBJECTS_BETWEEN_COLLECTIONS = 100_000
HELD: list[Any] = []


def schema(layout: Layout) -> dict[str, Any]:
    analyzer = "plain" if layout.analysis == "whitespace" else "english"  # The default, for Chinese too.
    fields: dict[str, Any] = {
        name: tinysearch.Text(
            analyzer=analyzer, stored=layout.stored, weight=TITLE_WEIGHT if name == "title" else 1
        )
        for name in layout.fields
    }
    if layout.columns:
        fields |= {"number": tinysearch.Integer(), "tag": Keyword(), "band": Keyword()}
        fields |= {"tenant": Keyword(stored=False), "label": Keyword(stored=False)}
    return fields | {name: KINDS[kind]() for name, kind in layout.types.items()}


def hold(documents: str, form: str) -> None:
    """Keep the products in memory as a program would have them: as "dicts", "Arrow" or "pandas"."""
    rows = [row | {"added": datetime.fromisoformat(row["added"])} for row in read_documents(documents)]
    if form == "dicts":
        HELD[:] = [rows]
        return
    import pyarrow as pa

    table = pa.Table.from_pylist(rows)
    HELD[:] = [table if form == "Arrow" else table.to_pandas()]


def write(job: Write) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # As `tinysearch index` does.
    options: dict[str, Any] = {} if job.merge else {"merge_policy": None}
    with IndexWriter(job.index, schema(job.layout), threads=job.threads, **options) as writer:
        if job.commit_every:
            for added, document in enumerate(read_documents(job.documents), 1):
                writer.add(document)
                if added % job.commit_every == 0:
                    writer.commit()
        else:
            for documents in HELD if job.held else read_lists(job.documents):
                writer.add_many(documents)
    if job.one_segment:
        compact(job.index)


def format_stamp(index: str) -> str:
    """A digest of the sizes of a fixed index's parts, which a change of format or of analysis alters."""
    with IndexWriter(
        index, schema(Layout(analysis="english", stored=True, columns=True)), threads=1
    ) as writer:
        for n in range(5000):
            text = f"The cafés' getLogger{n % 300} runs 绿茶 {'often ' * (n % 7)}in x{n * n % 1009}.y_z"
            writer.add({"id": str(n), "text": text, "number": n * n, "tag": f"tag{n % 20}"})
    return f"{zlib.crc32(repr(tinysearch.stats(index).parts).encode()):08x}"


def delete(index: str, ids: list[str]) -> None:
    with IndexWriter(index, merge_policy=None) as writer:
        for id in ids:
            writer.delete(id)


def compact(index: str) -> None:
    tinysearch.compact(index)


def ranking(hits: Hits) -> Answer:
    return (hits.ids, hits.scores)[0]


def documents(hits: Hits) -> Answer:
    return (ranking(hits), [hit.doc for hit in hits])[0]


def snippets(hits: Hits) -> Answer:
    return (ranking(hits), [(hit.doc, hit.snippet().html()) for hit in hits])[0]


def facets(hits: Hits) -> Answer:
    return (ranking(hits), [f"{tag}:{count}" for tag, count in hits.facets["tag"].items()])[1]


def searcher(job: Search) -> Run:
    reader, k, argument = Searcher(job.index), job.k, job.argument
    search = reader.search
    builders: dict[str, Callable[[str], Any]] = {
        "and": lambda text: tinysearch.Match(text, operator="and"),
        "phrase": tinysearch.Phrase,
        "at least": lambda text: tinysearch.Match(text, minimum_should_match=argument),
        "parsed": tinysearch.parse,
        "prefix": tinysearch.Prefix,
        "wildcard": lambda pattern: tinysearch.Wildcard(pattern),
        "fuzzy": lambda word: tinysearch.Fuzzy(word, edits=argument),
    }
    build = builders.get(job.kind.removeprefix("count "), str)
    if job.kind.startswith("count"):
        if job.batch:
            return lambda texts: [[reader.count(build(text))] for text in texts]
        return lambda text: [reader.count(build(text))]
    if job.batch:
        return lambda texts: [
            ranking(hits) for hits in reader.search_many(list(map(build, texts)), k, threads=job.threads)
        ]

    def among(query: str) -> Answer:
        text, values = query.split("\t")
        return ranking(search(text, k, filter={argument: values.split() if " " in values else values}))

    def between(query: str) -> Answer:
        text, bounds = query.split("\t")
        low, high = bounds.split()
        return ranking(search(text, k, filter={"number": Range(ge=int(low), lt=int(high))}))

    def with_options(**options: Any) -> Run:
        return lambda text: ranking(search(text, k, **options))

    runs: dict[str, Run] = {
        "values": among,
        "range": between,
        "most_fields": with_options(similarity=tinysearch.BM25(mode="most_fields")),
        "best_fields": with_options(similarity=tinysearch.BM25(mode="best_fields")),
        "proximity": with_options(rescore=tinysearch.Proximity()),
        "feedback": with_options(feedback=tinysearch.RM3()),
        "sort": lambda text: ranking(search(text, k, sort="-number")),
        "facets": lambda text: facets(search(text, k, facets=["tag"])),
        "documents": lambda text: documents(search(text, k)),
        "snippets": lambda text: snippets(search(text, k)),
    }
    return runs.get(job.kind, lambda text: ranking(search(build(text), k)))
