"""The retriever, against the real langchain-core."""

import asyncio
import datetime as dt
import enum

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from tinysearch import RM3, DocumentError, IndexWriter, Keyword, QueryError, Range, SchemaError, Searcher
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


TENANTS = {
    "texts": ["tea for a", "tea for b"],
    "metadatas": [{"tenant": "a"}, {"tenant": "b"}],
    "ids": ["a", "b"],
}
Name = enum.Enum("Name", {"A": "a", "TENANT": "tenant"}, type=str)


@pytest.fixture
def tenants(tmp_path):
    return TinySearchRetriever.from_texts(path=tmp_path / "tenants", **TENANTS)


@pytest.mark.parametrize(
    "slip",
    [
        lambda r, wrong: TinySearchRetriever(path=r.path, **wrong),
        lambda r, wrong: TinySearchRetriever(path=r.path, search_kwargs=wrong),
        lambda r, wrong: TinySearchRetriever.from_texts(path=r.path.with_name("new"), **TENANTS, **wrong),
        lambda r, wrong: r.model_copy(update=wrong),
        lambda r, wrong: r.invoke("tea", **wrong),
        lambda r, wrong: asyncio.run(r.ainvoke("tea", **wrong)),
    ],
)
def test_a_misspelt_filter_is_refused_wherever_it_is_given(tenants, slip):
    with pytest.raises(ValueError, match="filters"):
        slip(tenants, {"filters": {"tenant": "a"}})
    assert not tenants.path.with_name("new").exists()


@pytest.mark.parametrize(
    "filter", ["tenant:a", "", [], {"$and": [{"tenant": "a"}]}, {"tenant": None}], ids=repr
)
def test_a_filter_that_cannot_be_read_lets_nothing_through(tenants, filter):
    with pytest.raises(QueryError):
        tenants.invoke("tea", filter=filter)


@pytest.mark.parametrize("key", ["owner", "text", 7])
def test_a_key_that_no_document_has_yet_matches_none(tenants, key):
    assert tenants.invoke("tea", filter={key: "c"}) == []
    tenants.add_documents([Document("tea", id="c", metadata={key: "c"})])
    assert ids(tenants.invoke("tea", filter={key: "c"})) == ["c"]


def test_given_ids_are_used_by_the_rule_for_all_ids(tenants):
    assert ids(tenants.invoke("tea", filter={Name.TENANT: Name.A})) == ["a"]
    assert tenants.add_documents([Document("tea"), Document("tea")], ids=[Name.A, 0]) == ["a", "0"]
    tenants.delete([Name.A, "b"])
    assert ids(tenants.invoke("tea")) == ["0"]


def test_a_retriever_that_is_given_another_path_leaves_the_first_index(tenants, tmp_path):
    other = TinySearchRetriever.from_texts(["tea"], tmp_path / "other", ids=["other"]).path
    assert ids(tenants.model_copy(update={"path": other}).invoke("tea")) == ["other"]
    assert ids(tenants.invoke("tea")) == ["a", "b"]
    tenants.path = other
    assert ids(tenants.invoke("tea")) == ["other"]


def test_a_relative_path_names_the_same_index_after_a_change_of_folder(tenants, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    retriever = TinySearchRetriever(path="tenants")
    monkeypatch.chdir(tenants.path)
    retriever.delete("a")
    assert ids(retriever.invoke("tea")) == ["b"]


def test_a_filter_covers_documents_that_were_written_either_way(tenants):
    with IndexWriter(tenants.path, {"tenant": Keyword()}) as writer:
        writer.add({"id": "plain", "text": "tea", "tenant": "a"})
    assert sorted(ids(tenants.invoke("tea", filter={"tenant": "a"}))) == ["a", "plain"]


def test_arguments_that_cannot_take_effect_are_refused(tenants):
    with pytest.raises(SchemaError, match="analyzer"):
        TinySearchRetriever.from_texts(["Haus"], tenants.path, analyzer="german")
    with pytest.raises(DocumentError, match="texts must be a list"):
        TinySearchRetriever.from_texts("tea", tenants.path)
    with pytest.raises(QueryError, match="facets"):
        tenants.invoke("tea", facets=["metadata.tenant"])


def test_a_string_is_never_taken_for_another_tenants_number(tmp_path):
    retriever = TinySearchRetriever.from_texts(["tea"], tmp_path, metadatas=[{"tenant": 7}])
    with pytest.raises(DocumentError, match="007"):
        retriever.add_documents([Document("tea", metadata={"tenant": "007"})])
    with pytest.raises(QueryError, match="007"):
        retriever.invoke("tea", filter={"tenant": "007"})
    assert len(retriever.invoke("tea", filter={"tenant": "7"})) == 1


def test_a_retriever_needs_no_path():
    retriever = TinySearchRetriever.from_texts(["red tea", "jam"], metadatas=[{"tenant": "a"}, {}])
    assert [found.metadata for found in retriever.invoke("tea", filter={"tenant": "a"})] == [{"tenant": "a"}]
    empty, other = TinySearchRetriever(), TinySearchRetriever()
    empty.add_documents([Document("tea")])
    assert len(empty.invoke("tea")) == 1 and other.invoke("tea") == []
