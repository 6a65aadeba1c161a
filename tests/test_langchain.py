"""The retriever, against the real langchain-core."""

import asyncio
import datetime as dt

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from tinysearch import RM3, DocumentError, IndexWriter, Keyword, QueryError, Range, Searcher
from tinysearch.langchain import TinySearchRetriever

DOCUMENTS = [
    Document("red kettle", id="a", metadata={"source": "Shop A.pdf", "page": 1, "tags": ["tea", "red"]}),
    Document("a blue kettle", id="b", metadata={"source": "b.pdf", "page": 2.5, "id": 7, "text": "mine"}),
    Document("red teapot", id="c", metadata={"box": {"x": 1}, "day": dt.date(2020, 1, 2), "note": None}),
    Document("spoon", id="d"),
]


@pytest.fixture
def retriever(tmp_path):
    return TinySearchRetriever.from_documents(iter(DOCUMENTS), tmp_path)


def ids(documents):
    return [document.id for document in documents]


def test_documents_come_back_as_they_were_after_reopening(retriever):
    reopened = TinySearchRetriever(path=str(retriever.path), k=1)
    assert [reopened.invoke(document.page_content) for document in DOCUMENTS] == [[d] for d in DOCUMENTS]


def test_metadata_is_not_searched_and_hits_are_never_padded(retriever):
    assert retriever.invoke("shop mine tea") == retriever.invoke("") == []


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"source": "b.pdf"}, ["b"]),
        ({"source": ["b.pdf", "Shop A.pdf"], "page": Range(lt=2)}, ["a"]),
        ({"tags": "tea"}, ["a"]),
        ({"id": 7}, ["b"]),
        ({"day": Range(ge="2020-01-01")}, ["c"]),
        ({"source": "shop"}, []),
    ],
)
def test_a_filter_applies_before_k(retriever, filter, expected):
    assert ids(retriever.invoke("red kettle", k=1, filter=filter)) == expected


def test_a_filter_of_one_call_cannot_lift_the_retrievers(retriever):
    own = TinySearchRetriever(path=retriever.path, filter={"source": "b.pdf"})
    assert ids(own.invoke("kettle", filter={})) == ids(own.invoke("kettle", filter=None)) == ["b"]
    assert own.invoke("kettle", filter={"source": "Shop A.pdf"}) == []


def test_it_works_in_chains_batches_and_coroutines(retriever):
    chain = retriever | RunnableLambda(ids)
    assert chain.batch(["spoon", "kettle"]) == [["d"], ["a", "b"]]
    assert ids(asyncio.run(retriever.ainvoke("kettle", filter={"page": 2.5}))) == ["b"]


def test_changes_are_seen_by_other_retrievers(retriever):
    other = TinySearchRetriever(path=retriever.path)
    assert retriever.add_documents([Document("kettle", metadata={"page": 3})], ids=["d"]) == ["d"]
    retriever.delete(["a"])
    assert ids(other.invoke("kettle spoon")) == ["d", "b"]


def test_loading_the_same_texts_again_adds_nothing(tmp_path):
    for _ in range(2):
        TinySearchRetriever.from_texts(["tea", "tea"], tmp_path, metadatas=[{"page": 1}, {"page": 2}])
    assert len(Searcher(tmp_path)) == 2


def test_the_analyzer_holds_for_documents_added_later(tmp_path):
    retriever = TinySearchRetriever.from_texts([], tmp_path, analyzer="german")
    assert retriever.invoke("Haus") == []
    retriever.add_documents([Document("Häuser", id="h")])
    assert ids(retriever.invoke("Haus")) == ["h"]


def test_keys_may_hold_mixed_values(tmp_path):
    pages = [{"page": "iv"}, {"page": 5}, {"page": ""}]
    retriever = TinySearchRetriever.from_texts(["tea"] * 3, tmp_path, metadatas=pages)
    assert [document.metadata for document in retriever.invoke("tea", filter={"page": 5})] == [{"page": 5}]


@pytest.mark.parametrize("metadata", [{"page": "iv"}, {"thing": object()}])
def test_a_refused_document_adds_none_of_its_batch(retriever, metadata):
    with pytest.raises(DocumentError, match=next(iter(metadata))):
        retriever.add_documents([Document("fork"), Document("fork", metadata=metadata)])
    assert retriever.invoke("fork") == []


def test_it_reads_any_index(tmp_path):
    with IndexWriter(tmp_path, {"tag": Keyword()}) as writer:
        writer.add_many([{"id": 1, "title": "Kettles", "body": "They boil.", "tag": "tea"}])
    options = {"feedback": RM3()}
    retriever = TinySearchRetriever(path=tmp_path, content_field="body", score_key="s", search_kwargs=options)
    metadata = {
        "title": "Kettles",
        "tag": "tea",
        "s": Searcher(tmp_path).search("kettle", **options)[0].score,
    }
    assert retriever.invoke("kettle", filter={"tag": "tea"}) == [
        Document("They boil.", id="1", metadata=metadata)
    ]
    with pytest.raises(QueryError, match="'body'"):
        TinySearchRetriever(path=tmp_path).invoke("kettle")


def test_a_key_that_once_suited_no_column_never_filters_only_the_later_documents(tmp_path):
    pages = [{"page": 5}, {"page": {"from": 1}, 7: "a number as a key"}]
    retriever = TinySearchRetriever.from_texts(["tea"] * 2, tmp_path, metadatas=pages)
    retriever.add_documents([Document("more tea", metadata={"page": 5})])
    with pytest.raises(QueryError, match="only stored"):
        retriever.invoke("tea", filter={"page": 5})
