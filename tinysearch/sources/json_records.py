"""JSON Lines, JSON arrays, and objects printed one after another."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from tinysearch import limits
from tinysearch.sources.batch import Batch, Document, Unreadable
from tinysearch.sources.stream import CHUNK_BYTES, UNDECODED, Stream, first_undecoded
from tinysearch.sources.tagged import TAG, untag

# Python's parser is slower than orjson's, but reads NaN, lone surrogates and integers of any size.
DECODER = json.JSONDecoder(
    object_hook=untag, parse_constant=lambda name: None if name == "NaN" else float(name), strict=False
)
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
LONG_NUMBER = b"0" * 19
ARRAY = re.compile(r"\s*\[\s*[{\]]")
INDENTED = re.compile(r"\s*\{\s*[\r\n]")
UNFINISHED_LINE = re.compile(r"\s*(\[|\{[^\n]*[{\[,:]\r?\n)")
LINE_END = re.compile(r"\r\n?|\n")
GAP = re.compile(r"[\s,]*")


def read_json(stream: Stream, by_line: bool) -> tuple[Iterator[Batch], bool]:
    """The objects, and whether an array holds them. `by_line` says that the name promises one a line."""
    while not stream.ended and len(stream.pending) < CHUNK_BYTES and "}" not in stream.pending:
        stream.grow()
    head = stream.pending[:CHUNK_BYTES]
    spans_lines = ARRAY.match(head) or INDENTED.match(head) or (not by_line and UNFINISHED_LINE.match(head))
    return _read_values(stream) if spans_lines else _read_lines(stream), bool(ARRAY.match(head))


def _read_lines(stream: Stream) -> Iterator[Batch]:
    while stream.pending or not stream.ended:
        size = len(stream.pending) if stream.ended else stream.pending.rfind("\n") + 1
        if not size:
            stream.grow()
            continue
        block = stream.pending[:size]
        documents = _parse_quickly(block)
        lines = documents or LINE_END.split(block.removesuffix("\n").removesuffix("\r"))
        numbers = range(stream.line, stream.line + len(lines))
        stream.consume(size, len(lines))
        yield Batch(documents, numbers) if documents else _parse_carefully(lines, numbers)


def _parse_quickly(text: str) -> list[Document] | None:
    """The lines' objects, read as one array, unless orjson refuses a line or may have misread one."""
    try:
        block = text.encode().removesuffix(b"\n")
        array = b"[%b]" % block.replace(b"\n", b"\n,")
        documents = orjson.loads(array)
        kinds = set(map(type, itertools.chain.from_iterable(map(dict.values, documents))))
    except (ValueError, TypeError):
        return None
    nested, lines = list in kinds or dict in kinds, len(array) - len(block) - 1
    if (nested or float in kinds) and LONG_NUMBER in block.translate(DIGITS_AS_ZEROS):
        return None  # orjson rounds an integer past 64 bits to a float.
    return None if len(documents) != lines or (nested and TAG.search(block)) else documents


def _parse_carefully(lines: list[Any], numbers: range) -> Batch:
    filled = [(number, line) for number, line in zip(numbers, lines, strict=True) if line.strip()]
    batch = Batch([], [number for number, _ in filled])
    for _, line in filled:
        try:
            _append(batch, DECODER.decode(line.removeprefix("\ufeff")))
        except (ValueError, RecursionError) as error:
            batch.faults[len(batch.documents)] = _cause(error)
            batch.documents.append({})
        if first_undecoded(line) is not None:
            batch.faults[len(batch.documents) - 1] = UNDECODED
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
        stream.consume(at, text.count("\n", 0, at))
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
    if isinstance(error, RecursionError):
        return f"the record nests more than {limits.DOCUMENT_NESTING} levels deep. Flatten it."
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Fix the line."
    return "a number has thousands of digits. Put it in quotes."
