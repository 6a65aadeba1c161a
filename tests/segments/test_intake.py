"""Documents on their way into a batch, and from there to the inverter."""

import pytest

from tinysearch import IndexWriter, Phrase, Searcher, Text
from tinysearch.codec.records import unpack
from tinysearch.segments.write.intake import Batch, Intake


@pytest.mark.parametrize("still_viewed", [False, True])
def test_a_batch_holds_only_its_own_text_whether_or_not_the_spent_one_is_still_viewed(still_viewed):
    intake, spent = Intake({}, "plain"), Batch()
    intake.add({"id": "a", "text": "a long kettle"}, spent)
    view = spent.texts.getbuffer() if still_viewed else None
    batch = Batch(spent)
    intake.add({"id": "b", "text": "tea"}, batch)
    assert unpack(batch.texts.getvalue()[: batch.texts.tell()]) == {"text": "tea"}
    assert view is None or unpack(view) == {"text": [b"a long kettle"]}


@pytest.mark.parametrize("stored", [True, False])
def test_every_word_is_found_whatever_header_its_string_list_or_document_packs_with(stored, tmp_path):
    names = [f"f{'x' * 20 * number}" for number in range(17)]
    documents = [dict.fromkeys(names[:count], "wide") for count in (1, 15, 16, 17)]
    for size in (5, 31, 32, 255, 256, 65_535, 65_536):
        text = f"a{' ' * (size - 4)}end"
        documents += [{"f": text}, {"year": size, "f": [text], "none": [], names[1]: "mixed"}]
    documents += [{"f": [*["-"] * (count - 1), "last"]} for count in (15, 16, 65_535, 65_536)]
    with IndexWriter(tmp_path, dict.fromkeys(names, Text("plain", stored=stored))) as writer:
        writer.add_many({"id": id, **document} for id, document in enumerate(documents))
    searcher = Searcher(tmp_path)
    assert [searcher.count("wide", fields=name) for name in names] == [4, *[3] * 14, 2, 1]
    assert searcher.count(Phrase("a end"), fields="f") == 14
    assert searcher.count("mixed", fields=names[1]) == 7
    assert searcher.count("last") == 4


def test_spellings_that_differ_in_any_one_byte_or_in_length_stay_apart(tmp_path):
    words = ["a" * size for size in range(1, 41)]
    words += [f"{word[:place]}b{word[place + 1 :]}" for word in words for place in range(len(word))]
    with IndexWriter(tmp_path, analyzer="plain") as writer:
        writer.add_many({"id": id, "text": word} for id, word in enumerate(words * 2))
    found = [hits.ids for hits in Searcher(tmp_path).search_many(words)]
    assert found == [[str(id), str(id + len(words))] for id in range(len(words))]
