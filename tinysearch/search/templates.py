"""The commonest queries skip weighing and compiling, which would take as long as running them.

A few words in the same fields give the same program but for the terms. So each *form* of query is
compiled once, with holes for them.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tinysearch.analysis import Pipeline
from tinysearch.search.compiler import HOLE, Template
from tinysearch.search.fields import CombinedFields
from tinysearch.search.weight import QueryContext, Weight, compile_weight

Lists = list[list[str]]  # Of terms.


@dataclass(frozen=True, eq=False)
class Form:
    terms: Callable[[Pipeline, str], Lists]  # None if the text must be weighed after all.
    weight: Callable[..., Weight]  # Of a group, and those lists.
    positions: bool = False  # Whether it searches only the fields that have them.
    across: Callable[[QueryContext, list[tuple[CombinedFields, Lists]]], Weight] | None = (
        None  # For several groups.
    )


def template_for(context: QueryContext, form: Form) -> Callable[[str], bytes | None]:
    """What turns a text into the clauses of a query of this form, where it can."""
    groups = context.groups_of(None, form.positions)
    if context.reader.is_shard or not groups or (len(groups) > 1 and form.across is None):
        return lambda text: None
    first, *others = analyzers = list(dict.fromkeys(group.analyzer for group in groups))
    analyse = form.terms
    templates: dict[Any, Template] = {}

    def compile_for(analysed: list[Lists]) -> Template:
        numbers = itertools.count()
        holes = {
            analyzer: [
                [f"{HOLE}{number}"] if terms else [] for terms, number in zip(lists, numbers, strict=False)
            ]
            for analyzer, lists in zip(analyzers, analysed, strict=True)
        }
        if form.across and len(groups) > 1:
            weight = form.across(context, [(group, holes[group.analyzer]) for group in groups])
        else:
            weight = form.weight(groups[0], *holes[first])
        return Template(compile_weight(context.reader, weight))

    def fill(text: str) -> bytes | None:
        lists = analyse(first, text)
        if not lists:
            return None
        shape = len(lists) if all(lists) else tuple(map(bool, lists))
        return (templates.get(shape) or templates.setdefault(shape, compile_for([lists]))).fill(lists)

    def fill_for_each_analyzer(text: str) -> bytes | None:
        analysed = [analyse(analyzer, text) for analyzer in analyzers]
        if not all(analysed):
            return None
        shape = tuple([tuple(map(bool, lists)) for lists in analysed])
        template = templates.get(shape) or templates.setdefault(shape, compile_for(analysed))
        return template.fill(list(itertools.chain.from_iterable(analysed)))

    return fill_for_each_analyzer if others else fill
