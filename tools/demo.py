"""Indexes the docstrings of Python's standard library with the command line, and searches them."""

import ast
import json
import shlex
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

LEFT_OUT = {
    "site-packages",
    "dist-packages",
    "test",
    "tests",
    "idlelib",
    "lib2to3",
    "turtledemo",
    "encodings",
}
DEFINITIONS = {ast.ClassDef: "class", ast.FunctionDef: "function", ast.AsyncFunctionDef: "function"}
SEARCHES = [
    ["how do I remove a directory tree?", "-k", "3"],
    ["--syntax", '"standard deviation" AND NOT population', "-k", "3"],
    ["thread pool", "--filter", "kind=class", "-k", "3"],
]


def definitions(node: ast.Module | ast.ClassDef, name: str) -> Iterator[tuple[str, str, str | None]]:
    """The name, kind and docstring of each public class and function in `node`."""
    for child in node.body:
        if type(child) in DEFINITIONS and not child.name.startswith("_"):
            yield f"{name}.{child.name}", DEFINITIONS[type(child)], ast.get_docstring(child)
            if isinstance(child, ast.ClassDef):
                yield from definitions(child, f"{name}.{child.name}")


def docstrings(library: Path) -> Iterator[dict[str, str]]:
    """Parses the sources, because importing every module would run them."""
    tops = sorted(path for path in library.iterdir() if path.name not in LEFT_OUT)
    for path in (path for top in tops for path in (sorted(top.rglob("*.py")) if top.is_dir() else [top])):
        parts = path.relative_to(library).with_suffix("").parts
        if path.suffix != ".py" or LEFT_OUT.intersection(parts):
            continue
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
        module = ".".join(parts).removesuffix(".__init__")
        for name, kind, text in [(module, "module", ast.get_docstring(tree)), *definitions(tree, module)]:
            if text:
                yield {"id": name, "kind": kind, "text": text}


def tinysearch(*arguments: str) -> None:
    print(f"\n$ tinysearch {shlex.join(arguments)}", flush=True)
    status = subprocess.run([sys.executable, "-m", "tinysearch", *arguments], check=False).returncode
    if status:
        sys.exit(status)


def main(folder: Path = Path("build/demo")) -> None:
    corpus, index = folder / "docstrings.jsonl", str(folder / "python.idx")
    print(f"Collecting the standard library's docstrings in {corpus}", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    documents = docstrings(Path(sysconfig.get_path("stdlib")))
    corpus.write_text("".join(json.dumps(document) + "\n" for document in documents))
    tinysearch("index", index, str(corpus), "--keyword", "kind")
    for search in SEARCHES:
        tinysearch("search", index, *search)
    command = Path(sys.executable).with_name("tinysearch")
    command = command.relative_to(Path.cwd()) if command.is_relative_to(Path.cwd()) else command
    print(f'\nTry your own: {command} search {index} "parse a date"')


if __name__ == "__main__":
    main()
