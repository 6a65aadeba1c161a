"""tinysearch, through its public API and with its default settings."""

from collections.abc import Callable
from typing import Any

import tinysearch
from tinysearch import Hits, IndexWriter, Searcher
from tools.benchmark.datasets import TITLE_WEIGHT, Layout, read_documents
from tools.benchmark.engines import Answer, Run, Search, Write


def schema(layout: Layout) -> dict[str, Any]:
    analyzer = "english" if layout.stemmed else "plain"
    fields: dict[str, Any] = {
        name: tinysearch.Text(
            analyzer=analyzer, stored=layout.stored, weight=TITLE_WEIGHT if name == "title" else 1
        )
        for name in layout.fields
    }
    if layout.columns:
        fields |= {"number": tinysearch.Integer(), "tag": tinysearch.Keyword(), "band": tinysearch.Keyword()}
    return fields


def write(job: Write) -> None:
    options: dict[str, Any] = {} if job.merge else {"merge_policy": None}
    with IndexWriter(job.index, schema(job.layout), threads=job.threads, **options) as writer:
        if job.commit_every:
            for added, document in enumerate(read_documents(job.documents), 1):
                writer.add(document)
                if added % job.commit_every == 0:
                    writer.commit()
        else:
            writer.add_many(read_documents(job.documents))
    if job.one_segment:
        compact(job.index)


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
        "prefix": tinysearch.Prefix,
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
    runs: dict[str, Run] = {
        "band": lambda text: ranking(search(text, k, filter={"band": argument})),
        "range": lambda text: ranking(search(text, k, filter={"number": tinysearch.Range(lt=argument)})),
        "sort": lambda text: ranking(search(text, k, sort="-number")),
        "facets": lambda text: facets(search(text, k, facets=["tag"])),
        "documents": lambda text: documents(search(text, k)),
        "snippets": lambda text: snippets(search(text, k)),
    }
    return runs.get(job.kind, lambda text: ranking(search(build(text), k)))
