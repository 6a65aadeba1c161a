"""A hit's snippet marks the matched words in the document's own text."""

import pytest
from small_indexes import searcher_of

from tinysearch import Fuzzy, IndexWriter, Phrase, Prefix, Searcher


@pytest.mark.parametrize("query", ["lantern", Fuzzy("lantrn"), Prefix("lant"), Phrase("lantern")])
def test_highlights_slice_the_original_string(tmp_path, query):
    text = "Größe İ 🙂 lantern"
    [hit] = searcher_of(tmp_path / "index", [text]).search(query)
    assert [text[start:end] for start, end in hit.snippet().highlights] == ["lantern"]


def test_markup_in_a_document_stays_text(tmp_path):
    hits = searcher_of(tmp_path / "index", [{"id": "<i>", "text": "<b>kettle</b> & [red]co"}]).search(
        "kettle"
    )
    assert hits[0].snippet().html() == "&lt;b&gt;<mark>kettle</mark>&lt;/b&gt; &amp; [red]co"
    assert "<b>" not in hits._repr_html_() and "<i>" not in hits._repr_html_()


@pytest.mark.parametrize(
    "query", ["kettle", "_kettle_", Phrase("red kettle"), Prefix("kett"), Prefix("_kett")]
)
def test_words_in_markdown_emphasis_are_found_and_highlighted(tmp_path, query):
    text = "Some filler. " * 40 + "The _red kettles_ leak."
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": text})
    [hit] = Searcher(tmp_path).search(query)
    start, end = hit.snippet().highlights[-1]
    assert text[start:end] == "kettles"
