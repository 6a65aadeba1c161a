"""The tree that shows how a document's score comes about. Each weight explains its own part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

Operation = Literal["sum", "product", "max"]


@dataclass(frozen=True, repr=False)
class Explanation:
    """A value, what it is, and the `details` that give it: by `operation`, else by the formula described.

    At the root, `value` is the hit's score, and `fields` has each searched field's own BM25 for the query's
    words. A part that the document does not match has the value 0, and says why.
    """

    value: float
    description: str
    details: Sequence["Explanation"] = ()
    operation: Operation | None = None
    matches: bool = True
    fields: dict[str, float] = field(default_factory=dict)

    @classmethod
    def miss(cls, reason: str, details: Sequence["Explanation"] = ()) -> Self:
        return cls(0.0, f"no match: {reason}", details, matches=False)

    def to_dict(self) -> dict[str, Any]:
        """The tree as JSON holds it. Keys with nothing to say are left out."""
        details = [detail.to_dict() for detail in self.details]
        optional = {"operation": self.operation, "fields": self.fields, "details": details}
        always = {"value": self.value, "description": self.description, "matches": self.matches}
        return always | {key: value for key, value in optional.items() if value}

    def __repr__(self) -> str:
        return "\n".join(self._lines(""))

    def _lines(self, indent: str) -> Iterator[str]:
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:.6g}"
        yield f"{indent}{value}  {self.description}" + (
            f", the {self.operation} of" if self.operation else ""
        )
        for detail in self.details:
            yield from detail._lines(indent + "    ")
