"""Imports point one way, and starting up loads nothing heavy."""

import ast
import collections
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import tinysearch

PACKAGE = Path(tinysearch.__file__).parent
# A module may import from its own layer and from those below it.
LAYERS = [
    "__main__ cli",
    "distributed evaluation langchain",
    "outputs sources",
    "dataframes maintenance searcher sharding warming writer",
    "search",
    "segments",
    "codec",
    "analysis",
    "store",
    "native",
    "analyzer deadlines errors ids lazy limits nesting parameters schema similarity sizes utf8 values",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")
HEAVY = {"numba", "llvmlite", "numpy", "rich", "pyarrow", "dask", "matplotlib", "ir_measures"}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_by(path):
    """Every dotted name that the file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts_imported_by(path):
    for name in imported_by(path):
        package, part, *_ = [*name.split("."), "__version__"]
        if package == "tinysearch" and part != "__version__":
            yield tinysearch._HOMES.get(part, part).split(".")[0]


def test_every_module_belongs_to_a_layer():
    assert {part_of(path) for path in MODULES} <= DEPTH.keys()


def test_no_module_imports_from_a_layer_above_it():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {part}"
        for path in MODULES
        for part in parts_imported_by(path)
        if DEPTH[part] < DEPTH[part_of(path)]
    ]
    assert upward == []


def test_only_the_backend_imports_numba_and_only_native_imports_llvm():
    def importers(library):
        paths = [path for path in MODULES if any(name.split(".")[0] == library for name in imported_by(path))]
        return {path.parent.relative_to(PACKAGE).as_posix() for path in paths}

    assert importers("numba") == {"native/backend"}
    assert importers("llvmlite") == {"native", "native/backend"}


def files_imported_by(path):
    """The package's own files that it imports from. A folder stands for its `__init__.py`."""
    for name in imported_by(path):
        target = PACKAGE.parent.joinpath(*name.split("."))
        for file in (target.with_suffix(".py"), target / "__init__.py", target.parent.with_suffix(".py")):
            if file in MODULES:
                yield file
                break
        else:
            if target.parent / "__init__.py" in MODULES:
                yield target.parent / "__init__.py"


def test_no_modules_of_native_import_each_other():
    graph = {path: set(files_imported_by(path)) for path in MODULES if part_of(path) == "native"}
    graphlib.TopologicalSorter(graph).prepare()  # Raises CycleError, which lists the cycle.


def test_no_packages_import_each_other():
    """A folder is a part of the one that holds it, so only those that lie apart count."""
    graph = collections.defaultdict(set)
    for path in MODULES:
        for imported in files_imported_by(path):
            ours, theirs = path.parent, imported.parent
            if not (ours.is_relative_to(theirs) or theirs.is_relative_to(ours)):
                graph[ours].add(theirs)
    graphlib.TopologicalSorter(graph).prepare()


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=PACKAGE.parent)
    loaded = {line.rpartition("|")[2].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert "tinysearch" in loaded
    return loaded


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "import tinysearch"],
        ["-m", "tinysearch", "--help"],
        ["-m", "tinysearch", "--version"],
        ["-m", "tinysearch", "index", "--help"],
    ],
    ids=" ".join,
)
def test_starting_loads_nothing_heavy(arguments):
    assert loaded_by(*arguments) & HEAVY == set()


def test_a_search_with_cached_kernels_loads_no_compiler_and_no_progress_bar(tmp_path):
    with tinysearch.IndexWriter(tmp_path / "index") as writer:
        writer.add({"id": "a", "text": "red kettle"})
    search = ["-m", "tinysearch", "search", tmp_path / "index", "kettle"]
    loaded_by(*search)  # Fills the cache.
    assert loaded_by(*search) & HEAVY <= {"numpy", "llvmlite"}
