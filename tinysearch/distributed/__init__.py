"""Builds, searches and maintains a sharded index on a Dask cluster whose machines share a file system.

Scheduling, retries and transport are Dask's. Every task here can run twice without harm.
"""

import importlib.util

from tinysearch.errors import missing_extra

if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
    raise missing_extra("A cluster", "dask", "dask distributed cryptography")

from tinysearch.distributed.building import BuildReport, build
from tinysearch.distributed.cluster import connect
from tinysearch.distributed.searching import ClusterSearcher
from tinysearch.distributed.upkeep import check, compact

__all__ = ["BuildReport", "ClusterSearcher", "build", "check", "compact", "connect"]
