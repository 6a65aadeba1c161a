"""The commonest queries skip weighing and compiling, which would take as long as running them.

A few words in one group of fields give the same program but for the terms. So each *form* of query is
compiled once, with a hole for them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tinysearch.analysis import Analyzer
from tinysearch.search.compiler import HOLE, Template
from tinysearch.search.fields import CombinedFields
from tinysearch.search.weight import QueryContext, Weight, compile_weight


@dataclass(frozen=True, eq=False)
class Form:
    terms: Callable[[Analyzer, str], list[str]]  # It gives none for a text that must be weighed after all.
    weight: Callable[[CombinedFields, list[str]], Weight]
    positions: bool = False  # Whether it searches only the fields that have them.


def template_for(context: QueryContext, form: Form) -> Callable[[str], bytes | None]:
    """What turns a text into the clauses of a query of this form, where it can."""
    groups = context.groups_of(None, form.positions)
    if len(groups) != 1 or context.reader.is_shard:
        return lambda text: None
    [group] = groups
    template = Template(compile_weight(context.reader, form.weight(group, [HOLE])))
    analyse, analyzer, fill = form.terms, group.analyzer, template.fill
    return lambda text: fill(terms) if (terms := analyse(analyzer, text)) else None
