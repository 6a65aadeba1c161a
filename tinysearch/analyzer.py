"""The settings of an analyzer, as a schema holds them. `analysis/` acts on them."""

import dataclasses
import reprlib
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any

from tinysearch import limits
from tinysearch.errors import SchemaError

# The version of the rules for languages. It goes up when the table, the token stream or a filter changes any
# term, and `analysis/chain.py` keeps the older ones. Version 1 is that of format 1.
RULES = 2
NO_LANGUAGE = ("plain", "pretokenized")


@dataclass(frozen=True)
class Analyzer:
    """A language's analyzer, or "plain" or "pretokenized", with other settings than its defaults.

    `split` indexes compound words by their parts too; languages do by default. `stop_words` replace the
    language's. `synonyms` are lists of words, or of phrases, that stand for one another.
    """

    name: str = "english"
    _: KW_ONLY
    split: bool | None = None
    stop_words: Collection[str] | None = None
    synonyms: Collection[Collection[str]] | None = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise SchemaError(f'An analyzer\'s name is a string such as "english", got {self.name!r}.')
        if not isinstance(self.split, bool | None):
            raise SchemaError(f"split must be True or False, got {self.split!r}.")
        if self.split and self.name == "pretokenized":
            raise SchemaError('The "pretokenized" analyzer takes tokens as they are. Leave split out.')
        settle = vars(self).update
        settle(split=self.name not in NO_LANGUAGE if self.split is None else self.split)
        if self.stop_words is not None:
            settle(
                stop_words=tuple(
                    sorted(set(_strings(self.stop_words, 'stop_words are a list: ["a", "the"]')))
                )
            )
        advice = 'synonyms are a list of lists: [["tv", "television"], ["nyc", "new york"]]'
        groups = _items(() if self.synonyms is None else self.synonyms, advice)
        settle(synonyms=tuple(_strings(group, advice) for group in groups))

    def __hash__(self) -> int:
        return hash((self.name, self.split, len(self.stop_words or ()), len(self.synonyms or ())))

    def __repr__(self) -> str:
        shown = [f"{name}={reprlib.repr(value)}" for name, value in self.changes.items()]
        return f"Analyzer({', '.join([repr(self.name), *shown])})"

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that are not the defaults."""
        defaults = vars(Analyzer(self.name))
        return {name: value for name, value in vars(self).items() if value != defaults[name]}


def _items(given: Any, advice: str) -> tuple[Any, ...]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise SchemaError(f"{advice}; got {reprlib.repr(given)}.")
    return tuple(given)


def _strings(given: Any, advice: str) -> tuple[str, ...]:
    items = _items(given, advice)
    for item in items:
        if not isinstance(item, str):
            raise SchemaError(f"{advice}; got {reprlib.repr(item)} among them.")
        if len(item) > limits.SYNONYM_LENGTH:
            raise SchemaError(
                f"{reprlib.repr(item)} has more than {limits.SYNONYM_LENGTH} characters. Leave it out."
            )
    return tuple(sorted(items) if isinstance(given, Set) else map(str, items))


def as_analyzer(analyzer: str | Analyzer) -> Analyzer:
    return analyzer if isinstance(analyzer, Analyzer) else Analyzer(analyzer)


def settle_analyzer(given: Any) -> str | Analyzer:
    """An analyzer in its one form: just its name, if it has the defaults. A file gives one as a dict."""
    if isinstance(given, Mapping):
        known = [setting.name for setting in dataclasses.fields(Analyzer)]
        for key in given.keys() - known:
            raise SchemaError(f'An analyzer has no setting "{key}". Use {", ".join(known)}.')
        given = Analyzer(**given)
    if not isinstance(given, str | Analyzer):
        raise SchemaError(f'analyzer must be a name such as "english", or an Analyzer; got {given!r}.')
    return given.name if isinstance(given, Analyzer) and not given.changes else given


def analyzer_to_json(analyzer: str | Analyzer) -> str | dict[str, Any]:
    """The inverse of `settle_analyzer`."""
    return {"name": analyzer.name, **analyzer.changes} if isinstance(analyzer, Analyzer) else analyzer
