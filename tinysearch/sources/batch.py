"""What every format's reader yields. Records travel in batches, so that little Python runs for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

Document = dict[str, Any]
Note = Callable[[str], None]  # Tells the user of a choice that a reader made.


@dataclass
class Batch:
    """Consecutive records, and the line on which each starts.

    A bad record keeps its place, so that mending it later does not renumber the others.
    """

    documents: list[Document]
    lines: Sequence[int]
    faults: dict[int, str] = field(default_factory=dict)  # Why the record at each of these places is bad.

    def part(self, start: int, end: int) -> "Batch":
        return Batch(self.documents[start:end], self.lines[start:end])


class Unreadable(Exception):
    """Reading cannot go on past this point. `Source` adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line
