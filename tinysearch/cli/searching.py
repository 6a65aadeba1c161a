"""The commands that read: search and explain."""

import contextlib
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tinysearch
from tinysearch.cli.options import (
    NAME,
    RANKING,
    aid_options,
    aids,
    examples,
    filter_from,
    filter_option,
    index_argument,
    json_option,
    query_from,
    query_options,
    ranking,
    ranking_options,
    refuse_idle,
    spelt,
    typing_options,
)
from tinysearch.cli.output import emit, emit_json, printable, styled, table, tell

if TYPE_CHECKING:
    from tinysearch import Hit, Hits, Searcher, Snippet

TITLE_FIELDS = ("title", "name")
SHOWN_FACET_VALUES = 20
INDENT = "    "
MARK = "\x01"  # Stands at both ends of a highlight while lines are wrapped. Printable text never holds it.


@click.command(
    short_help="Print the documents that best match a query.",
    epilog=examples(
        'tinysearch search notes.idx "what\'s a kettle?"',
        "tinysearch search shop.idx kettle --filter tag=tea --filter 'price<30' --facet brand",
        "tinysearch search shop.idx --syntax 'title:\"red kettle\" AND NOT blu*'",
        "tinysearch search shop.idx --sort -price -k 3 --json",
    ),
)
@index_argument
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@click.option("-k", type=click.IntRange(0), default=10, show_default=True, metavar="N", help="Hits to print.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Hits to pass over first.")
@query_options
@typing_options
@filter_option
@click.option(
    "--sort",
    multiple=True,
    metavar="[-]FIELD",
    help="Order by a field or _score; -FIELD descends. Repeatable.",
)
@click.option("--facet", "facets", multiple=True, metavar="FIELD", help="Count matches by value. Repeatable.")
@click.option("--collapse", type=NAME, metavar="FIELD", help="Keep only the first hit for each value.")
@click.option("--count", "only_count", is_flag=True, help="Print only how many documents match.")
@ranking_options
@aid_options
@json_option
def search(
    index: Path,
    words: Sequence[str],
    k: int,
    offset: int,
    syntax: bool,
    all_words: bool,
    typos: bool,
    prefix: bool,
    filters: Sequence[str],
    sort: Sequence[str],
    facets: Sequence[str],
    collapse: str | None,
    only_count: bool,
    feedback: bool,
    proximity: bool,
    as_json: bool,
    **scoring: Any,
) -> None:
    """Print the documents of INDEX that best match QUERY, which is plain words unless you pass --syntax.

    With a filter, sort, facet or --count and no QUERY, every document matches. A pipe gets one line a hit:
    id, score and snippet, between tabs. --json prints one object a line, with id, score and doc.
    """
    if not (words or filters or sort or facets or only_count):
        raise click.UsageError("Missing argument 'QUERY'.")
    if only_count:
        refuse_idle(["k", "offset", "sort", "facets", "collapse", *RANKING], "with --count")
    if not words:
        refuse_idle(["syntax", "all_words", "typos", "prefix", "fields", *RANKING], "without a QUERY")
    query = query_from(" ".join(words), syntax, all_words, typos, prefix) if words else tinysearch.MatchAll()
    with tinysearch.Searcher(index) as searcher:
        schema, keywords = searcher.schema, ranking(searcher, **scoring) | aids(feedback, proximity)
        condition = filter_from(filters, schema)
        if only_count:
            count = searcher.count(query, fields=keywords["fields"], filter=condition)
            emit_json({"count": count} if as_json else count)
            return
        keys = [name.removeprefix("-") for name in sort]
        sorted_by = [name if name == "_score" else spelt(name, schema) for name in keys]
        order = ["-" * given.startswith("-") + name for given, name in zip(sort, sorted_by, strict=True)]
        counted = [spelt(name, schema) for name in facets]
        keywords["collapse"] = collapse and spelt(collapse, schema)
        hits = searcher.search(
            query, k, offset=offset, filter=condition, sort=order or None, facets=counted or None, **keywords
        )
        if as_json:
            _print_json(hits)
        elif sys.stdout.isatty():
            texts = [name for name, field in schema.items() if isinstance(field, tinysearch.Text)]
            _print_for_people(hits, offset, texts, sorted_by)
        else:
            _print_lines(hits)
        if words and not (syntax or as_json or len(hits) or hits.total):
            _suggest(searcher, " ".join(words), fields=keywords["fields"], filter=condition)


