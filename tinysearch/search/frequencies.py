"""Asks the kernel how many live documents have each of some terms."""

from tinysearch.search.kernels.execution import run_program
from tinysearch.search.kernels.program import END, pack_clause, pack_request, pack_terms
from tinysearch.search.kernels.run import FREQUENCIES
from tinysearch.search.kernels.sources import SHOULD, TERM
from tinysearch.search.reader import CombinedFields, IndexReader

TERMS_A_QUERY = 256  # Each term holds memory until its query ends.


def document_frequencies(reader: IndexReader, group: CombinedFields, terms: list[str]) -> list[int]:
    if not reader.segments or not terms:
        return [0] * len(terms)
    start = pack_request(reader.address, 1, False, -1) + pack_clause(TERM, SHOULD, group.address, 1, 0, 0)
    queries = [
        start + pack_terms(terms[i : i + TERMS_A_QUERY]) + END for i in range(0, len(terms), TERMS_A_QUERY)
    ]
    return memoryview(run_program(b"".join([*queries, END]), FREQUENCIES)).cast("q").tolist()
