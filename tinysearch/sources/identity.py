"""Gives each record of a file its id, and refuses a table whose ids repeat."""

from itertools import repeat
from typing import Any

import numpy as np

from tinysearch.sources.batch import Batch, Unreadable
from tinysearch.sources.options import Options, id_key
from tinysearch.values import EXACT_FLOATS

DISPLACED_ID = "original_id"  # Where a record's own "id" goes when something else is chosen as the id.


class Identifier:
    def __init__(self, options: Options, row_prefix: str) -> None:
        self.options, self.row_prefix = options, row_prefix
        self.records = 0  # Bad ones included.
        self.numbers_rows = False  # Some record got its id from its row's number.
        self._key: str | None = None
        self._is_other = options.row_ids or options.id_field not in (None, "id")
        self._hashes = bytearray()  # Eight bytes a row, where a set of the ids would take a hundred.
        self._checked = 0

    def identify(self, batch: Batch, must_differ: bool) -> None:
        """Put each record's id under "id". Once a record has had an id of its own, all the rest need one."""
        first, self.records = self.records + 1, self.records + len(batch.documents)
        ids = list(map(dict.get, batch.documents, repeat("id")))
        kinds = set(map(type, ids))
        if all(ids) and float not in kinds and not (batch.faults or self._is_other):
            self._key = "id" if ids else self._key
        else:
            self._identify_each(batch, first)
            ids = [doc["id"] for place, doc in enumerate(batch.documents) if place not in batch.faults]
        if must_differ and self._key and not self.options.last_wins:
            self._hashes += np.fromiter(
                map(hash, ids if kinds == {str} and not self._is_other else map(str, ids)), np.int64, len(ids)
            ).tobytes()
            if len(self._hashes) > 2 * self._checked:
                self.check_distinct()

    def check_distinct(self) -> None:
        hashes, self._checked = np.sort(np.frombuffer(self._hashes, np.int64)), len(self._hashes)
        if repeats := np.count_nonzero(hashes[1:] == hashes[:-1]):
            raise Unreadable(
                f'"{self._key}" repeats, so {len(hashes):,} rows would become {len(hashes) - repeats:,}. '
                "Pass --row-ids to keep every row, --last-wins to keep each id's last, or another --id-field."
            )

    def _identify_each(self, batch: Batch, first: int) -> None:
        wanted, row_ids = self.options.id_field, self.options.row_ids
        names: set[str] = set()
        key = None
        id: Any
        for place, document in enumerate(batch.documents):
            if document.keys() != names and not row_ids:
                names, key = set(document), id_key(document, self.options)
            if place in batch.faults:
                continue
            if (wanted or self._key or key) and (key is None or document[key] in (None, "")):
                missing = key or wanted or self._key
                batch.faults[place] = (
                    f'the record has no "{missing}". Give it one, or choose another --id-field.'
                )
            elif key != "id" and "id" in document and DISPLACED_ID in document:
                batch.faults[place] = f'its own "id" would overwrite "{DISPLACED_ID}". Rename one of them.'
            else:
                if key != "id" and "id" in document:
                    document[DISPLACED_ID] = document["id"]
                if key is None:
                    id, self.numbers_rows = f"{self.row_prefix}{first + place}", True
                else:
                    id = document[key] if key == "id" or (wanted and key != "_id") else document.pop(key)
                self._key = key
                document["id"] = str(id) if type(id) is float and abs(id) < EXACT_FLOATS else id
