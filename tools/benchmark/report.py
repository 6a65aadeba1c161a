"""A row of results, and the three forms of the report: Markdown, JSON and a chart."""

import math
import os
import platform
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from tools.benchmark.engines import OURS, PEERS

LEGEND = (
    "Each cell is the best pass, with the first pass over fresh queries in brackets. The ratio is the "
    "fastest peer's figure (or the named baseline) over tinysearch's, so higher is better. Agreement is the "
    "share of hits that the first engine has in common with the engine least like it, or where they rank "
    "differently, the smaller number of matches over the larger."
)
PACKAGES = ("tinysearch", "numba", "pyterrier-pisa", "tantivy", "bm25s")


@dataclass
class Row:
    """One measure of each engine; less is always better."""

    name: str
    unit: str
    target: float | None = None  # The least ratio that is wanted.
    best: dict[str, float] = field(default_factory=dict)
    first: dict[str, float] = field(default_factory=dict)
    baseline: str | None = None  # The entry of `best` to compare with, in place of the fastest peer.
    agreement: dict[str, float] = field(default_factory=dict)

    def rival(self, figures: dict[str, float]) -> str | None:
        rivals = [name for name in ([self.baseline] if self.baseline else PEERS) if name in figures]
        return min(rivals, key=figures.__getitem__, default=None)

    def ratio(self, figures: dict[str, float]) -> float | None:
        rival = self.rival(figures)
        return figures[rival] / figures[OURS] if rival and figures.get(OURS) else None

    def missed(self) -> bool:
        return (self.ratio(self.best) or math.inf) < (self.target or 0)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"ratio": self.ratio(self.best), "first_ratio": self.ratio(self.first)}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cell(best: float | None, first: float | None = None, suffix: str = "") -> str:
    if best is None:
        return ""
    return number(best) + suffix + ("" if first is None else f" ({number(first)}{suffix})")


def markdown(rows: list[Row], notes: list[str]) -> str:
    engines = [engine for engine in (OURS, *PEERS) if any(engine in row.best for row in rows)]
    table = [
        ["Row", "Unit", *engines, "Against", "Ratio", "Target", "Agreement"],
        ["---", "---", *["--:"] * len(engines), "---", "--:", "--:", "--:"],
    ]
    for row in rows:
        rival = row.rival(row.best) or ""
        table.append(
            [
                row.name,
                row.unit,
                *(cell(row.best.get(engine), row.first.get(engine)) for engine in engines),
                rival if rival in ("", *PEERS) else f"{rival}: {number(row.best[rival])}",
                cell(row.ratio(row.best), row.ratio(row.first), "x"),
                cell(row.target, suffix="x") + (" missed" if row.missed() else ""),
                f"{min(row.agreement.values()):.0%}" if row.agreement else "",
            ]
        )
    lines = [f"| {' | '.join(cells)} |" for cells in table]
    return "\n".join([*lines, "", LEGEND, "", *(f"- {note}" for note in notes)]) + "\n"


def machine() -> dict[str, Any]:
    models = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")
    ]
    versions = {name: found.version for name in PACKAGES for found in metadata.distributions(name=name)}
    return {
        "processor": models[0].partition(": ")[2] if models else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "python": platform.python_version(),
        "versions": versions,
    }


def draw_chart(rows: list[Row], path: Path) -> None:
    """A bar a row for its ratio, on a log scale from parity, with a mark at the target."""
    from matplotlib.figure import Figure

    bars = [(row, ratio) for row in rows if row.target and (ratio := row.ratio(row.best))]
    figure = Figure(figsize=(9, 1.2 + 0.26 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for place, (row, ratio) in enumerate(bars):
        axes.barh(place, ratio - 1, left=1, height=0.7, color="#d55e00" if row.missed() else "#0072b2")
        axes.plot(row.target or 1, place, "k|", markersize=13, markeredgewidth=2)
        end = max(ratio, row.target or 1, 1)
        axes.annotate(f"{number(ratio)}x", (end, place), (5, 0), textcoords="offset points", va="center")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(bars)), [row.name for row, _ in bars])
    axes.set_ylim(len(bars), -1)
    axes.margins(x=0.12)
    axes.set_xlabel("Ratio to the fastest peer or baseline\n(black mark: target; orange: missed)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
