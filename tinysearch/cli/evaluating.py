"""The commands that measure a ranking: eval and tune."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tinysearch
from tinysearch.cli.options import (
    FILE,
    aid_options,
    aids,
    examples,
    index_argument,
    json_option,
    only_once,
    ranking,
    ranking_options,
    together,
    writer_options,
)
from tinysearch.cli.output import emit, emit_json, printable, progress, table, tell, tell_notes

if TYPE_CHECKING:
    from tinysearch.evaluation import Setting, Tuning

judged_arguments = together(
    index_argument,
    click.argument("queries", type=FILE),
    click.argument("qrels", type=FILE),
    click.option("--encoding", default="utf-8", metavar="NAME", help="Of QUERIES and QRELS, if not UTF-8."),
    click.option(
        "--ignore-identical-ids", is_flag=True, help="Drop a hit whose id is its query's, as BEIR does."
    ),
)


@click.command(
    "eval",
    short_help="Measure the ranking against judged queries.",
    epilog=examples(
        "tinysearch eval papers.idx queries.jsonl qrels/test.tsv",
        "tinysearch eval papers.idx topics.txt qrels.txt --measure P@5 --run papers.run",
        "tinysearch eval papers.idx queries.tsv qrels.tsv --k1 0.9 --b 0.4 --feedback --proximity",
    ),
)
@judged_arguments
@click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="NAME",
    help="Any of ir-measures', in place of nDCG@10, MAP, MRR and Recall@100. Repeatable.",
)
@click.option(
    "-k", type=click.IntRange(1), default=1000, show_default=True, metavar="N", help="Hits a query."
)
@click.option("--run", type=FILE, help="Write the hits to this file, as a TREC run.")
@click.option("--per-query", is_flag=True, help="Print each query's values too.")
@ranking_options
@aid_options
@json_option
def evaluate(
    index: Path,
    queries: Path,
    qrels: Path,
    encoding: str,
    ignore_identical_ids: bool,
    measures: Sequence[str],
    k: int,
    run: Path | None,
    per_query: bool,
    feedback: bool,
    proximity: bool,
    as_json: bool,
    **scoring: Any,
) -> None:
    """Search INDEX for each of QUERIES that QRELS has judgements for, and print the mean of each measure.

    QUERIES is JSON Lines (_id, text), a table of id and text, or TREC topics. Each row of QRELS is a query's
    id, a document's id and a grade, in BEIR's or TREC's layout; a grade above 0 means relevant.
    """
    from tinysearch import evaluation

    _check_output(run, queries, qrels)
    judged = evaluation.read_queries(queries, encoding), evaluation.read_qrels(qrels, encoding)
    with tinysearch.Searcher(index) as searcher:
        options = ranking(searcher, **scoring) | aids(feedback, proximity)
        result = evaluation.evaluate(
            searcher,
            *judged,
            measures or evaluation.MEASURES,
            k=k,
            run=run,
            ignore_identical_ids=ignore_identical_ids,
            **options,
        )
    tell_notes(*result.notes)
    ids = list(next(iter(result.per_query.values())))
    if as_json:
        emit_json(
            {"queries": len(ids), **result.means} | ({"per_query": result.per_query} if per_query else {})
        )
    elif per_query:
        rows = [[id, *(f"{values[id]:.4f}" for values in result.per_query.values())] for id in ids]
        table([["query", *result.means], *rows, ["mean", *(f"{mean:.4f}" for mean in result.means.values())]])
    else:
        table([["queries", len(ids)], *([name, f"{mean:.4f}"] for name, mean in result.means.items())])


@click.command(
    short_help="Find better k1, b and field weights.",
    epilog=examples(
        "tinysearch tune papers.idx queries.jsonl qrels.tsv --plot tuning.png",
        "tinysearch tune papers.idx queries.jsonl qrels.tsv --measure MAP --save",
    ),
)
@judged_arguments
@click.option(
    "--measure",
    multiple=True,
    default=["nDCG@10"],
    callback=only_once,
    show_default=True,
    metavar="NAME",
    help="What to raise.",
)
@click.option(
    "--folds", type=click.IntRange(2), default=5, show_default=True, metavar="N", help="Of cross-validation."
)
@click.option("--plot", type=FILE, help="Draw a heat map of k1 and b in this .png, .svg or .pdf file.")
@click.option("--save", is_flag=True, help="Make the result the index's default.")
@writer_options
@json_option
def tune(
    index: Path,
    queries: Path,
    qrels: Path,
    encoding: str,
    ignore_identical_ids: bool,
    measure: str,
    folds: int,
    plot: Path | None,
    save: bool,
    lock_timeout: float,
    as_json: bool,
) -> None:
    """Search for the k1, b and field weights that rank INDEX best for QUERIES, with no re-indexing.

    The gain is measured on queries that were held out of the tuning. The files are those of eval.
    """
    from tinysearch import evaluation
    from tinysearch.outputs import replacing

    _check_output(plot, queries, qrels)
    if plot:
        from tinysearch.evaluation.heat_map import check_picture, heat_map

        check_picture(plot)
    judged = evaluation.read_queries(queries, encoding), evaluation.read_qrels(qrels, encoding)
    with (
        tinysearch.Searcher(index) as searcher,
        replacing(plot) if plot else contextlib.nullcontext() as picture,
        progress("Tuning") as advance,
    ):
        tuning = evaluation.tune(
            searcher,
            *judged,
            measure,
            folds=folds,
            ignore_identical_ids=ignore_identical_ids,
            progress=advance,
        )
        if picture:
            heat_map(tuning).savefig(picture, format=str(plot).rpartition(".")[2].lower())
    tell_notes(*tuning.notes)
    if as_json:
        names = ("measure", "queries", "folds", "before", "held_out", "gain", "margin", "fitted")
        emit_json(_parameters(tuning.best) | {name: getattr(tuning, name) for name in names})
    else:
        _print_tuning(tuning)
    if save:
        evaluation.save_setting(index, tuning.best, lock_timeout=lock_timeout)
        tell(f"Saved as the default of {printable(index)}.")


def _check_output(path: Path | None, *inputs: Path) -> None:
    if path == Path("-"):
        raise click.UsageError("Standard output is for the measures. Name a file.")
    if path and path.exists() and any(map(path.samefile, inputs)):
        raise click.UsageError(f"{path} is an input, and would be overwritten. Name another file.")


def _parameters(setting: "Setting") -> dict[str, Any]:
    return {"k1": setting.similarity.k1, "b": setting.similarity.b, "weights": setting.fields}


def _print_tuning(tuning: "Tuning") -> None:
    def column(setting: "Setting", title: str, score: float) -> list[str]:
        values = (setting.similarity.k1, setting.similarity.b, *setting.fields.values())
        return [title, *(f"{value:g}" for value in values), f"{score:.4f}"]

    names = [
        "",
        "k1",
        "b",
        *(f"{name} weight" for name in tuning.best.fields),
        f"{tuning.measure}, all queries",
    ]
    before, tuned = column(tuning.start, "before", tuning.before), column(tuning.best, "tuned", tuning.fitted)
    table(zip(names, before, tuned, strict=True))
    emit(
        f"\nOn queries it did not tune on ({tuning.queries:,}, in {tuning.folds} folds): "
        f"{tuning.held_out:.4f}, a change of {tuning.gain:+.4f} ± {tuning.margin:.4f}."
    )
    if tuning.gain <= tuning.margin:
        emit("That is no clear gain: the settings from before may serve new queries as well.")
