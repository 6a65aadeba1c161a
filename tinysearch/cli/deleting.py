"""The delete command."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

import tinysearch
from tinysearch.cli.options import (
    CONDITION,
    examples,
    filter_from,
    filter_option,
    index_argument,
    json_option,
    only_once,
    query_from,
    query_options,
    refuse_idle,
    writer_options,
)
from tinysearch.cli.output import counted, emit, emit_json, printable


@click.command(
    short_help="Delete documents by id, query or filter.",
    epilog=examples(
        "tinysearch delete notes.idx a1 a2",
        "tinysearch delete shop.idx --filter 'year<2020' --dry-run",
        "tinysearch delete shop.idx --query 'title:discontinued' --syntax",
        "tinysearch delete shop.idx - < ids.txt",
    ),
)
@index_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--query",
    "text",
    multiple=True,
    callback=only_once,
    metavar="QUERY",
    help="Delete the documents that match.",
)
@query_options
@filter_option
@click.option("--dry-run", is_flag=True, help="Only count the documents.")
@writer_options
@json_option
def delete(
    index: Path,
    ids: Sequence[str],
    text: str | None,
    syntax: bool,
    all_words: bool,
    filters: Sequence[str],
    dry_run: bool,
    lock_timeout: float,
    as_json: bool,
) -> None:
    """Delete from INDEX the documents with these ids (- reads one a line), or those that a search finds."""
    if bool(ids) == (text is not None or bool(filters)):
        raise click.UsageError("Give either ids, or --query or --filter.")
    if text is None:
        refuse_idle(["syntax", "all_words"], "without --query")
    for parts in filter(None, map(CONDITION.fullmatch, filters)):
        if not parts[3] and parts[2] in ("!=", ">", ">="):  # Its value is a shell variable that was not set.
            raise click.UsageError(
                f'The filter "{parts[0]}" has no value, and would delete nearly everything.'
            )
    ids = [id for given in ids for id in (_piped_ids() if given == "-" else [given])]
    query = None if text is None else query_from(text, syntax, all_words)
    with tinysearch.Searcher(index) as searcher:  # Unlike a writer, it does not create a missing index.
        condition = filter_from(filters, searcher.schema)
        wanted = [id for id in dict.fromkeys(ids) if id]
        found = [id for id in wanted if id in searcher]
    if not dry_run:
        deleted = _delete(index, found, query, condition, lock_timeout)
    else:
        deleted = len(found) if query is None and condition is None else _count(index, query, condition)
    if as_json:
        emit_json({"deleted": deleted, "not_found": len(wanted) - len(found), "dry_run": dry_run})
        return
    absent = sorted(set(wanted) - set(found))
    remark = f' {counted(len(absent), "id")} not found, such as "{absent[0]}".' if absent else ""
    emit(printable(f"{'Would delete' if dry_run else 'Deleted'} {counted(deleted, 'document')}.{remark}"))


def _piped_ids() -> list[str]:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n").split("\n")
    except UnicodeDecodeError:
        raise tinysearch.InputError("The ids on standard input are not UTF-8. Save them so.") from None


def _count(index: Path, query: "tinysearch.Query | str | None", condition: "tinysearch.Query | None") -> int:
    """How many a delete would take. A search may find more: it also matches the parts of a compound."""
    from tinysearch.search.matching import matching_documents
    from tinysearch.segments.commit_point import join_commits
    from tinysearch.segments.segment import from_bitmap
    from tinysearch.sharding.root import open_commits

    bitmaps = matching_documents(join_commits(open_commits(index)), query, condition)
    return sum(len(from_bitmap(bitmap)) for bitmap in bitmaps)


def _delete(
    index: Path,
    ids: list[str],
    query: "tinysearch.Query | str | None",
    condition: "tinysearch.Query | None",
    lock_timeout: float,
) -> int:
    from tinysearch.sharding.root import shard_count

    if shard_count(index):
        from tinysearch import sharding

        return sharding.delete(index, ids, query, condition, lock_timeout=lock_timeout)
    with tinysearch.IndexWriter(index, lock_timeout=lock_timeout) as writer:
        for id in ids:
            writer.delete(id)
        if query is not None or condition is not None:
            writer.delete_by_query(query, filter=condition)
    return writer.counts.deleted
