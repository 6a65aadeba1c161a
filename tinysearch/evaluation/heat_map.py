"""Draws how a measure varies with k1 and b."""

import textwrap

import numpy as np

from tinysearch.errors import InputError, missing_extra
from tinysearch.evaluation.files import FilePath
from tinysearch.evaluation.tuning import Tuning

try:
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle
except ImportError as error:
    raise missing_extra("A heat map", "plot", "matplotlib") from error


def check_picture(path: FilePath) -> None:
    """Refuse a name that gives no format, before any time goes into tuning."""
    if str(path).rpartition(".")[2].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: cannot tell the picture's format. End the name in .png, .svg or .pdf.")


def heat_map(tuning: Tuning) -> Figure:
    """The grid at the best weights, with the starting and the best k1 and b outlined."""
    k1s, bs = (sorted(set(values)) for values in zip(*tuning.grid, strict=True))
    scores = np.array([[tuning.grid[k1, b] for b in bs] for k1 in k1s])
    figure = Figure(figsize=(7.5, 6), dpi=120, layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(scores, cmap="Blues", origin="lower", aspect="auto")
    figure.colorbar(image, label=f"{tuning.measure} over all {tuning.queries:,} queries")
    for (row, column), score in np.ndenumerate(scores):
        colour = "white" if score - scores.min() > 0.6 * np.ptp(scores) else "black"
        axes.text(column, row, f"{score:.3f}", ha="center", va="center", color=colour, fontsize=9)
    for label, setting, style in (("best", tuning.best, "-"), ("start", tuning.start, ":")):
        k1, b = setting.similarity.k1, setting.similarity.b
        corner = (bs.index(b) - 0.46, k1s.index(k1) - 0.46)
        outline = Rectangle(
            corner, 0.92, 0.92, fill=False, color="darkorange", linewidth=2.5, linestyle=style
        )
        outline.set_label(f"{label}: k1 = {k1:g}, b = {b:g}")
        axes.add_patch(outline)
    axes.set_xticks(range(len(bs)), [f"{b:g}" for b in bs])
    axes.set_yticks(range(len(k1s)), [f"{k1:g}" for k1 in k1s])
    axes.set(xlabel="b (how much length counts)", ylabel="k1 (how slowly repeats saturate)")
    weights = ", ".join(f"{name} {weight:g}" for name, weight in tuning.best.fields.items())
    title = f"{tuning.measure} by k1 and b, with weights {weights}"
    axes.set_title(textwrap.fill(title, 65, max_lines=2), parse_math=False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
