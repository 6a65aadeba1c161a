"""The arguments and options that several commands share, and what they mean to the engine."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

import tinysearch
from tinysearch.cli.output import showing_log

if TYPE_CHECKING:
    from tinysearch import Query, Searcher
    from tinysearch.similarity import Similarity

F = TypeVar("F", bound=Callable[..., Any])

CONDITION = re.compile(r"(.+?)\s*(>=|<=|!=|==|=|<|>)\s*(.*)", re.DOTALL)
BOUNDS = {">": "gt", ">=": "ge", "<": "lt", "<=": "le"}


def examples(*lines: str) -> str:
    """The end of a command's help. click does not rewrap a paragraph that starts with \\b."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


class Filled(click.types.StringParamType):
    """An empty argument is a shell variable that was not set. It must not pass for the default."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value or self.fail("it is empty.", param, ctx)


class FilledPath(click.Path):
    """As a path, an empty argument would mean the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(NAME.convert(value, param, ctx), param, ctx)


NAME = Filled()
PATH = FilledPath(path_type=Path, readable=False)
FILE = FilledPath(path_type=Path, dir_okay=False)
RANKING = ("k1", "b", "mode", "feedback", "proximity")  # The options that change scores.


def refuse_idle(names: Collection[str], reason: str) -> None:
    """Stop if any of these options was given. Here it would have no effect, which its user expects."""
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is click.core.ParameterSource.COMMANDLINE
        if is_given and option.name in names:
            raise click.UsageError(f"{option.opts[-1]} has no effect {reason}. Leave it out.")


def only_once(context: click.Context, option: click.Parameter, values: Sequence[str]) -> str | None:
    """The callback of an option that looks repeatable. click would keep the last value and drop the rest."""
    if len(values) > 1:
        raise click.UsageError(f"{option.opts[-1]} is given {len(values)} times. Give one.")
    return values[0] if values else None


index_argument = click.argument("index", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a script.")
writer_options = together(
    click.option(
        "--lock-timeout",
        default=5.0,
        show_default=True,
        metavar="SECONDS",
        help="To wait for another writer.",
    ),
    click.option(
        "-v",
        "--verbose",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, verbose: context.find_root().with_resource(showing_log(verbose)),
        help="Show each flush, merge and commit.",
    ),
)
k1_option = click.option("--k1", type=float, help="How slowly repeats of a word saturate (1.2 at first).")
b_option = click.option("--b", type=float, help="How much length counts against a match (0.75 at first).")
ranking_options = together(
    k1_option,
    b_option,
    click.option(
        "--mode", type=click.Choice(["bm25f", "most_fields", "best_fields"]), help="How fields combine."
    ),
    click.option(
        "--field",
        "fields",
        multiple=True,
        metavar="NAME[^WEIGHT]",
        help="Search only these text fields. Repeatable.",
    ),
)
aid_options = together(
    click.option("--feedback", is_flag=True, help="Search again with words from the best hits (RM3)."),
    click.option("--proximity", is_flag=True, help="Favour the best hits whose query words stand together."),
)
query_options = together(
    click.option("--syntax", is_flag=True, help='Read Lucene syntax: title:"red kettle" AND NOT blu*'),
    click.option("--all", "all_words", is_flag=True, help="Match only documents that hold every word."),
)
typing_options = together(
    click.option("--typos", is_flag=True, help="Let words be misspelt."),
    click.option("--prefix", is_flag=True, help="Let the last word be unfinished."),
)
filter_option = click.option(
    "--filter",
    "filters",
    multiple=True,
    metavar="FIELD=VALUE",
    help="Keep documents that pass; also !=, <, <=, > and >=. Repeatable: = on one field means any of them.",
)


def split_weight(text: str) -> tuple[str, float | None]:
    """The name and weight in "title^2"."""
    name, caret, weight = text.rpartition("^")
    if not caret:
        return text, None
    try:
        return name, float(weight)
    except ValueError:
        raise click.UsageError(f'The weight in "{text}" is not a number. Write it as title^2.') from None


def spelt(name: str, names: Collection[str]) -> str:
    """The field that a user means by `name`, who may have typed it as their table's heading."""
    if name in names:
        return name
    from tinysearch.sources.options import find_name

    return find_name(name, names) or name


def adjusted(base: "Similarity", **changes: Any) -> "Similarity | None":
    """The similarity with those of k1, b and mode changed that were given; None if none was."""
    import dataclasses

    given = {name: value for name, value in changes.items() if value is not None}
    if not given:
        return None
    if not isinstance(base, tinysearch.BM25) and given.keys() != {"mode"}:
        base = tinysearch.BM25(mode=base.mode)
    return dataclasses.replace(base, **given)


def ranking(
    searcher: "Searcher", k1: float | None, b: float | None, mode: str | None, fields: Sequence[str]
) -> dict[str, Any]:
    """The keywords for `search` and `explain` that `ranking_options` stand for."""
    weights = {}
    for given, weight in map(split_weight, fields):
        name = spelt(given, searcher.schema)
        weights[name] = getattr(searcher.schema.get(name), "weight", 1.0) if weight is None else weight
    return {"similarity": adjusted(searcher.similarity, k1=k1, b=b, mode=mode), "fields": weights or None}


def aids(feedback: bool, proximity: bool) -> dict[str, Any]:
    """The keywords for `search` that `aid_options` stand for."""
    return {
        "feedback": tinysearch.RM3() if feedback else None,
        "rescore": tinysearch.Proximity() if proximity else None,
    }


def query_from(
    text: str, syntax: bool, all_words: bool, typos: bool = False, prefix: bool = False
) -> "Query | str":
    operator: Literal["or", "and"] = "and" if all_words else "or"
    if syntax:
        refuse_idle(["typos", "prefix"], "with --syntax, where ~ and * do that")
        return tinysearch.parse(text, operator=operator)
    is_plain = not (all_words or typos or prefix)
    return text if is_plain else tinysearch.Match(text, operator, typos=typos, prefix=prefix)


def filter_from(conditions: Sequence[str], names: Collection[str]) -> "Query | None":
    """The filter that `--filter` options spell. Columns read their own values from text."""
    allowed: dict[str, list[str]] = {}
    ranges, excluded = [], []
    for condition in conditions:
        parts = CONDITION.fullmatch(condition)
        if not parts:
            raise click.UsageError(f'Cannot read the filter "{condition}". Write tag=tea or "year>=2020".')
        name, operator, value = spelt(parts[1], ["id", *names]), parts[2], parts[3]
        if operator in BOUNDS:
            ranges.append(tinysearch.Filter(name, tinysearch.Range(**{BOUNDS[operator]: value})))
        elif operator == "!=":
            excluded.append(tinysearch.Filter(name, value))
        else:
            allowed.setdefault(name, []).append(value)
    required = [*(tinysearch.Filter(name, values) for name, values in allowed.items()), *ranges]
    return tinysearch.Bool(filter=required, must_not=excluded) if conditions else None
