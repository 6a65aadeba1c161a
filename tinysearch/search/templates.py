"""The commonest queries skip weighing and compiling, which would take as long as running them.

A few words in one group of fields give the same program but for the terms. So each *form* of query is
compiled once, with holes for them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tinysearch.analysis import Pipeline
from tinysearch.search.compiler import HOLE, Template
from tinysearch.search.weight import QueryContext, Weight, compile_weight


@dataclass(frozen=True, eq=False)
class Form:
    terms: Callable[
        [Pipeline, str], list[list[str]]
    ]  # For each hole; none if the text must be weighed after all.
    weight: Callable[..., Weight]  # Of a group, and the terms for each hole.
    positions: bool = False  # Whether it searches only the fields that have them.


def template_for(context: QueryContext, form: Form) -> Callable[[str], bytes | None]:
    """What turns a text into the clauses of a query of this form, where it can."""
    groups = context.groups_of(None, form.positions)
    if len(groups) != 1 or context.reader.is_shard:
        return lambda text: None
    [group], reader = groups, context.reader
    analyse, analyzer = form.terms, group.analyzer

    def compile_for(holes: int) -> Template:
        return Template(compile_weight(reader, form.weight(group, *[[HOLE]] * holes)))

    templates: dict[int, Template] = {}

    def fill(text: str) -> bytes | None:
        holes = analyse(analyzer, text)
        if not holes:
            return None
        template = templates.get(len(holes)) or templates.setdefault(len(holes), compile_for(len(holes)))
        return template.fill(holes)

    return fill