def _suggest(searcher: "Searcher", text: str, **options: Any) -> None:
    with contextlib.suppress(tinysearch.QueryError):  # An index of release 0.1 has no words to suggest.
        if meant := searcher.correct(text, **options):
            tell(f"Did you mean: {printable(meant)}")


def _print_json(hits: "Hits") -> None:
    for hit in hits:
        emit_json({"id": hit.id, "score": float(hit.score), "doc": hit.doc})
    if hits.facets:
        emit_json({"facets": hits.facets})


def _print_lines(hits: "Hits") -> None:
    for hit in hits:
        snippet = hit.snippet()
        emit(f"{printable(hit.id)}\t{hit.score:.4f}\t{printable(snippet.text)}")
    for name, counts in hits.facets.items():
        for value, count in counts.items():
            emit(f"{printable(name)}={printable(value)}\t{count}")


def _print_for_people(hits: "Hits", offset: int, texts: Sequence[str], sorted_by: Sequence[str]) -> None:
    import shutil

    width = max(min(shutil.get_terminal_size().columns, 120), 20)
    for rank, hit in enumerate(hits, offset + 1):
        _print_hit(hit, rank, texts, sorted_by, width)
    for name, counts in hits.facets.items():
        emit("\n" + styled(printable(name), bold=True))
        table(list(counts.items())[:SHOWN_FACET_VALUES], INDENT)
        if len(counts) > SHOWN_FACET_VALUES:
            emit(f"{INDENT}and {len(counts) - SHOWN_FACET_VALUES:,} more")
    if not len(hits) and not any(hits.facets.values()):
        tell("No hits.")


def _print_hit(hit: "Hit", rank: int, texts: Sequence[str], sorted_by: Sequence[str], width: int) -> None:
    document = hit.fields
    values = [f"{name}={document[name]}" for name in sorted_by if document.get(name) is not None]
    details = styled(printable("  ".join([f"{hit.score:.3f}", *values])), dim=True)
    emit(f"{rank:>2}. {styled(printable(hit.id), fg='cyan')}  {details}")
    title = next((name for name in TITLE_FIELDS if name in texts and document.get(name)), None)
    snippet = hit.snippet()
    if title:
        _print_snippet(hit.snippet(title), document, width, bold=True)
    if snippet.field == title:  # The reader has seen that, and gains more from the longest other text.
        others = [name for name in texts if name != title and document.get(name)]
        if not others:
            return
        snippet = hit.snippet(max(others, key=lambda name: len(str(document[name]))))
    _print_snippet(snippet, document, width, bold=False)


def _print_snippet(snippet: "Snippet", document: Mapping[str, Any], width: int, bold: bool) -> None:
    parts, done = ["…" * (snippet.start > 0)], 0
    for start, end in ((start - snippet.start, end - snippet.start) for start, end in snippet.highlights):
        parts += [printable(snippet.text[done:start]), MARK, printable(snippet.text[start:end]), MARK]
        done = end
    whole = document.get(snippet.field)
    is_cut = isinstance(whole, str) and snippet.end < len(whole.rstrip())
    text = " ".join("".join([*parts, printable(snippet.text[done:]), "…" * is_cut]).split())
    runs = textwrap.fill(text, width, initial_indent=INDENT, subsequent_indent=INDENT).split(MARK)
    runs[::2] = [styled(run, bold=True) if bold else run for run in runs[::2]]
    runs[1::2] = [styled(run, fg="yellow", bold=True) for run in runs[1::2]]
    if text:
        emit("".join(runs))


@click.command(
    short_help="Show how a document's score adds up.",
    epilog=examples(
        'tinysearch explain notes.idx "red kettle" a1', "tinysearch explain notes.idx kettle a1 --b 0"
    ),
)
@index_argument
@click.argument("query")
@click.argument("id")
@query_options
@typing_options
@ranking_options
@json_option
def explain(
    index: Path,
    query: str,
    id: str,
    syntax: bool,
    all_words: bool,
    typos: bool,
    prefix: bool,
    as_json: bool,
    **scoring: Any,
) -> None:
    """Show how the score of document ID for QUERY adds up: idf, tf, lengths and boosts."""
    with tinysearch.Searcher(index) as searcher:
        explanation = searcher.explain(
            query_from(query, syntax, all_words, typos, prefix), id, **ranking(searcher, **scoring)
        )
    if as_json:
        emit_json(explanation.to_dict())
    else:
        emit("\n".join(map(printable, str(explanation).split("\n"))))
