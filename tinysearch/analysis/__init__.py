"""Text to terms. docs/analysis.md gives the rules."""

import functools

import Stemmer

from tinysearch.analysis.analyzer import Analyzer, Span, Word, has_joined_script
from tinysearch.analysis.pretokenized import PretokenizedAnalyzer
from tinysearch.analysis.snowball import SnowballAnalyzer
from tinysearch.errors import SchemaError

__all__ = ["ANALYZERS", "Analyzer", "Span", "Word", "get_analyzer", "has_joined_script"]

ANALYZERS: dict[str, type[Analyzer]] = {
    "plain": Analyzer,
    "pretokenized": PretokenizedAnalyzer,
    **dict.fromkeys(Stemmer.algorithms(), SnowballAnalyzer),
}


def get_analyzer(name: str) -> Analyzer:
    """The one analyzer of this name."""
    if not isinstance(name, str) or name not in ANALYZERS:
        raise SchemaError(f"There is no analyzer named {name!r}. Choose one of: {', '.join(ANALYZERS)}.")
    return _create(name)


@functools.cache
def _create(name: str) -> Analyzer:
    return ANALYZERS[name](name)
