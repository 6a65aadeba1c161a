"""The files of a test collection, in BEIR's and TREC's formats: queries, judgements (qrels) and runs."""

import contextlib
import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from tinysearch import limits
from tinysearch.errors import InputError
from tinysearch.sources.batch import Unreadable
from tinysearch.sources.options import Options, as_path, format_of
from tinysearch.sources.stream import Stream

FilePath = str | os.PathLike[str]
Queries = Mapping[str, str]  # Text by id.
Qrels = Mapping[str, Mapping[str, int]]  # By query id, then by document id. Above 0 is relevant.

ID_NAMES = ("_id", "id", "query_id", "query-id", "qid")
TEXT_NAMES = ("text", "query", "title")
GRADE = re.compile(r"[-+]?[0-9]{1,4}(\.0*)?")  # trec_eval keeps a counter for each grade up to the highest.
TOPIC = re.compile(r"<top>", re.IGNORECASE)
TOPIC_NUMBER = re.compile(r"<num>\s*(?:Number:\s*)?([^<\s]+)", re.IGNORECASE)
TOPIC_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)


def read_queries(path: FilePath, encoding: str = "utf-8") -> dict[str, str]:
    """Queries from JSON Lines, from a table of id and text, or from the titles of TREC topics."""
    queries: dict[str, str] = {}
    with _contents(path, encoding) as text:
        start = text.lstrip()[:1]
        if start == "[":
            raise Unreadable("this is a JSON array. Write one object a line, or an id, a tab and the text.")
        reader = {"{": _json_queries, "<": _topics}.get(start)
        for line, id, words in reader(text) if reader else _table_queries(path, text):
            if queries.setdefault(id, words) != words:
                raise Unreadable(f'query "{id}" is given twice. Give each query its own id.', line)
        if not queries:
            raise Unreadable("there are no queries in it. Write an id, a tab and the text on each line.")
    return queries


def read_qrels(path: FilePath, encoding: str = "utf-8") -> dict[str, dict[str, int]]:
    """Judgements from rows of query, document and grade (BEIR), or query, 0, document and grade (TREC)."""
    qrels: dict[str, dict[str, int]] = {}
    with _contents(path, encoding) as text:
        for place, (line, cells) in enumerate(_rows(path, text, _split_judgement)):
            if len(cells) not in (3, 4):
                raise Unreadable(
                    "a judgement is a query id, a document id and a grade, such as: q1 d7 1", line
                )
            query, document, grade = cells[0], cells[-2], cells[-1]
            if place == 0 and not any(map(str.isdigit, query + grade)):
                continue  # A header.
            if not GRADE.fullmatch(grade):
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
def _contents(path: FilePath, encoding: str) -> Iterator[str]:
    """The file's text, decompressed. A fault found in the block is reported with the file's name."""
    try:
        with as_path(path).open("rb") as file:
            stream = Stream(file, Options(encoding=encoding).encoding)
            stream.fill(limits.DOCUMENT_BYTES)
        if not stream.ended:
            raise Unreadable(f"it is over the limit of {limits.DOCUMENT_BYTES >> 20} MB. Split it.")
        yield stream.text()
    except Unreadable as error:
        where = f"{path}, line {error.line}" if error.line else path
        raise InputError(f"{where}: {error}", path=str(path), line=error.line) from None
    except (OSError, csv.Error) as error:
        raise InputError(
            f"{path}: cannot read it: {getattr(error, 'strerror', error)}.", path=str(path)
        ) from None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(io.StringIO(text, None), 1) if line.strip())


def _rows(path: FilePath, text: str, split: Callable[[str], list[str]]) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row: as CSV if the file's name says so, else as `split` finds them."""
    if format_of(Path(path)) == "csv":
        table = csv.reader(io.StringIO(text, ""), strict=True)
        rows = ((table.line_num, cells) for cells in table)
    else:
        rows = ((number, split(line.strip())) for number, line in _lines(text))
    return ((number, [cell.strip() for cell in cells]) for number, cells in rows if any(cells))


def _split_judgement(line: str) -> list[str]:
    """Only between tabs can an id hold spaces. TREC's rows, whose second cell is 0, may mix the two."""
    cells = line.split()
    is_trec = len(cells) == 4 and cells[1] in ("0", "Q0")
    return cells if is_trec or "\t" not in line else line.split("\t")


def _split_query(line: str) -> list[str]:
    """Without a tab, only a first word that holds a digit passes for an id."""
    cells = line.split(maxsplit=1)
    return cells if "\t" not in line and any(map(str.isdigit, cells[0])) else line.split("\t")


def _table_queries(path: FilePath, text: str) -> Iterator[tuple[int, str, str]]:
    for place, (line, cells) in enumerate(_rows(path, text, _split_query)):
        if len(cells) != 2:
            raise Unreadable(f"a query is two cells, an id and the text; this row has {len(cells)}.", line)
        if place or cells[0].lower() not in ID_NAMES:
            yield line, cells[0], cells[1]


def _json_queries(text: str) -> Iterator[tuple[int, str, str]]:
    for number, line in _lines(text):
        try:
            record = json.loads(line, parse_int=str)
        except (ValueError, RecursionError):
            raise Unreadable("this is not JSON. Write one whole object a line.", number) from None
        id, words = (
            next((record[name] for name in names if name in record), None) if type(record) is dict else None
            for names in (ID_NAMES, TEXT_NAMES)
        )
        if not (isinstance(id, str) and isinstance(words, str)):
            raise Unreadable('a query needs an "_id" and a "text". Add them.', number)
        yield number, id, words


def _topics(text: str) -> Iterator[tuple[int, str, str]]:
    opening, *topics = TOPIC.split(text)
    line = 1 + opening.count("\n")
    for topic in topics:
        number, title = TOPIC_NUMBER.search(topic), TOPIC_TITLE.search(topic)
        if not (number and title):
            raise Unreadable("a topic needs a <num> and a <title>. Add them.", line)
        # Early topics are numbered 051, and their judgements 51.
        yield line, re.sub(r"^0+(?=\d+$)", "", number[1]), " ".join(title[1].split())
        line += topic.count("\n")
