"""tantivy, through its Python binding, with no hit counts, and with the id lookup that costs it least."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
from tantivy import FieldType, Index, Occur, Query, Schema, SchemaBuilder, SnippetGenerator

from tools.benchmark.datasets import READ_BUFFER, TITLE_WEIGHT, Layout
from tools.benchmark.engines import Answer, Run, Search, Write

HEAP = 256_000_000
# The binding cannot force a merge, so one segment takes a heap that holds the whole corpus.
ONE_SEGMENT_HEAP = 4_000_000_000


def schema(layout: Layout) -> Schema:
    builder = SchemaBuilder()
    builder.add_text_field("id", stored=layout.stored, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("serial", fast=True)  # The id again: the binding reads only numeric columns.
    for name in layout.fields:
        tokenizer = "en_stem" if layout.stemmed else "whitespace"
        builder.add_text_field(name, stored=layout.stored, tokenizer_name=tokenizer)
    if layout.columns:
        builder.add_integer_field("number", indexed=True, fast=True)
        builder.add_text_field("tag", fast=True, tokenizer_name="raw", index_option="basic")
        builder.add_text_field("band", tokenizer_name="raw", index_option="basic")
    return builder.build()


def write(job: Write) -> None:
    Path(job.index).mkdir(exist_ok=True)
    heap = ONE_SEGMENT_HEAP if job.one_segment else HEAP
    writer = Index(schema(job.layout), job.index).writer(heap, job.threads)
    with open(job.documents, buffering=READ_BUFFER, encoding="utf-8") as lines:
        for added, line in enumerate(lines, 1):
            if job.replace:
                writer.delete_documents_by_term("id", orjson.loads(line)["id"])
            writer.add_json(f'{{"serial":{added - 1},{line[1:]}' if job.one_segment else line)
            if job.commit_every and added % job.commit_every == 0:
                writer.commit()
    writer.commit()
    writer.wait_merging_threads()


def query_builder(index: Index, job: Search) -> Callable[[str], Query]:
    schema, fields, argument = index.schema, list(job.layout.fields), job.argument

    def words(text: str, occur: Occur = Occur.Should) -> Query:
        terms = [(occur, Query.term_query(schema, "text", word, "freq")) for word in text.split()]
        return Query.boolean_query(terms)

    def phrase(text: str) -> Query:
        return Query.phrase_query(schema, "text", list(text.split())) if " " in text else words(text)

    def within(text: str, condition: Query) -> Query:
        unscored = Query.const_score_query(condition, 0.0)
        return Query.boolean_query([(Occur.Must, words(text)), (Occur.Must, unscored)])

    if len(fields) > 1:  # tantivy has no BM25F: it adds up each field's own BM25.
        boosts = {"title": TITLE_WEIGHT} if "title" in fields else {}
        return lambda text: index.parse_query(text, fields, boosts)
    builders: dict[str, Callable[[str], Query]] = {
        "and": lambda text: words(text, Occur.Must),
        "phrase": phrase,
        "prefix": lambda text: Query.fuzzy_term_query(schema, "text", text, distance=0, prefix=True),
        "fuzzy": lambda text: Query.fuzzy_term_query(schema, "text", text, distance=argument),
        "band": lambda text: within(text, Query.term_query(schema, "band", argument, "basic")),
        "range": lambda text: within(
            text, Query.range_query(schema, "number", FieldType.Integer, 0, argument, include_upper=False)
        ),
    }
    return builders.get(job.kind.removeprefix("count "), words)


def searcher(job: Search) -> Run:
    index = Index.open(job.index)
    reader, build, k = index.searcher(), query_builder(index, job), job.k
    one_segment = reader.num_segments == 1

    def ids(hits: list[tuple[Any, Any]]) -> Answer:
        if one_segment:  # Its document numbers are the ids, which saves opening the column for each query.
            return [address.doc for _, address in hits]
        return reader.fast_field_values("serial", [address for _, address in hits])

    def count(text: str) -> Answer:
        result: Any = reader.search(build(text), 1, count=True)
        return [result.count]

    def facets(text: str) -> Answer:
        query = build(text)
        ids(reader.search(query, k, count=False).hits)
        buckets = reader.aggregate(query, {"tag": {"terms": {"field": "tag", "size": 20}}})["tag"]["buckets"]
        return [f"{bucket['key']}:{bucket['doc_count']}" for bucket in buckets]

    def documents(text: str) -> Answer:
        query = build(text)
        found = [reader.doc(address) for _, address in reader.search(query, k, count=False).hits]
        if job.kind == "snippets":
            generator = SnippetGenerator.create(reader, query, index.schema, "text")
            generator.set_max_num_chars(200)
            for document in found:
                generator.snippet_from_doc(document).to_html()
        return [document.to_dict()["id"][0] for document in found]

    runs: dict[str, Run] = {
        "count or": count,
        "count and": count,
        "sort": lambda text: ids(reader.search(build(text), k, count=False, order_by_field="number").hits),
        "facets": facets,
        "documents": documents,
        "snippets": documents,
    }
    run = runs.get(job.kind, lambda text: ids(reader.search(build(text), k, count=False).hits))
    return (lambda texts: list(map(run, texts))) if job.batch else run
