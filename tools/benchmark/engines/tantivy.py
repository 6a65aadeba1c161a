"""tantivy, through its Python binding, with no hit counts, and with the id lookup that costs it least."""

import re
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
        tokenizer = "whitespace" if layout.analysis == "whitespace" else "en_stem"
        builder.add_text_field(name, stored=layout.stored, tokenizer_name=tokenizer)
    if layout.columns:
        builder.add_integer_field("number", indexed=True, fast=True)
        builder.add_text_field("tag", fast=True, tokenizer_name="raw", index_option="basic")
        for name in ("band", "tenant", "label"):
            builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name, kind in layout.types.items():
        if kind == "keyword":
            builder.add_text_field(name, stored=True, fast=True, tokenizer_name="raw", index_option="basic")
        else:  # A column alone serves filters, sorts and facets.
            getattr(builder, f"add_{kind}_field")(name, stored=True, fast=True)
    if layout.nested:
        builder.add_json_field("author", stored=True, fast=True, tokenizer_name="en_stem")
        builder.add_json_field("post", stored=True, tokenizer_name="en_stem")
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
    reader, schema, fields, argument = index.searcher(), index.schema, list(job.layout.fields), job.argument

    def words(text: str, occur: Occur = Occur.Should, field: str = "text", least: int | None = None) -> Query:
        terms = [(occur, Query.term_query(schema, field, word, "freq")) for word in text.split()]
        return Query.boolean_query(terms, least)

    def phrase(text: str) -> Query:
        return Query.phrase_query(schema, "text", list(text.split())) if " " in text else words(text)

    def parsed(text: str) -> Query:
        if argument:  # Its syntax has no fuzzy words: the parser makes every word of a field fuzzy.
            edits = {"text": (False, argument, True)}
            return index.parse_query(text.replace(f"~{argument}", ""), fields, fuzzy_fields=edits)
        return index.parse_query(text, fields)

    def prefix(text: str) -> Query:
        """Its own prefix query does not rank, so this asks for each word with the prefix."""
        return words(" ".join(word for word, _ in reader.terms_with_prefix("text", text)))

    def best_fields(text: str) -> Query:
        title = Query.boost_query(words(text, field="title"), TITLE_WEIGHT)
        return Query.disjunction_max_query([title, words(text)])

    def among(values: list[str]) -> Query:
        if len(values) == 1:
            return Query.term_query(schema, argument, values[0], "basic")
        return Query.term_set_query(schema, argument, values)

    def between(bounds: list[str]) -> Query:
        low, high = map(int, bounds)
        return Query.range_query(schema, "number", FieldType.Integer, low, high, include_upper=False)

    def within(query: str, condition: Callable[[list[str]], Query]) -> Query:
        text, values = query.split("\t")
        unscored = Query.const_score_query(condition(values.split()), 0.0)
        return Query.boolean_query([(Occur.Must, words(text)), (Occur.Must, unscored)])

    if job.layout.analysis == "english":  # Only the parser analyzes a query, and it must see no syntax.
        return lambda text: index.parse_query(re.sub(r"\W+", " ", text.lower()), fields)
    if len(fields) > 1 and job.kind != "best_fields":  # tantivy has no BM25F: it adds up each field's BM25.
        boosts = {"title": TITLE_WEIGHT} if "title" in fields else {}
        return lambda text: index.parse_query(text, fields, boosts)
    builders: dict[str, Callable[[str], Query]] = {
        "and": lambda text: words(text, Occur.Must),
        "at least": lambda text: words(text, least=argument),
        "phrase": phrase,
        "parsed": parsed,
        "prefix": prefix,
        "wildcard": lambda text: Query.regex_query(schema, "text", text.replace("?", ".").replace("*", ".*")),
        "fuzzy": lambda text: Query.fuzzy_term_query(schema, "text", text, distance=argument),
        "best_fields": best_fields,
        "values": lambda query: within(query, among),
        "range": lambda query: within(query, between),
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
        "sort": lambda text: ids(reader.search(build(text), k, count=False, order_by_field="number").hits),
        "facets": facets,
        "documents": documents,
        "snippets": documents,
    }
    if job.kind.startswith("count"):
        return count
    run = runs.get(job.kind, lambda text: ids(reader.search(build(text), k, count=False).hits))
    return (lambda texts: list(map(run, texts))) if job.batch else run
