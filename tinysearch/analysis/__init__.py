"""Text to terms: a tokenizer, the steps of a token stream, then token filters. See docs/analysis.md."""

import functools

from tinysearch.analysis.filters.stemming import LANGUAGES
from tinysearch.analysis.pipeline import Pipeline
from tinysearch.analysis.pretokenized import Pretokenized
from tinysearch.analysis.words import Token, Word
from tinysearch.analyzer import NO_LANGUAGE, RULES, Analyzer, as_analyzer
from tinysearch.errors import SchemaError
from tinysearch.schema import Text

__all__ = ["ANALYZERS", "Pipeline", "Token", "Word", "analyzer_of", "get_analyzer"]

ANALYZERS = (*NO_LANGUAGE, *LANGUAGES)


def get_analyzer(name: str | Analyzer, rules: int = RULES) -> Pipeline:
    """The analyzer of this name, or of these settings, ready for use."""
    known = name.name if isinstance(name, Analyzer) else name
    if not isinstance(known, str) or known not in ANALYZERS:
        raise SchemaError(f"There is no analyzer named {known!r}. Choose one of: {', '.join(ANALYZERS)}.")
    return _create(name, rules)


def analyzer_of(field: Text) -> Pipeline:
    return get_analyzer(field.analyzer, field.rules)


@functools.lru_cache(256)
def _create(analyzer: str | Analyzer, rules: int) -> Pipeline:
    settings = as_analyzer(analyzer)
    return (Pretokenized if settings.name == "pretokenized" else Pipeline)(settings, rules)
