"""Reads stored documents past damage in the tables that lead to them."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.stored_fields import Documents
from tinysearch.store.container import Container


class RemainingDocuments(Documents):
    """Only for `record`, which raises CorruptIndexError for a document that is lost."""

    def __init__(self, container: Container, count: int) -> None:
        firsts, bad_firsts = container.remains_of("documents.firsts", np.uint32)
        sizes, bad_sizes = container.remains_of("documents.sizes", np.uint32)
        places, bad_places = container.remains_of("documents.places", np.uint16)
        runs, bad_runs = container.remains_of("documents.runs", np.int64)
        if bad_runs.any():
            runs = _only_run(container)
        bad_firsts[[0, -1]], firsts[[0, -1]] = False, (0, count)
        firsts = np.maximum.accumulate(np.where(bad_firsts, np.uint32(0), firsts))
        is_block_lost = bad_firsts[:-1] | bad_firsts[1:]
        if len(bad := np.flatnonzero(bad_sizes[::2])):
            # These blocks count as one, whose size is what the others leave. So later ones are still found.
            first, end, run_starts = bad[0], bad[-1] + 1, np.append(runs[::2], len(firsts) - 1)
            if ((first < run_starts) & (run_starts < end)).any():  # That run's dictionary is not.
                end = run_starts[run_starts >= end][0]
            sizes[2 * first : 2 * end], is_block_lost[first:end] = 0, True
            sizes[2 * first] = (
                container.sections["documents.data"][1] - int(sizes[::2].sum()) - runs[1::2].sum()
            )
        self._is_lost = is_block_lost.repeat(np.diff(firsts))
        self._is_lost[: len(places)] |= bad_places | np.append(bad_places, False)[1:]  # Its start, or end.
        self._tables = {"firsts": firsts, "sizes": sizes, "places": places, "runs": runs}
        super().__init__(container)

    def _table(self, name: str) -> memoryview:
        return self._tables[name].view(np.uint8).data

    def record(self, doc: int) -> bytes:
        if self._is_lost[doc]:
            raise self.container.damaged()
        return super().record(doc)


def _only_run(container: Container) -> NDArray[np.int64]:
    """The table of runs, where there is just one: its dictionary is what the blocks leave."""
    if container.sections["documents.runs"][1] != 16:
        raise container.damaged()
    sizes = container.array("documents.sizes", np.uint32)[::2]
    return np.array([np.argmax(sizes > 0), container.sections["documents.data"][1] - int(sizes.sum())])
