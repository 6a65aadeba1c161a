"""Compiles every kernel ahead of use, as when building a container image."""

import importlib
import pkgutil
from collections.abc import Callable

from tinysearch import analysis, codec, search, segments, store
from tinysearch.native.kernel import Kernel


def warm(progress: Callable[[int, int], object] | None = None) -> None:
    """Compile and cache all the kernels. `progress` is told how many are done, and how many there are."""
    for package in (store, analysis, codec, segments, search):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    for done, kernel in enumerate(Kernel.all, 1):
        kernel.load()
        if progress:
            progress(done, len(Kernel.all))
