"""Finds the records in a JSON file that is one object around them, as web services answer."""

import itertools
from collections.abc import Iterator
from typing import Any

from tinysearch.sources.batch import Batch, Document, Note, Unreadable
from tinysearch.sources.options import Options, id_key


def unwrapped(batches: Iterator[Batch], options: Options, note: Note) -> Iterator[tuple[Batch, bool]]:
    """Each batch, and whether it is a list of records from inside an object."""
    batches = (batch for batch in batches if batch.documents)
    head = list(itertools.islice(batches, 1))
    key = options.records
    is_lone = head and len(head[0].documents) == 1 and not head[0].faults
    if not key and is_lone and not id_key(head[0].documents[0], options):
        head += itertools.islice(batches, 1) if any(_collections(head[0].documents[0])) else ()
        key = _choose(head[0].documents[0], options) if len(head) == 1 else None
        if key:
            note(f'read the records under "{key}".')
    for batch in itertools.chain(head, batches):
        if key in (None, "."):
            yield batch, False
            continue
        for place, (wrapper, line) in enumerate(zip(batch.documents, batch.lines, strict=True)):
            if (records := dict(_collections(wrapper, key)).get(key)) is None:
                raise Unreadable(batch.faults.get(place, f'there are no records under "{key}".'), line)
            if isinstance(records, dict):
                records = [
                    each if id_key(each, options) else {"id": id, **each} for id, each in records.items()
                ]
            yield Batch(records, [line] * len(records)), True


def _collections(value: Any, wanted: str | None = None, key: str = "*") -> Iterator[tuple[str, Any]]:
    """Each list of objects, and each mapping to objects with a field in common, by dotted key."""
    items: list[Any] = (
        list(value.values()) if type(value) is dict else value if type(value) is list else [None]
    )
    are_objects = all(type(item) is dict for item in items)
    are_alike = are_objects and len(items) > 1 and any(map(set(items[0]).intersection, items[1:]))
    if are_objects and (key == wanted or are_alike or (items and type(value) is list)):
        yield key, value
    if type(value) is dict and (wanted or not are_alike) and key.count(".") < 5:
        for name, item in value.items():
            yield from _collections(item, wanted, name if key == "*" else f"{key}.{name}")


def _choose(wrapper: Document, options: Options) -> str | None:
    """The key of the records, or None if the object is plainly a document itself."""
    found = {k: list(v.values()) if type(v) is dict else v for k, v in _collections(wrapper)}
    if "*" in found and all(name.isdigit() for name in found["*"][0]):
        raise Unreadable('this is a table saved by column. Save it by row, as with orient="records".')
    has_text = str in map(type, wrapper.values())
    if len(found) == 1 and (not has_text or id_key(next(iter(found.values()))[0], options)):
        return next(iter(found))
    if not found or (has_text and max(map(len, found.values())) == 1):
        return None
    flags = " or ".join(f"--records {key}" for key in sorted(found, key=lambda key: -len(found[key]))[:3])
    raise Unreadable(f"it is one object that holds records. Pass {flags}, or --records . for one document.")
