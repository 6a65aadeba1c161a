"""PISA, through the native calls under pyterrier-pisa (no data frames), with its best algorithm for the row.

Scores are computed at query time, as in the other engines, not quantized into the index.
"""

import timeit
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pyterrier_pisa import PisaIndex, _pisathon  # type: ignore[import-untyped]

from tools.benchmark.datasets import read_documents
from tools.benchmark.engines import Run, Search, Write

ALGORITHMS = {
    "or": ("maxscore", "block_max_wand", "block_max_maxscore"),
    "and": ("ranked_and", "block_max_ranked_and"),
}
STEMMERS = {"whitespace": "none", "english": "porter2"}
STOP_WORDS = {"whitespace": "none", "english": "terrier"}


def write(job: Write) -> None:
    documents = ({"docno": doc["id"], "text": doc["text"]} for doc in read_documents(job.documents))
    stemmer = STEMMERS[job.layout.analysis]
    PisaIndex(job.index, text_field="text", stemmer=stemmer, threads=job.threads).index(documents)
    load(job.index, job.layout.analysis)  # The first load compresses the postings and computes their bounds.
    for intermediate in ("fwd", "inv.docs", "inv.freqs"):
        Path(job.index, intermediate).unlink()


@cache
def load(index: str, analysis: str) -> tuple[Any, frozenset[str]]:
    retriever = PisaIndex(index, stops=STOP_WORDS[analysis]).bm25(k1=1.2, b=0.75)
    return retriever._ctxt, frozenset(Path(index, "fwd.terms").read_text().split())


def searcher(job: Search) -> Run:
    context, vocabulary = load(job.index, job.layout.analysis)

    def retrieve(algorithm: str, texts: Sequence[str]) -> list[Any]:
        queries = list(enumerate(texts))
        if job.kind == "and":  # PISA ignores an unknown word, where a conjunction must match nothing.
            queries = [(n, text) for n, text in queries if vocabulary.issuperset(text.split())]
        room = len(texts) * job.k
        owners, ids = np.empty(room, np.int32), np.empty(room, object)
        found = _pisathon.retrieve(
            context,
            algorithm,
            queries,
            k=job.k,
            threads=job.threads,
            query_weighted=1,  # A repeated word counts each time.
            result_qidxs=owners,
            result_docnos=ids,
            result_ranks=np.empty(room, np.int32),
            result_scores=np.empty(room, np.float32),
        )
        if len(texts) == 1:
            return [ids[:found]]
        edges = owners[:found].searchsorted(np.arange(len(texts) + 1)).tolist()
        return [ids[edges[n] : edges[n + 1]] for n in range(len(texts))]

    best = min(
        ALGORITHMS[job.kind],
        key=lambda algorithm: min(timeit.repeat(lambda: retrieve(algorithm, job.sample), number=1, repeat=2)),
    )
    return (lambda texts: retrieve(best, texts)) if job.batch else lambda text: retrieve(best, [text])[0]
