"""Asks the kernel how many live documents have each of some terms."""

from tinysearch.search.execution import run_program
from tinysearch.search.program import END, pack_clause, pack_request, pack_terms
from tinysearch.search.run import FREQUENCIES
from tinysearch.search.sources import MUST, SHOULD, TERM
from tinysearch.search.view import Group, View

TERMS_A_QUERY = 256  # Each term holds memory until its query ends.


def opening(view: View, group: Group, form: str = "or") -> bytes:
    """The start of a query for some terms as "or", "and" or "phrase", which `pack_terms` and END complete."""
    request = pack_request(view.address, form == "or", False, 0 if form == "phrase" else -1)
    return request + pack_clause(TERM, SHOULD if form == "or" else MUST, group.address, 1, 0, 0)


def document_frequencies(view: View, group: Group, terms: list[str]) -> list[int]:
    if not view.segments or not terms:
        return [0] * len(terms)
    start = opening(view, group)
    queries = [
        start + pack_terms(terms[i : i + TERMS_A_QUERY]) + END for i in range(0, len(terms), TERMS_A_QUERY)
    ]
    return memoryview(run_program(b"".join([*queries, END]), FREQUENCIES)).cast("q").tolist()
