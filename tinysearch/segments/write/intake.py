"""A transaction's schema, which grows by inference, and the shredder's routes, which follow it."""

from tinysearch import limits
from tinysearch.analysis import analyzer_of
from tinysearch.codec.strings import ABSENT
from tinysearch.nesting import parents_of
from tinysearch.schema import (
    OVERFLOW,
    Boolean,
    Date,
    Field,
    Float,
    Integer,
    Keyword,
    Stored,
    Text,
    has_keywords,
    is_stored,
)
from tinysearch.segments.write import routes
from tinysearch.segments.write.batch import KEYWORD, SCANNED
from tinysearch.segments.write.inference import GrowingSchema
from tinysearch.segments.write.routes import Route, Routes

KINDS: dict[type[Field], int] = {
    Text: routes.TEXTS,
    Keyword: routes.KEYWORDS,
    Integer: routes.INTEGERS,
    Float: routes.FLOATS,
    Boolean: routes.BOOLEANS,
    Date: routes.DATES,
    Stored: routes.STORED,
}


class Intake:
    """Each change replaces the schema, so threads can share one."""

    def __init__(self, schema: GrowingSchema) -> None:
        self.routes = Routes(most_bytes=limits.DOCUMENT_BYTES)
        self.routes.set("id", Route(routes.ID, is_unstored=True, is_opaque=True))
        self.routes.set(OVERFLOW, Route(routes.CAREFUL, is_opaque=True))
        self.adopt(schema, list(schema.fields))

    def adopt(self, schema: GrowingSchema, changed: list[str]) -> None:
        self.schema = schema
        for path in {*changed, *(parent for name in changed for parent in parents_of(name))} - {
            "id",
            OVERFLOW,
        }:
            self.routes.set(path, self._route(path))
        is_scanned = OVERFLOW in schema.fields and not analyzer_of(schema.overflow_field()).chain.verbatim
        self.routes.overflow = schema.places[OVERFLOW] if is_scanned else ABSENT
        self.routes.is_full = schema.is_full()

    def _route(self, path: str) -> Route:
        schema, field = self.schema, self.schema.fields.get(path)
        route = Route(routes.UNKNOWN, is_opaque=path in schema.opaque, is_full=schema.is_full(path))
        if field is None:
            return route
        route.kind, route.place, route.is_unstored = (
            KINDS[type(field)],
            schema.places[path],
            not is_stored(field),
        )
        route.use = SCANNED | (KEYWORD if has_keywords(field) else 0)
        route.is_exact = field.inferred or isinstance(field, Float)
        if isinstance(field, Text) and analyzer_of(field).chain.verbatim:
            route.kind = routes.CAREFUL if field.keyword else routes.TOKENS
        if isinstance(field, Stored) and path in schema.parents:
            route.kind, route.is_opaque = routes.CAREFUL, True
        return route
