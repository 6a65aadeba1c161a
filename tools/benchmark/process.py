"""Start an engine in a process of its own, send it requests, and watch what it uses (Linux only)."""

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Self

import orjson

PROJECT = Path(__file__).parents[2]
LIBRARIES = {"tinysearch": "tinysearch", "pisa": "pyterrier_pisa", "tantivy": "tantivy", "bm25s": "bm25s"}
JAVA_OPTIONS = [
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-XX:+UseParallelGC",
    "-Xmn128m",  # A young generation that keeps growing makes searches pay for touching new memory.
]


class EngineError(Exception):
    """An engine is not installed, or failed."""


def command(engine: str, jar: Path | None, work: Path) -> list[str]:
    """The command line that starts the engine's worker."""
    if engine != "lucene":
        if importlib.util.find_spec(LIBRARIES[engine]) is None:
            raise EngineError(f"not installed (no module {LIBRARIES[engine]})")
        return [sys.executable, "-m", "tools.benchmark.worker", engine]
    java_bin = Path(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None
    javac = shutil.which("javac", path=java_bin)
    if jar is None or javac is None:
        raise EngineError("not installed (it needs --lucene-jar, and a JDK in JAVA_HOME or on PATH)")
    source, classes = Path(__file__).parent / "engines" / "Lucene.java", work / "classes"
    compiled = classes / "Lucene.class"
    if not compiled.exists() or compiled.stat().st_mtime < source.stat().st_mtime:
        subprocess.run([javac, "-proc:none", "-cp", jar, "-d", classes, source], check=True)
    java = str(Path(javac).with_name("java"))
    return [java, *JAVA_OPTIONS, "-cp", f"{classes}:{jar}", "Lucene"]


class Process:
    def __init__(self, arguments: list[str], log: Path, cores: int | None = None) -> None:
        self.log = log
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:cores])  # The child inherits this, before it sizes any pool.
        try:
            with log.open("ab") as errors:
                self.child = subprocess.Popen(
                    arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, cwd=PROJECT
                )
        finally:
            os.sched_setaffinity(0, allowed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.child:  # Closes the pipes and waits.
            self.child.kill()

    def ask(self, action: str, **request: Any) -> dict[str, Any]:
        assert self.child.stdin and self.child.stdout
        with contextlib.suppress(BrokenPipeError):  # It has died, and so gives no reply.
            self.child.stdin.write(orjson.dumps({"action": action, **request}) + b"\n")
            self.child.stdin.flush()
        if not (line := self.child.stdout.readline()):
            raise EngineError(f"failed to {action} (exit status {self.child.wait()}): see {self.log}")
        reply: dict[str, Any] = orjson.loads(line)
        return reply

    def counter(self, file: str, name: str) -> int:
        """A number from the process's `status` or `io` file, or 0 once it has died."""
        lines = Path(f"/proc/{self.child.pid}/{file}").read_text().splitlines()
        return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)

    def anonymous_mb(self) -> float:
        return self.counter("status", "RssAnon") / 1024

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.child.pid}/fd"))


@contextmanager
def sampling(gauge: Callable[[], float], interval: float = 0.02) -> Iterator[list[float]]:
    """Read a gauge again and again while the block runs, into the list that this gives."""
    readings, finished = [gauge()], Event()

    def watch() -> None:
        while not finished.wait(interval):
            readings.append(gauge())

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield readings
        finally:
            finished.set()
        watcher.result()
