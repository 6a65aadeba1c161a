"""A merge writes the very bytes that a flush does."""

import itertools
import random

import pytest

from tinysearch import IndexWriter, Searcher, Text, check, compact

SCHEMA = {"text": Text(), "title": Text(), "labels": Text(positions=False)}
WORDS = [f"w{n}" for n in range(500)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def random_document(generator, number, names):
    def text(longest):
        return " ".join(generator.choices(WORDS, cum_weights=ZIPF, k=generator.randint(0, longest)))

    values = {"text": text(20 if number else 600), "title": text(3), "labels": [text(2), text(2)]}
    if number < 200:  # So that the first segment numbers its fields differently.
        del values["labels"]
    return {"id": str(number)} | {name: value for name, value in values.items() if name in names}


def text_sections(path):
    [segment] = Searcher(path).reader.segments
    container = segment.mapped.container
    names = [
        name for name in container.sections if name.startswith(("postings", "positions", "term", "norms"))
    ]
    assert {"postings", "positions", "terms", "norms:text"} <= set(names)
    return {name: bytes(container.read(name)) for name in names}


@pytest.mark.parametrize("names", [["text"], list(SCHEMA)])
@pytest.mark.parametrize("deleted_share", [0, 0.1, 0.9])
def test_a_merge_equals_a_flush(tmp_path, names, deleted_share):
    generator = random.Random(0)
    documents = [random_document(generator, number, names) for number in range(3000)]
    deleted = {document["id"] for document in generator.sample(documents[1:], int(3000 * deleted_share))}
    with IndexWriter(tmp_path / "merged", SCHEMA, merge_policy=None) as writer:
        for start, end in itertools.pairwise([0, 128, 129, 2500, 3000]):
            writer.add_many(documents[start:end])
            writer.commit()
        for id in deleted:
            writer.delete(id)
    compact(tmp_path / "merged")
    with IndexWriter(tmp_path / "flushed", SCHEMA, threads=1) as writer:
        writer.add_many(document for document in documents if document["id"] not in deleted)
    merged, flushed = text_sections(tmp_path / "merged"), text_sections(tmp_path / "flushed")
    # A merge chooses each list's layout before it knows which of the postings are deleted.
    laid_out = {"postings", "terms", "term_offsets"} if deleted else set()
    assert merged.keys() == flushed.keys()
    assert {name for name in merged if merged[name] != flushed[name]} <= laid_out
    check(tmp_path / "merged")
