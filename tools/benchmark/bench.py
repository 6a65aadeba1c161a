"""What every suite needs: the chosen engines and rows, the corpora and queries, and the kept indexes."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tools.benchmark.datasets import DATASETS, Corpus
from tools.benchmark.engines import OURS, Write
from tools.benchmark.process import EngineError, Process
from tools.benchmark.queries import Queries


@dataclass
class Bench:
    corpora: dict[str, Corpus]  # "large", "small" and, if they are given, "chinese" and "code".
    queries: Queries
    pattern: re.Pattern[str]
    passes: int
    work: Path
    folder: Path | None = None  # A tree of files, such as Debian's linux-source.
    commands: dict[str, list[str]] = field(default_factory=dict)  # Of the engines chosen and installed.
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def corpus(self) -> Corpus:
        return self.corpora["large"]

    @property
    def small(self) -> Corpus:
        return self.corpora["small"]

    @cached_property
    def format_stamp(self) -> str:
        with self.scratch() as path, self.start(OURS) as process:
            return str(process.ask("stamp", index=str(path))["stamp"])

    def suffix(self, engine: str) -> str:
        """How the names of an engine's kept indexes end. Ours tell the format, so a new one is built anew."""
        return f"{engine}-{self.format_stamp}" if engine == OURS else engine

    def wants(self, row: str) -> bool:
        return self.pattern.search(row) is not None

    def engines(self, peers: Iterable[str] = ()) -> list[str]:
        return [engine for engine in (OURS, *peers) if engine in self.commands]

    def start(self, engine: str, cores: int | None = None) -> Process:
        return Process(self.commands[engine], self.work / f"{engine}.log", cores)

    @contextmanager
    def attempt(self, row: str, engine: str) -> Iterator[None]:
        """Note an engine's failure and carry on, so that one row cannot cost the whole run."""
        try:
            yield
        except EngineError as error:
            self.failures.append(f"{row}: {engine} {error}")

    @contextmanager
    def scratch(self, copy_of: Path | None = None) -> Iterator[Path]:
        """A path for an index that is thrown away, on the same disk as the kept ones."""
        with TemporaryDirectory(dir=self.work) as folder:
            path = Path(folder, "index")
            if copy_of:
                shutil.copytree(copy_of, path)
            yield path

    def job(self, index: Path, dataset: str, corpus: Corpus | None = None, **options: Any) -> Write:
        return Write(
            str(index), DATASETS[dataset].layout, str((corpus or self.corpus).file(dataset)), **options
        )

    def index(self, engine: str, dataset: str, corpus: Corpus | None = None) -> Path:
        """The dataset in one segment."""

        def build(process: Process, path: Path) -> None:
            process.ask("write", job=self.job(path, dataset, corpus, one_segment=True))

        return self.kept((corpus or self.corpus).folder, dataset, engine, build)

    def fragmented(self, engine: str, dataset: str = "plain") -> Path:
        """The dataset in ten segments, with every tenth document deleted."""

        def build(process: Process, path: Path) -> None:
            size = self.corpus.size
            process.ask("write", job=self.job(path, dataset, commit_every=-(-size // 10), merge=False))
            process.ask("delete", index=str(path), ids=[str(n) for n in range(0, size, 10)])

        return self.kept(self.corpus.folder, f"{dataset}-fragmented", engine, build)

    def compacted(self, engine: str, dataset: str) -> Path:
        def build(process: Process, path: Path) -> None:
            shutil.copytree(self.fragmented(engine, dataset), path)
            process.ask("compact", index=str(path))

        return self.kept(self.corpus.folder, f"{dataset}-compacted", engine, build)

    def kept(self, folder: Path, name: str, engine: str, build: Callable[[Process, Path], None]) -> Path:
        path = folder / f"{name}.{self.suffix(engine)}"
        if not path.exists():
            print(f"building {path}", file=sys.stderr)
            with self.scratch() as partial, self.start(engine) as process:
                build(process, partial)
                partial.rename(path)
        return path


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
