"""The ranking functions that a search can use. Each gives the parameters of one formula that kernels share:

t     = sum over fields of  weight * tf / (1 - b + b * length / mean length)
score = idf * gain * (linear * t + t / (t + half_way))
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, get_args

from tinysearch.errors import QueryError
from tinysearch.parameters import check_parameter
from tinysearch.schema import Text

Mode = Literal["bm25f", "most_fields", "best_fields"]


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise QueryError(f"{name} must be one of {', '.join(map(str, choices))}; got {value!r}.")


class Curve(NamedTuple):
    """What a similarity makes of t."""

    gain: float
    linear: float
    half_way: float
    ceiling: float  # Of what stands in the brackets.
    logarithmic: bool = False  # Whether a t above 1 first becomes 1 + ln(t).


class Formula(NamedTuple):
    """A step of an explanation."""

    text: str
    inputs: dict[str, float]


class Similarity(ABC):
    """The base of the ranking functions. Each is a frozen dataclass, and is listed in `SIMILARITIES`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: ClassVar[str]  # In an index.
    mode: Mode

    @property
    def named_fields(self) -> Collection[str]:
        """The fields that it has settings for, which must exist."""
        return ()

    @abstractmethod
    def parameters(self, name: str, field: Text) -> tuple[float, float]:
        """A field's k1 and b. Only fields with the same k1 can be scored as one."""

    @abstractmethod
    def curve(self, k1: float, most_t: float) -> Curve:
        """The curve for fields with this k1, in which no t exceeds `most_t`."""

    @abstractmethod
    def explain_curve(self, k1: float) -> Formula: ...

    @abstractmethod
    def explain_field(self, weight: float, tf: int, b: float, length: int, mean_length: float) -> Formula:
        """One field's share of t."""


@dataclass(frozen=True)
class BM25(Similarity):
    """Okapi BM25: `k1` sets how slowly repeats saturate, and `b` how much length counts against a match.

    `mode` combines fields: "bm25f" adds their frequencies and saturates once, "most_fields" adds each
    field's own score, and "best_fields" takes the highest. `lucene_scale` drops the factor k1 + 1.
    A field's k1 and b come from `per_field` (`{"title": {"b": 0.3}}`), else its schema entry, else here.
    """

    name: ClassVar[str] = "BM25"

    k1: float = 1.2
    b: float = 0.75
    mode: Mode = "bm25f"
    lucene_scale: bool = False
    per_field: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        _check_choice("mode", self.mode, get_args(Mode))
        for name in ("k1", "b"):
            object.__setattr__(self, name, check_parameter(name, getattr(self, name), QueryError))
        _check_choice("lucene_scale", self.lucene_scale, (False, True))
        if not isinstance(self.per_field, Mapping) or not all(
            isinstance(settings, Mapping) for settings in self.per_field.values()
        ):
            raise QueryError(
                f'per_field takes a dict such as {{"title": {{"b": 0.3}}}}, got {self.per_field!r}.'
            )
        per_field = {}
        for name, settings in self.per_field.items():
            for key in settings:
                _check_choice(f"A setting in per_field[{name!r}]", key, ("k1", "b"))
            per_field[name] = {
                key: check_parameter(key, value, QueryError) for key, value in settings.items()
            }
        object.__setattr__(self, "per_field", per_field)

    @property
    def named_fields(self) -> Collection[str]:
        return self.per_field

    def parameters(self, name: str, field: Text) -> tuple[float, float]:
        own = self.per_field.get(name, {})
        k1, b = self.k1 if field.k1 is None else field.k1, self.b if field.b is None else field.b
        return own.get("k1", k1), own.get("b", b)

    def curve(self, k1: float, most_t: float) -> Curve:
        return Curve(gain=1 if self.lucene_scale else k1 + 1, linear=0, half_way=k1, ceiling=1)

    def explain_curve(self, k1: float) -> Formula:
        return Formula(f"saturation = t{'' if self.lucene_scale else ' * (k1 + 1)'} / (t + k1)", {"k1": k1})

    def explain_field(self, weight: float, tf: int, b: float, length: int, mean_length: float) -> Formula:
        inputs = {"weight": weight, "tf": tf, "b": b, "length": length, "mean length": mean_length}
        return Formula("weight * tf / (1 - b + b * length / mean length)", inputs)


@dataclass(frozen=True)
class TfIdf(Similarity):
    """idf times tf ("raw") or 1 + ln(tf) ("log"), with no regard to length. For comparison with BM25."""

    name: ClassVar[str] = "TfIdf"

    tf: Literal["raw", "log"] = "raw"
    mode: Mode = "bm25f"

    def __post_init__(self) -> None:
        _check_choice("tf", self.tf, ("raw", "log"))
        _check_choice("mode", self.mode, get_args(Mode))

    def parameters(self, name: str, field: Text) -> tuple[float, float]:
        return 0, 0

    def curve(self, k1: float, most_t: float) -> Curve:
        logarithmic = self.tf == "log"
        ceiling = 1 + math.log(most_t) if logarithmic else most_t
        return Curve(gain=1, linear=1, half_way=math.inf, ceiling=ceiling, logarithmic=logarithmic)

    def explain_curve(self, k1: float) -> Formula:
        return Formula("raw tf = t" if self.tf == "raw" else "log tf = 1 + ln(t), or t below 1", {})

    def explain_field(self, weight: float, tf: int, b: float, length: int, mean_length: float) -> Formula:
        return Formula("weight * tf", {"weight": weight, "tf": tf})


SIMILARITIES: dict[str, Any] = {kind.name: kind for kind in (BM25, TfIdf)}


def similarity_to_dict(similarity: Similarity) -> dict[str, Any]:
    settings = dataclasses.fields(SIMILARITIES[similarity.name])
    return {"type": similarity.name} | {
        setting.name: getattr(similarity, setting.name) for setting in settings
    }


def similarity_from_dict(settings: Mapping[str, Any]) -> Similarity:
    options = dict(settings)
    name = options.pop("type")
    _check_choice("A similarity's type", name, tuple(SIMILARITIES))
    similarity: Similarity = SIMILARITIES[name](**options)
    return similarity
