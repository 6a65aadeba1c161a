"""bm25s, with its numba backend and the whole index in memory. Its row numbers serve as ids."""

from functools import cache
from typing import Any

import bm25s  # type: ignore[import-untyped]

from tools.benchmark.datasets import read_documents
from tools.benchmark.engines import Answer, Run, Search, Write


def write(job: Write) -> None:
    model = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend="numba")
    model.index([document["text"].split() for document in read_documents(job.documents)], show_progress=False)
    model.save(job.index, show_progress=False)


@cache
def load(index: str) -> Any:
    return bm25s.BM25.load(index, show_progress=False)


def searcher(job: Search) -> Run:
    model = load(job.index)
    k = min(job.k, model.scores["num_docs"])

    def retrieve(texts: list[str]) -> list[Answer]:
        words = [text.split() for text in texts]
        ids, scores = model.retrieve(words, k=k, n_threads=job.threads, show_progress=False)
        # bm25s pads a short ranking with documents that score zero.
        return [row[:matches] for row, matches in zip(ids, (scores > 0).sum(axis=1).tolist(), strict=True)]

    return retrieve if job.batch else lambda text: retrieve([text])[0]
