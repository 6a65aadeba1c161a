"""`complete` and `correct` offer only words that visible documents have."""

import random
from collections import Counter

import pytest
from small_indexes import searcher_of

from tinysearch import IndexWriter, Keyword, QueryError, Searcher, Text

SCHEMA = {"text": Text(), "notes": Text("plain"), "tenant": Keyword()}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Two indexes with deletes, one fresh index of the same documents, and those documents."""
    folder, generator = tmp_path_factory.mktemp("suggestions"), random.Random(0)
    words = ["".join(generator.choices("bkmoλ", k=generator.randint(2, 5))) for _ in range(300)]

    def text():
        return " ".join(generator.choices(words, [1 / rank for rank in range(1, 301)], k=4))

    documents = [
        {"id": f"d{n}", "text": text(), "notes": text(), "tenant": generator.choice("xxxy")}
        for n in range(300)
    ]
    searcher_of(folder / "first", documents[:90], documents[90:200], schema=SCHEMA)
    searcher_of(folder / "second", documents[200:], schema=SCHEMA)
    with IndexWriter(folder / "first", merge_policy=None) as writer:
        for document in documents[:200:3]:
            writer.delete(document["id"])
    del documents[:200:3]
    joined = Searcher([folder / "first", folder / "second"])
    return joined, searcher_of(folder / "fresh", documents, schema=SCHEMA), documents, words


def test_completions_are_the_naive_ones(corpus):
    searcher, _, documents, words = corpus
    generator = random.Random(1)
    for _ in range(150):
        earlier, start = generator.sample(words[:40], generator.randrange(3)), generator.choice(words)
        start, k = start[: generator.randint(1, 3)], generator.choice([0, 1, 5, 10**30])
        fields, tenant = generator.choice([["text"], ["text", "notes"]]), generator.choice([None, "y"])
        held = [
            {word for name in fields for word in document[name].split()}
            for document in documents
            if tenant in (None, document["tenant"])
        ]
        alone = Counter(word for own in held for word in own if word.startswith(start))
        along = Counter(word for own in held if own.issuperset(earlier) for word in own)
        expected = sorted(alone, key=lambda word: (-along[word], 0 if along[word] else -alone[word], word))
        found = searcher.complete(
            " ".join([*earlier, start]), k, fields=fields, filter=tenant and {"tenant": tenant}
        )
        assert found == [" ".join([*earlier, word]) for word in expected[:k]]


def test_corrections_depend_only_on_the_visible_documents(corpus, tmp_path):
    searcher, fresh, documents, words = corpus
    visible = [document for document in documents if document["tenant"] == "y"]
    own, generator, corrected = searcher_of(tmp_path, visible, schema=SCHEMA), random.Random(2), 0
    held = {word for document in visible for word in f"{document['text']} {document['notes']}".split()}
    for _ in range(60):
        typed = [generator.choice(words) + generator.choice(["", "k", "z"]) for _ in range(2)]
        text = " ".join(typed)
        assert searcher.correct(text) == fresh.correct(text)
        meant = own.correct(text)
        assert searcher.correct(text, filter={"tenant": "y"}) == meant
        if meant:
            assert set(meant.split()) - set(typed) <= held
            corrected += 1
    assert corrected > 10


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    texts = ["red kettles", "a red kettle", "tomato ketchup", "ketchup", "Café config.yaml 2021"]
    texts += ["wine glass", "wind farm", "wind farm", "strong wind"]
    return searcher_of(tmp_path_factory.mktemp("shop") / "index", texts)


@pytest.mark.parametrize(
    ("text", "completions"),
    [
        ("ket", ["ketchup", "kettle", "kettles"]),
        ("The Red KET", ["The Red kettle", "The Red kettles", "The Red ketchup"]),
        ("cafe", ["café"]),
        ("config.ya", ["config.yaml"]),
        *[(text, []) for text in ("red ", "", "?", "zzz", "\0\ud800")],
    ],
    ids=ascii,
)
def test_completions_are_words_as_written(shop, text, completions):
    assert shop.complete(text) == completions


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Red ketle?", "Red kettle?"),
        ("tomtao kethcup", "tomato ketchup"),
        ("winx glass", "wine glass"),
        ("winx farm", "wind farm"),
        ("zzzzz ketchp", "zzzzz ketchup"),
        *[(text, None) for text in ("red kettle", "wine farm", "cafe", "2022", "zzzzz", "", "ketle " * 99)],
    ],
    ids=lambda value: str(value)[:20],
)
def test_corrections_go_by_the_neighbours_and_keep_the_rest(shop, text, meant):
    assert shop.correct(text) == meant


def test_with_no_documents_there_are_no_suggestions(tmp_path, shop):
    for searcher, options in ((searcher_of(tmp_path), {}), (shop, {"filter": {"id": []}})):
        assert searcher.complete("red ket", **options) == []
        assert searcher.correct("red ketle", **options) is None


def test_a_text_must_be_a_string(shop):
    for suggest in (shop.complete, shop.correct):
        with pytest.raises(QueryError, match="string"):
            suggest(None)
