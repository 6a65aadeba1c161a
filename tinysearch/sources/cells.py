"""Gives each column of a table its type, and never guesses.

A sample of the column rules readings out, and those that are left must agree on each cell.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, repeat, starmap
from operator import ne, setitem
from typing import Any

from tinysearch.schema import Boolean, Date, Float, Integer
from tinysearch.sources.batch import Batch, Note
from tinysearch.sources.options import Options
from tinysearch.sources.readings import DATELIKE, Reading, fits, plain_numbers, readings_of
from tinysearch.values import CONTENTS, is_rounded

NULLS = frozenset(["", "nan", "nat", "null", "none", "<na>", r"\n"])  # How programs write no value.
BLANKS = NULLS | {"na", "n/a", "#n/a", "-", "--", "–", "—", "?", "#div/0!", "#value!", "#ref!", "#num!"}
SAMPLE_CELLS = 2000  # Distinct cells that choose among readings.
TYPICAL_CELLS = 20  # If most of so many have a type, the user is told why the column has not.
NOUNS = {Boolean: "true or false", Integer: "a plain number", Date: "a whole date that can mean one thing"}


@dataclass
class Converter:
    """Turns one column's cells into values."""

    name: str
    kind: type
    readings: dict[str, Reading]
    blanks: frozenset[str]

    def fill(self, batch: Batch, cells: Sequence[str]) -> None:
        """Give each of the batch's documents the value of its cell, or a fault."""
        values = self._plain(cells)
        if values is None:
            meanings, causes = {}, {}
            for cell in set(cells):
                try:
                    meanings[cell] = self.value(cell.strip())
                except ValueError as error:
                    causes[cell] = str(error)
            for place, cell in enumerate(cells if causes else ()):
                if cell in causes:
                    batch.faults.setdefault(place, causes[cell])
            values = list(map(meanings.get, cells))
        put_column(batch, self.name, values)

    def value(self, cell: str) -> Any:
        """The cell's value, or `None` if it has none. Raises ValueError with the cause."""
        found = self.meanings(cell)
        if len(found) == 1:
            meaning = found.pop()
            return float(meaning) if self.kind is Float and not is_rounded(meaning) else meaning
        if cell.lower() in self.blanks:
            return None
        if found:
            raise ValueError(f'field "{self.name}": {self.doubt(cell)}. Pass {self.remedy}.')
        got = f'field "{self.name}" holds {CONTENTS[self.kind]}, got "{_brief(cell)}"'
        alternative = "--date-format or " * (self.kind is Date)
        raise ValueError(f"{got}. Fix the row or pass {alternative}--text {self.name}.")

    def meanings(self, cell: str) -> set[Any]:
        found = set()
        for reading in self.readings.values():
            try:
                found.add(reading(cell))
            except ValueError:
                continue
        return found

    @property
    def remedy(self) -> str:
        return "--date-format, such as %d/%m/%Y" if self.kind is Date else '--decimal "." or --decimal ","'

    def doubt(self, cell: str) -> str:
        return f'"{cell}" may be {" or ".join(sorted(map(str, self.meanings(cell))))}'

    def narrow(self, cells: Sequence[str], mark: str | None) -> bool:
        """Keep the readings that fit every cell, if any does. `mark` settles what the cells leave open."""
        fitting = [name for name, each in self.readings.items() if all(fits(each, cell) for cell in cells)]
        if fitting:
            self.readings = {name: self.readings[name] for name in ([mark] if mark in fitting else fitting)}
        return bool(fitting)

    def _plain(self, cells: Sequence[str]) -> list[Any] | None:
        if self.kind not in (Integer, Float):
            return None
        numbers = plain_numbers(cells, fractions=self.kind is Float and self.readings.keys() == {"."})
        return list(map(float, numbers)) if numbers and self.kind is Float else numbers


def put_column(batch: Batch, name: str, values: Sequence[Any], nothing: Any = None) -> None:
    """Give each document its value, unless that is `nothing`. No Python runs for each."""
    puts = zip(batch.documents, repeat(name), values, strict=False)
    deque(
        starmap(setitem, compress(puts, map(ne, values, repeat(nothing))) if nothing in values else puts), 0
    )


def converter_for(
    name: str, sample: Iterable[str], options: Options, mark: str | None, note: Note
) -> Converter | None:
    """The converter for a column, or `None` if its cells stay text. `mark` is the file's decimal mark."""
    field = options.schema.get(name)
    if field is not None and not isinstance(field, Integer | Float | Boolean | Date):
        return None
    declared = field is not None and not field.inferred
    blanks = NULLS if declared else BLANKS
    distinct = list(dict.fromkeys(map(str.strip, sample)))
    cells = [cell for cell in distinct if cell.lower() not in blanks]
    if field is None:
        converter = _inferred(name, cells, options, mark, note)
    else:
        converter = Converter(name, type(field), readings_of(type(field), options, declared), blanks)
        converter.narrow([cell for cell in cells[:SAMPLE_CELLS] if converter.meanings(cell)], mark)
    if converter and (
        odd := [cell for cell in distinct if cell.lower() in blanks and cell.lower() not in NULLS]
    ):
        note(f'field "{name}": "{odd[0]}" is read as no value.')
    return converter


def _inferred(
    name: str, cells: list[str], options: Options, mark: str | None, note: Note
) -> Converter | None:
    for kind in (Boolean, Integer, Date) if cells else ():
        converter = Converter(name, kind, readings_of(kind, options, declared=False), BLANKS)
        if not converter.narrow(cells, mark):
            typical = cells[:TYPICAL_CELLS]
            alike = [c for c in typical if converter.meanings(c) or (kind is Date and DATELIKE.fullmatch(c))]
            if 2 * len(alike) <= len(typical):
                continue
            odd = next((cell for cell in cells if not converter.meanings(cell)), None)
            cause = (
                f'"{_brief(odd)}" is not {NOUNS[kind]}' if odd else "its cells are written in several ways"
            )
            note(f'field "{name}" stays text, as {cause}.' + " Try --date-format." * (kind is Date))
            return None
        long = None
        for cell in cells:
            meanings = converter.meanings(cell)
            if len(meanings) > 1:
                advice = f"To filter or sort by it, build a new index with {converter.remedy}"
                note(f'field "{name}" stays text, as {converter.doubt(cell)}. {advice}.')
                return None
            if isinstance(meaning := meanings.pop(), float):
                converter.kind = Float
            elif is_rounded(meaning):
                long = cell
        if long and converter.kind is Float:
            note(f'field "{name}" stays text, as it has fractions, and a double would round "{long}".')
            return None
        return converter
    return None


def _brief(cell: str) -> str:
    return cell if len(cell) <= 40 else cell[:40] + "..."
