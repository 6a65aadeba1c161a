"""bm25s, with its numba backend and the whole index in memory. Its row numbers serve as ids."""

from functools import cache
from typing import Any

import bm25s  # type: ignore[import-untyped]
import Stemmer

from tools.benchmark.datasets import Layout, read_documents
from tools.benchmark.engines import Answer, Run, Search, Write

STEMMER = Stemmer.Stemmer("english")


def tokenize(texts: list[str], layout: Layout) -> Any:
    if layout.analysis == "english":
        return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, return_ids=False, show_progress=False)
    return [text.split() for text in texts]


def write(job: Write) -> None:
    model = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend="numba")
    texts = [document["text"] for document in read_documents(job.documents)]
    model.index(tokenize(texts, job.layout), show_progress=False)
    model.save(job.index, show_progress=False)


@cache
def load(index: str) -> Any:
    return bm25s.BM25.load(index, show_progress=False)


def searcher(job: Search) -> Run:
    model = load(job.index)
    k = min(job.k, model.scores["num_docs"])

    def retrieve(texts: list[str]) -> list[Answer]:
        words = tokenize(texts, job.layout)
        if not any(words):  # Only stop words, which it refuses.
            return [[] for _ in texts]
        ids, scores = model.retrieve(words, k=k, n_threads=job.threads, show_progress=False)
        # bm25s pads a short ranking with documents that score zero.
        return [row[:matches] for row, matches in zip(ids, (scores > 0).sum(axis=1).tolist(), strict=True)]

    return retrieve if job.batch else lambda text: retrieve([text])[0]
