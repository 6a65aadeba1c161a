"""The schema as the shredder sees it: for each path, which values it may take, and where they go."""

from tinysearch import utf8
from tinysearch.codec.ordering import PADDING
from tinysearch.codec.strings import ABSENT, StringTable, find_string, number_string
from tinysearch.native import Buffer, Ptr, Struct, cast, copy, inline, kernel, resize, size_of, u8

# The kinds of route. UNKNOWN has no field yet; CAREFUL leaves every value to Python.
UNKNOWN, CAREFUL, ID, STORED, TEXTS, TOKENS, KEYWORDS, INTEGERS, FLOATS, BOOLEANS, DATES = range(11)


class Route(Struct):
    kind: int
    place: int  # Its field's, in the schema.
    use: int  # For a string.
    is_unstored: bool
    is_opaque: bool  # An object here is a misfit, and not fields of its own.
    is_exact: bool  # It takes no integer that a double would round.
    is_full: bool  # No more fields are inferred under it.


class Routes(Struct):
    paths: StringTable
    by_number: Buffer
    unknown: Route
    overflow: int  # The place of the field that takes what has none, or ABSENT.
    is_full: bool  # No more nested fields are inferred.
    most_bytes: int  # Of a document.

    def set(self, path: str, route: Route) -> None:
        encoded = utf8.encode(path)
        set_route(self, encoded + PADDING, len(encoded), route)  # type: ignore[arg-type]


@kernel
def set_route(routes: Routes, path: Ptr[u8], size: int, route: Ptr[Route]) -> None:
    by_number = cast(Route, resize(routes.by_number, (routes.paths.count + 1) * size_of(Route)))
    copy(by_number + number_string(routes.paths, path, size), route, 1)


@inline
def route_of(routes: Routes, path: Ptr[u8], size: int) -> Route:
    number = find_string(routes.paths, path, size)
    return routes.unknown if number == ABSENT else cast(Route, routes.by_number.data)[number]
