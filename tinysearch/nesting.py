"""Nested objects as fields with dotted names: `{"a": {"b": 1}}` and `{"a.b": 1}` both feed the field a.b."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from tinysearch import limits, utf8
from tinysearch.schema import OVERFLOW, Column, Schema, stored_parent

CONTAINERS = frozenset({dict, list})


def leaves_of(fields: Mapping[str, Any], opaque: Container[str] = ()) -> dict[str, list[Any]]:
    """What a document has at each path: single values, and lists with no text or object deeper in them.

    It must be in plain types. Nothing is opened at an `opaque` path.
    """
    leaves: dict[str, list[Any]] = {}

    def visit(path: str, value: Any) -> None:
        if type(value) is dict and path not in opaque:
            for key, child in value.items():
                visit(_child_path(path, key), child)
        elif type(value) is list and path not in opaque and _hides_fields(value):
            for item in value:
                visit(path, item)
        else:
            leaves.setdefault(path, []).append(value)

    for name, value in fields.items():
        visit(name, value)
    return leaves


def is_nested(fields: Mapping[str, Any], path: str, values: list[Any]) -> bool:
    """Whether the leaves at a path are anything but the value of one top-level key."""
    return len(values) > 1 or fields.get(path) is not values[0]


def joined(values: list[Any]) -> Any:
    """The leaves at one path as one value."""
    if len(values) == 1:
        return values[0]
    return [item for value in values for item in (value if type(value) is list else (value,))]


def flattened(document: dict[str, Any], schema: Schema | None = None) -> dict[str, Any]:
    """A stored document's value for each field. With the schema, also the text that overflowed."""
    if CONTAINERS.isdisjoint(map(type, document.values())) and not (schema and OVERFLOW in schema):
        return document
    fields = {path: joined(values) for path, values in leaves_of(document).items()}
    if schema and OVERFLOW in schema:
        items = joined([[], *(value for path, value in fields.items() if _overflows(path, schema))])
        fields[OVERFLOW] = [item for item in items if type(item) is str]
    return fields


def without(fields: dict[Any, Any], path: str, keep_children: bool = False) -> dict[Any, Any]:
    """A copy with nothing at the path, however it is spelt. The keys of children are like `path.child`."""

    def pruned(value: Any, rest: str) -> Any:
        if type(value) is list:
            return [pruned(item, rest) for item in value]
        return without(value, rest, keep_children) if type(value) is dict else value

    return {
        key: pruned(value, path.removeprefix(f"{key}.")) if path.startswith(f"{key}.") else value
        for key, value in fields.items()
        if str(key) != path and (keep_children or not str(key).startswith(f"{path}."))
    }


def changed(fields: dict[Any, Any], path: str, value: Any) -> dict[Any, Any]:
    """A copy with this value at the path, and no other: inside the object that is there, if there is one."""
    kept = without(fields, path)
    for parent in () if path in fields else parents_of(path):
        if type(fields.get(parent)) is dict:
            return kept | {parent: changed(fields[parent], path.removeprefix(f"{parent}."), value)}
    kept[path] = value
    return {key: kept[key] for key in fields if key in kept} | kept


def parents_of(path: str) -> Iterator[str]:
    """`a` and `a.b`, for `a.b.c`."""
    dot = path.find(".")
    while dot >= 0:
        yield path[:dot]
        dot = path.find(".", dot + 1)


def _child_path(parent: str, key: Any) -> str:
    """Any key will do, since no document is refused for what it nests."""
    if type(key) is not str:
        key = hex(key) if type(key) is int and key.bit_length() > limits.PATH_LETTERS else str(key)
    path = f"{parent[: limits.PATH_LETTERS]}.{key[: limits.PATH_LETTERS]}"[: limits.PATH_LETTERS + 1]
    return path if path.isascii() else utf8.mended(path)


def _hides_fields(items: list[Any]) -> bool:
    """A table of words does, and a matrix does not."""
    return not CONTAINERS.isdisjoint(map(type, items)) and any(
        type(item) is dict or (type(item) is list and (str in map(type, item) or _hides_fields(item)))
        for item in items
    )


def _overflows(path: str, schema: Schema) -> bool:
    field = schema.get(path)
    if field is None:
        return path != "id" and stored_parent(schema, path) is None
    return field.nested and isinstance(field, Column)
