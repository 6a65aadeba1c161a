"""The files of a test collection: queries, judgements (qrels) and runs. `index`'s readers split them."""

import contextlib
import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tinysearch.errors import InputError
from tinysearch.sources.batch import Batch, Document, Unreadable
from tinysearch.sources.delimited import split_rows
from tinysearch.sources.header import TITLE_ROWS, find_delimiter
from tinysearch.sources.json_records import read_json
from tinysearch.sources.options import Options, as_path, suffix_of
from tinysearch.sources.parquet import MAGIC, read_parquet
from tinysearch.sources.stream import Stream, unpacked
from tinysearch.values import NUMBER

FilePath = str | os.PathLike[str]
Queries = Mapping[str, str]  # Text by id.
Qrels = Mapping[str, Mapping[str, int]]  # By query id, then by document id. Above 0 is relevant.
Row = tuple[int, Sequence[str]]  # A line's number, and a cell for each role.


class Layout(NamedTuple):
    roles: Sequence[Sequence[str]]  # For each value that a row gives, its usual names, the likeliest first.
    places: Mapping[int, Sequence[int]]  # Where those values lie in a row of so many cells, with no header.
    advice: str


QUERY_IDS = ["queryid", "qid", "topicid", "questionid", "topic", "qno", "number", "num"]
QUERIES = Layout(
    [["id", *QUERY_IDS], ["text", "query", "querytext", "question", "title"]],
    {2: (0, 1)},
    'a query is two cells, an id and the text, or has fields named "id" and "text"',
)
JUDGEMENTS = Layout(
    [
        [*QUERY_IDS, "query"],
        ["corpusid", "docid", "documentid", "docno", "passageid", "pid", "did", "document", "doc"],
        ["relevance", "grade", "rel", "label", "judgement", "judgment", "rating", "score"],
    ],
    {3: (0, 1, 2), 4: (0, 2, 3)},
    'a judgement is a query id, a document id and a grade, as in "q1 d7 1", or has fields named "query_id", '
    '"doc_id" and "grade"',
)
HIGHEST_GRADE = 9999  # trec_eval keeps a counter for each grade up to the highest.
# TREC's older topics leave their tags open, so no XML parser reads them.
TOPIC = re.compile(r"<top(?:ic)?(?=[\s>])", re.IGNORECASE)
TOPIC_NUMBER = re.compile(
    r"""(?:^[^>]*\b(?:number|id)=["']|<num(?:ber)?>\s*(?:Number:)?)\s*([^<\s"']+)""", re.I
)
TOPIC_TITLE = re.compile(
    r"<(?:title|query)\b[^>]*>\s*(?:Topic:)?(?:<!\[CDATA\[(.*?)]]>|([^<]*))", re.I | re.S
)


def read_queries(path: FilePath, encoding: str = "utf-8") -> dict[str, str]:
    """Queries from a table, from JSON, or from the titles of TREC topics."""
    queries: dict[str, str] = {}
    with _rows(path, encoding, QUERIES) as rows:
        for line, (id, words) in rows:
            if queries.setdefault(id, words) != words:
                raise Unreadable(f'query "{id}" is given twice. Give each query its own id.', line)
        if not queries:
            raise Unreadable("there are no queries in it. Write an id, a tab and the text on each line.")
    return queries


def read_qrels(path: FilePath, encoding: str = "utf-8") -> dict[str, dict[str, int]]:
    """Judgements from a table, such as BEIR's and TREC's, or from JSON."""
    qrels: dict[str, dict[str, int]] = {}
    with _rows(path, encoding, JUDGEMENTS) as rows:
        for place, (line, (query, document, grade)) in enumerate(rows):
            if place == 0 and not any(map(str.isdigit, query + grade)):
                continue  # A header, in other words than the usual.
            if not (query and document):
                raise Unreadable(f"{JUDGEMENTS.advice}; this row lacks an id.", line)
            if not NUMBER.fullmatch(grade) or abs(float(grade)) > HIGHEST_GRADE or float(grade) % 1:
                raise Unreadable(
                    f'the grade is "{grade:.40}". Give a whole number, from -9999 to 9999.', line
                )
            value = int(float(grade))
            if qrels.setdefault(query, {}).setdefault(document, value) != value:
                raise Unreadable(f'"{document}" has two grades for query "{query}". Keep one.', line)
        if not qrels:
            raise Unreadable("there are no judgements in it. Write one a line, such as: q1 d7 1")
    return qrels


def run_lines(query: str, scores: Mapping[str, float]) -> str:
    """One query's ranking in a TREC run."""
    for id in (query, *scores):
        if id.split() != [id]:
            raise InputError(f"A TREC run cannot hold the id {id!r}, which has white space. Use other ids.")
    ranked = enumerate(scores.items(), 1)
    return "".join(f"{query} Q0 {id} {rank} {score:.9g} tinysearch\n" for rank, (id, score) in ranked)


