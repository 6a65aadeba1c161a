"""The commonest queries skip weighing and compiling, which would take as long as running them.

A few words in one group of fields give the same program but for the terms. So each *form* of query is
compiled once, with holes for them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tinysearch.analysis import Pipeline
from tinysearch.search.compiler import HOLE, Template
from tinysearch.search.weight import QueryContext, Weight, compile_weight


@dataclass(frozen=True, eq=False)
class Form:
    terms: Callable[[Pipeline, str], list[list[str]]]  # In lists; none if the text must be weighed after all.
    weight: Callable[..., Weight]  # Of a group, and those lists.
    positions: bool = False  # Whether it searches only the fields that have them.


def template_for(context: QueryContext, form: Form) -> Callable[[str], bytes | None]:
    """What turns a text into the clauses of a query of this form, where it can."""
    groups = context.groups_of(None, form.positions)
    if len(groups) != 1 or context.reader.is_shard:
        return lambda text: None
    [group], reader = groups, context.reader
    analyse, analyzer = form.terms, group.analyzer

    templates: dict[Any, Template] = {}

    def fill(text: str) -> bytes | None:
        lists = analyse(analyzer, text)
        if not lists:
            return None
        shape = len(lists) if all(lists) else tuple(map(bool, lists))
        if shape not in templates:
            holes = [[f"{HOLE}{i}"] if terms else [] for i, terms in enumerate(lists)]
            templates[shape] = Template(compile_weight(reader, form.weight(group, *holes)))
        return templates[shape].fill(lists)

    return fill
