"""Every error that tinysearch raises. Each message names the thing, the cause and the next step."""


class TinysearchError(Exception):
    """The root of all tinysearch's errors."""


class IndexNotFoundError(TinysearchError):
    """The path holds no index."""


class CorruptIndexError(TinysearchError):
    """A file of the index is damaged or missing."""


class IncompatibleIndexError(TinysearchError):
    """The index is sound, but was written in a format or with a stemmer that this installation lacks."""


class LockedIndexError(TinysearchError):
    """Another writer holds the index."""


class StorageError(TinysearchError, OSError):
    """The file system refused an operation: a full disk, an I/O error, a missing permission."""


class ClosedError(TinysearchError):
    """The writer or searcher was closed, or belongs to another process."""


class SchemaError(TinysearchError, ValueError):
    """A field's definition or a setting is invalid, or disagrees with the index."""


class DocumentError(TinysearchError, ValueError):
    """A document was refused. The documents added before it are safe."""


class QueryError(TinysearchError, ValueError):
    """A query or a search option is invalid."""


class InputError(TinysearchError, ValueError):
    """An input file cannot be read."""


class MissingExtraError(TinysearchError, ImportError):
    """The feature needs an optional dependency."""


def missing_extra(feature: str, extra: str, packages: str) -> MissingExtraError:
    return MissingExtraError(
        f'{feature} needs the "{extra}" extra: pip install ".[{extra}]" in tinysearch\'s folder, '
        f"or pip install {packages}."
    )