@contextlib.contextmanager
def _rows(path: FilePath, encoding: str, layout: Layout) -> Iterator[Iterator[Row]]:
    """The file's rows. A fault found in the block is reported with the file's name."""
    try:
        with as_path(path).open("rb") as file:
            if file.peek(4).startswith(MAGIC):
                yield _record_rows(read_parquet(file), layout)
                return
            stream = Stream(unpacked(file), Options(encoding=encoding).encoding)
            start = stream.text(whole=True).lstrip()[:1]
            if start in ("{", "["):
                yield _record_rows(read_json(stream, by_line=False)[0], layout)
            elif start == "<" and layout is QUERIES:
                yield _topics(stream.pending)
            else:
                yield _table_rows(_split(stream.pending, suffix_of(str(path)) == ".csv", layout), layout)
    except Unreadable as error:
        where = f"{path}, line {error.line}" if error.line else path
        raise InputError(f"{where}: {error}", path=str(path), line=error.line) from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}.", path=str(path)) from None


def _places(names: Iterable[str], layout: Layout) -> list[int]:
    """The place of each role among the names, whatever their case and punctuation; -1 if it is missing."""
    plain = [re.sub(r"[\W_]", "", str(name).lower()) for name in names]
    return [next((plain.index(name) for name in role if name in plain), -1) for role in layout.roles]


def _record_rows(batches: Iterable[Batch], layout: Layout) -> Iterator[Row]:
    for batch in batches:
        for place, (record, line) in enumerate(zip(batch.documents, batch.lines, strict=True)):
            if place in batch.faults:
                raise Unreadable(batch.faults[place], line)
            for cells in _values(record, layout):
                if len(cells) != len(layout.roles) or not all(type(c) in (str, int, float) for c in cells):
                    raise Unreadable(f"{layout.advice}.", line)
                yield line, list(map(str, cells))


def _values(record: Document, layout: Layout) -> Iterator[list[Any]]:
    """One row of named values; the rows of a list inside; or a mapping, as in {"q1": {"d7": 1}}."""
    values = list(record.values())
    lists = [items for items in values if type(items) is list and set(map(type, items)) == {dict}]
    places = _places(record, layout)
    if -1 not in places:
        yield [values[place] for place in places]
    elif len(lists) == 1:
        for item in lists[0]:
            yield from _values(item, layout)
    elif max(places) >= 0:
        yield []  # It names some roles, and lacks others.
    else:
        for id, value in record.items():
            if type(value) is not dict:
                yield [id, value]
            elif layout is QUERIES:
                yield from _values({"id": id, **value}, layout)
            else:
                yield from ([id, *judged] for judged in value.items())


def _split(text: str, is_csv: bool, layout: Layout) -> list[Row]:
    """Cells lie between delimiters, or else, as in TREC's files, between any white space."""
    delimiter = find_delimiter(text, "," if is_csv else "\t")
    rows = split_rows(text, delimiter)
    # In "7 tea, jam" the comma is part of a query.
    if not is_csv and delimiter != "\t" and any(" " in "".join(row[:1]) for row in rows.cells[-1:]):
        delimiter, rows = "\t", split_rows(text, "\t")
    for place, cause in rows.faults.items():
        raise Unreadable(cause, rows.lines[place])
    split = (_words(row, layout) if delimiter == "\t" else row for row in rows.cells)
    stripped = ([cell.strip() for cell in row] for row in split)
    return [(line, row) for line, row in zip(rows.lines, stripped, strict=True) if any(row)]


def _words(row: list[str], layout: Layout) -> list[str]:
    """Only between tabs can an id hold spaces. TREC's judgements, whose second cell is 0, may mix the two."""
    words = " ".join(row).split(maxsplit=1 if layout is QUERIES else -1)
    if layout is QUERIES:  # Only a first word that holds a digit passes for an id.
        return words if len(row) == 1 and any(map(str.isdigit, "".join(words[:1]))) else row
    return words if len(row) == 1 or (len(words) == 4 and words[1] in ("0", "Q0")) else row


def _table_rows(rows: list[Row], layout: Layout) -> Iterator[Row]:
    """A header may name the columns in any order, among others, and under a title."""
    header: Sequence[str] = []
    named = None
    for at, (_, row) in enumerate(rows[:TITLE_ROWS]):
        found = _places(row, layout)
        if -1 not in found or (layout is QUERIES and at == 0 and found[0] == 0 and len(row) == 2):
            header, named, rows = row, None if -1 in found else found, rows[at + 1 :]
            break
    for line, row in rows:
        width = max(place for place, cell in enumerate(row, 1) if cell)
        places = named or layout.places.get(width) or layout.places.get(len(row))
        if not places or max(places) >= len(row) or (named and width > len(header)):
            raise Unreadable(f"{layout.advice}; this row has {len(row)} cell{'s' * (len(row) > 1)}.", line)
        if row != header:
            yield line, [row[place] for place in places]


def _topics(text: str) -> Iterator[Row]:
    opening, *topics = TOPIC.split(text)
    line = 1 + opening.count("\n")
    for topic in topics:
        number, title = TOPIC_NUMBER.search(topic), TOPIC_TITLE.search(topic)
        if not (number and title):
            raise Unreadable("a topic needs a number, and a <title> or a <query>. Add them.", line)
        # Early topics are numbered 051, and their judgements 51.
        yield (
            line,
            [
                re.sub(r"^0+(?=\d+$)", "", number[1]),
                " ".join((title[1] or html.unescape(title[2] or "")).split()),
            ],
        )
        line += topic.count("\n")
