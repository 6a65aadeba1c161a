"""JSON Lines, JSON arrays, and objects printed one after another."""

import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from tinysearch import limits
from tinysearch.sources.batch import Batch, Document, Note, Unreadable
from tinysearch.sources.options import Options, id_key
from tinysearch.sources.stream import CHUNK_BYTES, NOT_UTF8, Stream
from tinysearch.sources.tagged import TAG, untag

# Python's parser is slower than orjson's, but reads NaN, lone surrogates and integers of any size.
DECODER = json.JSONDecoder(
    object_hook=untag, parse_constant=lambda name: None if name == "NaN" else float(name), strict=False
)
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
LONG_NUMBER = b"0" * 19
ARRAY = re.compile(rb"\s*\[\s*[{\]]")
INDENTED = re.compile(rb"\s*\{\s*[\r\n]")
UNFINISHED_LINE = re.compile(rb"\s*(\[|\{[^\n]*[{\[,:]\r?\n)")
GAP = re.compile(r"[\s,]*")


def read_json(stream: Stream, options: Options, note: Note, by_line: bool) -> Iterator[Batch]:
    """Read any of the layouts. `by_line` says that the file's name promises one object a line."""
    while not stream.ended and len(stream.pending) < CHUNK_BYTES and b"}" not in stream.pending:
        stream.grow()
    head = stream.pending[:CHUNK_BYTES]
    spans_lines = ARRAY.match(head) or INDENTED.match(head) or (not by_line and UNFINISHED_LINE.match(head))
    batches = _read_values(stream) if spans_lines else _read_lines(stream)
    return batches if by_line or ARRAY.match(head) else _unwrapped(batches, options, note)


def _read_lines(stream: Stream) -> Iterator[Batch]:
    while stream.pending or not stream.ended:
        size = len(stream.pending) if stream.ended else stream.pending.rfind(b"\n") + 1
        if not size:
            stream.grow()
            continue
        block = stream.pending[:size]
        lines = io.BytesIO(block).readlines()
        documents = _parse_quickly(block, lines)
        if not documents:
            lines = block.splitlines(keepends=True)  # Slower, but a lone CR ends a line too.
        numbers = range(stream.line, stream.line + len(lines))
        stream.consume(size, len(lines))
        yield Batch(documents, numbers) if documents else _parse_carefully(lines, numbers)


def _parse_quickly(block: bytes, lines: list[bytes]) -> list[Document] | None:
    """The lines' objects, unless orjson refuses a line or may have misread one."""
    try:
        documents = list(map(orjson.loads, lines))
        kinds = set(map(type, itertools.chain.from_iterable(map(dict.values, documents))))
    except (orjson.JSONDecodeError, TypeError):
        return None
    nested = list in kinds or dict in kinds
    if (nested or float in kinds) and LONG_NUMBER in block.translate(DIGITS_AS_ZEROS):
        return None  # orjson rounds an integer past 64 bits to a float.
    return None if nested and TAG.search(block) else documents


def _parse_carefully(lines: list[bytes], numbers: range) -> Batch:
    filled = [(number, line) for number, line in zip(numbers, lines, strict=True) if not line.isspace()]
    batch = Batch([], [number for number, _ in filled])
    for _, line in filled:
        try:
            _append(batch, DECODER.decode(line.decode().removeprefix("\ufeff")))
        except (ValueError, RecursionError) as error:
            batch.faults[len(batch.documents)] = _cause(error)
            batch.documents.append({})
    return batch


def _read_values(stream: Stream) -> Iterator[Batch]:
    """Read objects that lie in arrays or side by side, without holding the whole file."""
    in_array = False
    while True:
        text = stream.text()
        lines: list[int] = []
        batch, at, line, counted = Batch([], lines), 0, stream.line, 0
        while (at := _skip_gap(text, at)) < len(text):
            if text[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            line, counted = line + text.count("\n", counted, at), at
            try:
                value, end = DECODER.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                if not stream.ended and _ran_out(error):
                    break
                yield batch
                raise Unreadable(_cause(error), stream.line + _lines_before(error, text, at)) from None
            if not stream.ended and not isinstance(value, dict) and len(text) - end < 3:
                break  # A number may go on in the next chunk.
            _append(batch, value)
            lines.append(line)
            at = end
        stream.consume(len(text[:at].encode()), text.count("\n", 0, at))
        yield batch
        if stream.ended:
            break
        stream.grow()
    if in_array:
        raise Unreadable('the JSON array has no closing "]". Check that the file is whole.', stream.line)


def _skip_gap(text: str, at: int) -> int:
    gap = GAP.match(text, at)
    return gap.end() if gap else at


def _ran_out(error: Exception) -> bool:
    """Might more text mend this error? The parser reports a cut word or escape at its start."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated string") or len(error.doc) - error.pos < len(r"\ud83d\ude00")
    )


def _lines_before(error: Exception, text: str, start: int) -> int:
    return text.count("\n", 0, error.pos if isinstance(error, json.JSONDecodeError) else start)


def _append(batch: Batch, value: Any) -> None:
    if not isinstance(value, dict):
        batch.faults[len(batch.documents)] = (
            'the record is not a JSON object, such as {"text": "..."}. Fix it.'
        )
        value = {}
    batch.documents.append(value)


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return NOT_UTF8
    if isinstance(error, RecursionError):
        return f"the record nests more than {limits.DOCUMENT_NESTING} levels deep. Flatten it."
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Fix the line."
    return "a number has thousands of digits. Put it in quotes."


def _unwrapped(batches: Iterator[Batch], options: Options, note: Note) -> Iterator[Batch]:
    """Where the whole file is one object around a list of records, as web services answer, read that list."""
    batches = (batch for batch in batches if batch.documents)
    first = next(batches, None)
    if first is None:
        return
    key = _wrapped_key(first.documents[0], options) if len(first.documents) == 1 else None
    following = list(itertools.islice(batches, 1)) if key is not None else []
    if key is not None and not following:
        note(f'read the records under "{key}".')
        records = first.documents[0][key]
        first = Batch(records, [first.lines[0]] * len(records))
    yield from itertools.chain([first], following, batches)


def _wrapped_key(record: Document, options: Options) -> str | None:
    keys = [key for key, items in record.items() if type(items) is list and set(map(type, items)) == {dict}]
    if len(keys) != 1 or id_key(record, options):
        return None
    return keys[0] if len(record) == 1 or id_key(record[keys[0]][0], options) else None
