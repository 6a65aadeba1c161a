"""The ranking functions that a search can use."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from tinysearch.errors import QueryError
from tinysearch.parameters import check_parameter

Mode = Literal["bm25f", "most_fields", "best_fields"]


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise QueryError(f"{name} must be one of {', '.join(map(str, choices))}; got {value!r}.")


@dataclass(frozen=True)
class BM25:
    """Okapi BM25: `k1` sets how slowly repeats saturate, and `b` how much length counts against a match.

    `mode` combines fields: "bm25f" adds their frequencies and saturates once, "most_fields" adds each
    field's own score, and "best_fields" takes the highest. `lucene_scale` drops the factor k1 + 1.
    A field's k1 and b come from `per_field` (`{"title": {"b": 0.3}}`), else its schema entry, else here.
    """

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


@dataclass(frozen=True)
class TfIdf:
    """idf times tf ("raw") or 1 + ln(tf) ("log"), with no regard to length. For comparison with BM25."""

    tf: Literal["raw", "log"] = "raw"
    mode: Mode = "bm25f"

    def __post_init__(self) -> None:
        _check_choice("tf", self.tf, ("raw", "log"))
        _check_choice("mode", self.mode, get_args(Mode))


Similarity = BM25 | TfIdf


def similarity_to_dict(similarity: Similarity) -> dict[str, Any]:
    return {"type": type(similarity).__name__, **asdict(similarity)}


def similarity_from_dict(settings: Mapping[str, Any]) -> Similarity:
    options = dict(settings)
    kind = options.pop("type")
    _check_choice("A similarity's type", kind, ("BM25", "TfIdf"))
    return BM25(**options) if kind == "BM25" else TfIdf(**options)
