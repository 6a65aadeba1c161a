"""Draw the chart of docs/ranking.md, from the scores of real searches.

python -m tools.saturation docs/saturation.png
"""

import tempfile
from collections.abc import Sequence

import click
from matplotlib.figure import Figure

from tinysearch import BM25, IndexWriter, Searcher, TfIdf

MEAN_LENGTH = 100
Shape = tuple[int, int]  # A document's tf and length.
BY_TF = [(tf, MEAN_LENGTH) for tf in range(21)]
BY_LENGTH = [(1, length) for length in range(10, 401, 10)]


def write_index(path: str, shapes: Sequence[Shape]) -> None:
    """A document of each shape, and enough short ones without the word to give the mean length."""
    excess = sum(length - MEAN_LENGTH for _, length in shapes)
    with IndexWriter(path) as writer:
        for tf, length in [*shapes, *[(0, MEAN_LENGTH - 10)] * (excess // 10)]:
            writer.add({"id": writer.counts.added, "text": "tea " * tf + "jam " * (length - tf)})


def saturations(searcher: Searcher, similarity: BM25 | TfIdf, ids: range) -> list[float]:
    scores = {hit.id: hit.score for hit in searcher.search("tea", len(searcher), similarity=similarity)}
    return [scores.get(str(id), 0) / searcher.term_statistics("tea").idf for id in ids]


def draw(searcher: Searcher) -> Figure:
    figure = Figure(figsize=(10, 4.2), dpi=110, layout="constrained")
    left, right = figure.subplots(1, 2)
    tfs, ids = [tf for tf, _ in BY_TF], range(len(BY_TF))
    for kind, style in (("raw", ":"), ("log", "--")):
        curve = saturations(searcher, TfIdf(kind), ids)
        left.plot(tfs, curve, style, color="grey", label=f"TF-IDF, {kind} tf")
    for k1, colour in ((2, "C1"), (1.2, "C0"), (0.5, "C2")):
        left.plot(tfs, saturations(searcher, BM25(k1=k1), ids), ".-", color=colour, label=f"BM25, k1 = {k1}")
    left.set(title="Repeats, in a document of mean length", xlabel="tf", ylabel="score / idf")
    left.set(xlim=(0, 20), ylim=(0, 5), xticks=range(0, 21, 5))

    lengths, ids = [length for _, length in BY_LENGTH], range(len(BY_TF), len(BY_TF) + len(BY_LENGTH))
    for b, colour in ((0, "C3"), (0.75, "C0"), (1, "C4")):
        right.plot(lengths, saturations(searcher, BM25(b=b), ids), color=colour, label=f"BM25, b = {b}")
    right.set(title="Length, with tf = 1 and k1 = 1.2", xlabel=f"length (the mean is {MEAN_LENGTH})")
    right.set(xlim=(0, 400), ylim=(0, 2.2))
    for axes, place in ((left, "lower right"), (right, "upper right")):
        axes.legend(loc=place, frameon=False, ncols=2 if axes is left else 1)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


@click.command(help=__doc__)
@click.argument("picture", type=click.Path(dir_okay=False))
def main(picture: str) -> None:
    with tempfile.TemporaryDirectory() as path:
        write_index(path, BY_TF + BY_LENGTH)
        with Searcher(path) as searcher:
            assert searcher.field_statistics("text").mean_length == MEAN_LENGTH
            draw(searcher).savefig(picture)


if __name__ == "__main__":
    main()
