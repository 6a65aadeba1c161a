"""The process in which one Python engine runs: a JSON request a line in, a JSON reply a line out."""

import importlib
import os
import sys
from collections.abc import Iterable
from time import perf_counter
from typing import Any

import orjson

from tools.benchmark.datasets import Layout
from tools.benchmark.engines import Answer, Run, Search, Write

COMPARED = 100  # The ranks of an answer that are sent back, to be compared with other engines'.


class Worker:
    def __init__(self, engine: str) -> None:
        self.driver = importlib.import_module(f"tools.benchmark.engines.{engine}")
        self.opened: dict[int, tuple[Run, bool]] = {}

    def write(self, job: dict[str, Any]) -> None:
        self.driver.write(Write(layout=Layout(**job.pop("layout")), **job))

    def hold(self, documents: str, form: str) -> None:
        self.driver.hold(documents, form)

    def delete(self, index: str, ids: list[str]) -> None:
        self.driver.delete(index, ids)

    def compact(self, index: str) -> None:
        self.driver.compact(index)

    def stamp(self, index: str) -> dict[str, str]:
        return {"stamp": self.driver.format_stamp(index)}

    def open(self, slot: int, job: dict[str, Any]) -> None:
        search = Search(layout=Layout(**job.pop("layout")), **job)
        self.opened[slot] = self.driver.searcher(search), search.batch

    def run(self, slot: int, queries: list[str]) -> dict[str, Any]:
        search, batch = self.opened[slot]
        if batch:
            start = perf_counter()
            answers = search(queries)
            return {"seconds": perf_counter() - start, "each": [], "answers": heads(answers)}
        each, answers = [], []
        for query in queries:
            start = perf_counter()
            answer = search(query)
            each.append(perf_counter() - start)
            answers.append(answer)
        return {"seconds": sum(each), "each": each, "answers": heads(answers)}


def heads(answers: Iterable[Answer]) -> list[list[str]]:
    return [list(map(str, answer[:COMPARED])) for answer in answers]


def serve(engine: str) -> None:
    # Libraries print, from native code too: keep the real stdout for replies and send theirs to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    worker = Worker(engine)
    for request in map(orjson.loads, sys.stdin.buffer):
        start = perf_counter()
        reply = getattr(worker, request.pop("action"))(**request) or {"seconds": perf_counter() - start}
        replies.write(orjson.dumps(reply) + b"\n")
        replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
