"""Every error that tinysearch raises. Each message names the thing, the cause and the next step."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tinysearch.schema import Field


class TinysearchError(Exception):
    """The root of all tinysearch's errors.

    Keywords become attributes: the facts that a subclass declares, each `None` where it does not apply.
    `advice` ends the message, and `problem` is the rest, for a caller who has other advice to give.
    """

    def __init__(self, problem: str | None = None, *, advice: str | None = None, **facts: Any) -> None:
        super().__init__(f"{problem} {advice}" if advice else problem)
        self.problem, self.advice = problem, advice
        for name, fact in facts.items():
            setattr(self, name, fact)


class IndexNotFoundError(TinysearchError):
    """The path holds no index."""


class Damage(NamedTuple):
    path: str  # The file's.
    problem: str  # A sentence that names it.


class CorruptIndexError(TinysearchError):
    """A file of the index is damaged or missing."""

    path: str | None = None  # The file's.
    damage: list[Damage] | None = None  # From `check` and `salvage`: all that they found.


class IncompatibleIndexError(TinysearchError):
    """The index is sound, but was written in a format or with a stemmer that this installation lacks."""


class LockedIndexError(TinysearchError):
    """Another writer holds the index, or this one was called from inside one of its own changes."""


class StorageError(TinysearchError, OSError):
    """The file system refused an operation: a full disk, an I/O error, a missing permission."""


class ClosedError(TinysearchError):
    """The writer or searcher was closed, or belongs to another process."""


class SchemaError(TinysearchError, ValueError):
    """A field's definition or a setting is invalid, or disagrees with the index."""


class DocumentError(TinysearchError, ValueError):
    """A document was refused. The documents added before it are safe."""

    id: str | None = None
    field: str | None = None
    place: int | None = None  # Its index, if `add_many` was given a list or a table.
    expected: "Field | None" = None  # The field's definition, if the value does not fit it.


class QueryError(TinysearchError, ValueError):
    """A query or a search option is invalid."""

    column: int | None = None  # Of a mistake in query syntax, from 1.


class QueryTimeoutError(TinysearchError, TimeoutError):
    """A search ran past its `timeout`."""


class InputError(TinysearchError, ValueError):
    """An input file cannot be read."""

    path: str | None = None
    line: int | None = None  # In Parquet, the row.


class MissingExtraError(TinysearchError, ImportError):
    """The feature needs an optional dependency."""

    extra: str | None = None


def missing_extra(feature: str, extra: str, packages: str) -> MissingExtraError:
    return MissingExtraError(
        f'{feature} needs the "{extra}" extra: pip install ".[{extra}]" in tinysearch\'s folder, '
        f"or pip install {packages}.",
        extra=extra,
    )
