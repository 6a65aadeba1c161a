"""Fits the values of JSON and Parquet to their fields, as the same cells of a table would be."""

import json
from collections.abc import Collection
from itertools import chain, repeat

from tinysearch.schema import Boolean, Date, Float, Integer, Text
from tinysearch.sources.batch import Batch, Document, Note
from tinysearch.sources.cells import Converter, converter_for
from tinysearch.sources.options import Options, id_key
from tinysearch.values import MOMENT, NUMBER, PERIOD

NUMBERS = {int, float, bool}
FEW_FIELDS = 16  # Up to so many, a pass over the documents for each is quicker than one over all values.


class Fitter:
    """Spells numbers out in fields of text, and reads strings in fields of numbers and dates."""

    def __init__(self, options: Options, note: Note) -> None:
        self.options, self.note, self.known = options, note, set(options.schema)
        fields = options.schema.items()
        self.texts = {name for name, field in fields if isinstance(field, Text) and not field.inferred}
        self.typed = {name for name, field in fields if isinstance(field, Integer | Float | Boolean | Date)}
        self.first: dict[str, object] = {}  # The first number in each field that this file brings.
        self.converters: dict[str, Converter | None] = {}

    def fit(self, batch: Batch) -> Batch:
        documents, options = batch.documents, self.options
        for document in documents if options.missing else ():
            for name in [name for name, value in document.items() if value in options.missing]:
                del document[name]
        new = set().union(*documents) - self.known
        self.known |= new
        for name, kinds in _kinds(documents, new - {id_key(new, options)} | self.texts | self.typed).items():
            if name in new and kinds & NUMBERS and kinds <= {*NUMBERS, str, type(None)}:
                self.typed.add(name)
                self.first[name] = next(doc[name] for doc in documents if type(doc.get(name)) in NUMBERS)
            if name in self.typed and str in kinds and name not in self.converters:
                # Strings have a say in the type only while none of the field's values is in the index.
                values = [doc.get(name) for doc in documents] if name not in self.first or name in new else []
                cells = [_spelt(value) for value in [*values, self.first.get(name)] if value is not None]
                mark = None if "," in "".join(cells) else "."
                self.converters[name] = converter_for(name, cells, options, mark, self.note)
                if name in new and not self.converters[name]:
                    self.texts.add(name)
            if name in self.texts and kinds & NUMBERS:
                for document in (doc for doc in documents if type(doc.get(name)) in NUMBERS):
                    document[name] = _spelt(document[name])
            elif str in kinds and (converter := self.converters.get(name)):
                _read_strings(batch, converter, options)
        return batch


def _kinds(documents: list[Document], names: Collection[str]) -> dict[str, set[type]]:
    if len(names) <= FEW_FIELDS:
        return {name: set(map(type, map(dict.get, documents, repeat(name)))) for name in sorted(names)}
    kinds: dict[str, set[type]] = {name: set() for name in sorted(names)}
    values = chain(*map(dict.values, documents))
    for name, kind in set(zip(chain(*documents), map(type, values), strict=True)):
        kinds.get(name, set()).add(kind)
    return kinds


def _spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _read_strings(batch: Batch, converter: Converter, options: Options) -> None:
    """A string that the index's field takes as it is stays as it was given."""
    name, is_date = converter.name, converter.kind is Date
    strings = {value for value in map(dict.get, batch.documents, repeat(name)) if type(value) is str}
    if name in options.schema and not (options.date_format if is_date else options.decimal):
        for form in (MOMENT, PERIOD) if is_date else (NUMBER,):
            strings.difference_update([string for string in strings if form.fullmatch(string)])
    if strings:
        taken = (type(value := doc.get(name)) is str and value in strings and doc for doc in batch.documents)
        converter.fill(batch, [doc.pop(name) if doc else "" for doc in taken])
