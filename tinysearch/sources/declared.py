"""Fits the values of JSON and Parquet, which have types of their own, to the declared fields."""

import json
from collections.abc import Iterator
from itertools import repeat

from tinysearch.schema import Date, Float, Integer, Text
from tinysearch.sources.batch import Batch
from tinysearch.sources.cells import Converter, converter_for
from tinysearch.sources.options import Options


def convert_declared(batches: Iterator[Batch], options: Options) -> Iterator[Batch]:
    """Spell numbers out in text fields, and read strings by `missing`, `decimal` and `date_format`."""
    spelt = (Date,) * bool(options.date_format) + (Integer, Float) * bool(options.decimal)
    texts = [name for name, field in options.schema.items() if isinstance(field, Text) and not field.inferred]
    columns = [name for name, field in options.schema.items() if isinstance(field, spelt)]
    converters = [converter_for(name, [], options, None, lambda _: None) for name in columns]
    for batch in batches:
        for document in batch.documents if options.missing else ():
            for name in [name for name, value in document.items() if value in options.missing]:
                del document[name]
        for name in texts:
            _spell_out(batch, name)
        for converter in filter(None, converters):
            _read_strings(batch, converter)
        yield batch


def _spell_out(batch: Batch, name: str) -> None:
    if {int, float, bool}.isdisjoint(map(type, map(dict.get, batch.documents, repeat(name)))):
        return
    for document in batch.documents:
        if isinstance(document.get(name), int | float):
            document[name] = json.dumps(document[name])


def _read_strings(batch: Batch, converter: Converter) -> None:
    name = converter.name
    converter.fill(batch, [doc.pop(name) if type(doc.get(name)) is str else "" for doc in batch.documents])
