"""An embedded, disk-backed BM25 search engine. Each name is imported when first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinysearch.analyzer import Analyzer as Analyzer
    from tinysearch.errors import ClosedError as ClosedError
    from tinysearch.errors import CorruptIndexError as CorruptIndexError
    from tinysearch.errors import DocumentError as DocumentError
    from tinysearch.errors import IncompatibleIndexError as IncompatibleIndexError
    from tinysearch.errors import IndexNotFoundError as IndexNotFoundError
    from tinysearch.errors import InputError as InputError
    from tinysearch.errors import LockedIndexError as LockedIndexError
    from tinysearch.errors import MissingExtraError as MissingExtraError
    from tinysearch.errors import QueryError as QueryError
    from tinysearch.errors import QueryTimeoutError as QueryTimeoutError
    from tinysearch.errors import SchemaError as SchemaError
    from tinysearch.errors import StorageError as StorageError
    from tinysearch.errors import TinysearchError as TinysearchError
    from tinysearch.maintenance import check as check
    from tinysearch.maintenance import compact as compact
    from tinysearch.maintenance import merge as merge
    from tinysearch.maintenance import reindex as reindex
    from tinysearch.maintenance import salvage as salvage
    from tinysearch.maintenance import stats as stats
    from tinysearch.maintenance import sync as sync
    from tinysearch.schema import Boolean as Boolean
    from tinysearch.schema import Date as Date
    from tinysearch.schema import Float as Float
    from tinysearch.schema import Integer as Integer
    from tinysearch.schema import Keyword as Keyword
    from tinysearch.schema import Stored as Stored
    from tinysearch.schema import Text as Text
    from tinysearch.search.conditions import Range as Range
    from tinysearch.search.explanation import Explanation as Explanation
    from tinysearch.search.fusion import fuse as fuse
    from tinysearch.search.highlight.snippets import Snippet as Snippet
    from tinysearch.search.hits import Hit as Hit
    from tinysearch.search.hits import Hits as Hits
    from tinysearch.search.queries.base import Query as Query
    from tinysearch.search.queries.boolean import Bool as Bool
    from tinysearch.search.queries.filter import Filter as Filter
    from tinysearch.search.queries.fuzzy import Fuzzy as Fuzzy
    from tinysearch.search.queries.match import Match as Match
    from tinysearch.search.queries.match_all import MatchAll as MatchAll
    from tinysearch.search.queries.phrase import Phrase as Phrase
    from tinysearch.search.queries.prefix import Prefix as Prefix
    from tinysearch.search.queries.syntax import parse as parse
    from tinysearch.search.queries.wildcard import Wildcard as Wildcard
    from tinysearch.search.rerank.feedback import RM3 as RM3
    from tinysearch.search.rerank.proximity import Proximity as Proximity
    from tinysearch.searcher import Searcher as Searcher
    from tinysearch.segments.merge.policy import MergePolicy as MergePolicy
    from tinysearch.similarity import BM25 as BM25
    from tinysearch.similarity import TfIdf as TfIdf
    from tinysearch.store.memory import MemoryDirectory as MemoryDirectory
    from tinysearch.warming import warm as warm
    from tinysearch.writer import IndexWriter as IndexWriter

__version__ = "0.1.0"

_MODULES = {
    "analyzer": "Analyzer",
    "errors": (
        "ClosedError CorruptIndexError DocumentError IncompatibleIndexError IndexNotFoundError InputError "
        "LockedIndexError MissingExtraError QueryError QueryTimeoutError SchemaError StorageError "
        "TinysearchError"
    ),
    "maintenance": "check compact merge reindex salvage stats sync",
    "schema": "Boolean Date Float Integer Keyword Stored Text",
    "search.explanation": "Explanation",
    "search.rerank.feedback": "RM3",
    "search.fusion": "fuse",
    "search.hits": "Hit Hits",
    "search.queries.syntax": "parse",
    "search.rerank.proximity": "Proximity",
    "search.conditions": "Range",
    "search.queries.base": "Query",
    "search.queries.boolean": "Bool",
    "search.queries.filter": "Filter",
    "search.queries.fuzzy": "Fuzzy",
    "search.queries.match": "Match",
    "search.queries.match_all": "MatchAll",
    "search.queries.phrase": "Phrase",
    "search.queries.prefix": "Prefix",
    "search.queries.wildcard": "Wildcard",
    "search.highlight.snippets": "Snippet",
    "searcher": "Searcher",
    "segments.merge.policy": "MergePolicy",
    "similarity": "BM25 TfIdf",
    "store.memory": "MemoryDirectory",
    "warming": "warm",
    "writer": "IndexWriter",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tinysearch' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"tinysearch.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
