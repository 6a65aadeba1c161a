"""Tools for a whole index, single or sharded, one to a file.

Those that take long have an optional `progress(done, total)`, which they call now and then.
"""

from tinysearch.maintenance.checking import check
from tinysearch.maintenance.compacting import compact
from tinysearch.maintenance.exporting import Export, export
from tinysearch.maintenance.measuring import Change, Stats, measure, stats
from tinysearch.maintenance.merging import merge
from tinysearch.maintenance.reindexing import reindex
from tinysearch.maintenance.salvaging import Salvaged, salvage
from tinysearch.maintenance.syncing import Synced, sync

__all__ = [
    "Change",
    "Export",
    "Salvaged",
    "Stats",
    "Synced",
    "check",
    "compact",
    "export",
    "measure",
    "merge",
    "reindex",
    "salvage",
    "stats",
    "sync",
]
