"""The settings of an analyzer, as a schema holds them. `analysis/` acts on them."""

import dataclasses
import reprlib
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from tinysearch import limits
from tinysearch.errors import SchemaError

# The version of the rules for languages. It goes up when the table, the token stream or a filter changes any
# term, and `analysis/chain.py` keeps the older ones. Version 1 is that of format 1.
RULES = 2
NO_LANGUAGE = ("plain", "pretokenized")
SETTINGS = ("split", "stop_words", "synonyms")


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
    must_split: ClassVar[bool] = False  # Whether splitting was asked for, and is not just the default.

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise SchemaError(f'An analyzer\'s name is a string such as "english", got {self.name!r}.')
        if not isinstance(self.split, bool | None):
            raise SchemaError(f"split must be True or False, got {self.split!r}.")
        if self.split and self.name == "pretokenized":
            raise SchemaError('The "pretokenized" analyzer takes tokens as they are. Leave split out.')
        settle = vars(self).update
        settle(must_split=bool(self.split))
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
        for group in self.synonyms or ():
            if len(group) < 2:
                raise SchemaError(f"{advice}; got {list(group)!r}, which needs two strings or more.")

    def __hash__(self) -> int:
        return hash((self.name, self.split, len(self.stop_words or ()), len(self.synonyms or ())))

    def __repr__(self) -> str:
        shown = [f"{name}={reprlib.repr(value)}" for name, value in self.changes.items()]
        return f"Analyzer({', '.join([repr(self.name), *shown])})"

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that are not the defaults."""
        own, defaults = vars(self), vars(Analyzer(self.name))
        return {name: own[name] for name in SETTINGS if own[name] != defaults[name]}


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


def amend_analyzer(analyzer: str | Analyzer, name: str | None = None, **settings: Any) -> Analyzer:
    """The analyzer with another name, or other settings. It keeps the rest of its own."""
    own = as_analyzer(analyzer)
    kept = {key: value for key, value in own.changes.items() if (key, name) != ("split", "pretokenized")}
    return Analyzer(name or own.name, **kept | settings)


def default_after(held: str | Analyzer, given: str | Analyzer | None) -> str | Analyzer:
    """An index's default analyzer once a writer gives one. Its name alone changes none of its settings."""
    return held if given in (None, as_analyzer(held).name) else settle_analyzer(given)


def following(own: str | Analyzer, old: str | Analyzer, new: str | Analyzer) -> Analyzer:
    """A field's analyzer once the default goes from `old` to `new`: it takes only what that changes.

    A setting that the field has of its own can be replaced that way, but is never just dropped.
    """
    own, old, new = map(as_analyzer, (own, old, new))
    held, before, after = own.changes, old.changes if old.name == own.name else {}, new.changes
    dropped = {key: None for key in before.keys() - after.keys() if held.get(key) == before[key]}
    changed = {key: value for key, value in after.items() if value != before.get(key)}
    return amend_analyzer(own, new.name, **dropped | changed)


def analyzer_to_json(analyzer: str | Analyzer) -> str | dict[str, Any]:
    """The inverse of `settle_analyzer`."""
    return {"name": analyzer.name, **analyzer.changes} if isinstance(analyzer, Analyzer) else analyzer
