"""Indexes of a few documents, written in a line."""

import itertools

from tinysearch import IndexWriter, Searcher


def searcher_of(path, *commits, schema=None, **options):
    """A segment for each list. A string stands for a document with that text. Ids count up from "0"."""
    ids = itertools.count()
    with IndexWriter(path, schema, merge_policy=None, **options) as writer:
        for documents in commits:
            for document in documents:
                writer.add(
                    {"id": str(next(ids)), **({"text": document} if isinstance(document, str) else document)}
                )
            writer.commit()
    return Searcher(path)


def ranking(hits):
    return list(zip(hits.ids, hits.scores.tolist(), strict=True))
