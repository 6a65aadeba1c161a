"""The search rows, by suite."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from tools.benchmark import shapes
from tools.benchmark.engines import FULL_TEXT_PEERS, PEERS


@dataclass(frozen=True)
class Case:
    name: str
    target: float | None
    kind: str = "or"
    argument: Any = None
    queries: str = "keywords"
    limit: int | None = None  # Fewer queries, where each is slow.
    corpus: Literal["large", "small", "chinese"] = "large"
    dataset: str = "plain"
    state: Literal["whole", "fragmented", "compacted"] = "whole"
    k: int = 10
    peers: tuple[str, ...] = FULL_TEXT_PEERS
    # "best" means single calls, except for the peers that are quicker in a batch.
    calls: Literal["single", "batch", "best"] = "best"
    threads: int = 1
    tail: bool = True  # Add a row for the 99th-percentile query.
    worst: int = 0  # Add rows for this many shapes of query, those with the lowest ratios.
    # To compare tinysearch with itself: the baseline's name, and what differs in it.
    baseline: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    # Peers that rank by another formula here, so that their numbers of matches are compared, not their hits.
    unlike: tuple[str, ...] = ()
    # Engines differ in their idf, in how they round lengths, and in the order of ties.
    least_agreement: float = 0.6


TAIL_TARGET = 1.5
OWN_ANALYZERS = 0.3  # The least agreement where each engine makes its own terms.
LUCENE = ("lucene",)
WITH_PISA = (*FULL_TEXT_PEERS, "pisa")
BANDS = {"0.1%": "rare band", "10%": "some band", "90%": "most band"}
ODD_SHAPES = {
    "distinct": "millions of distinct terms",
    "huge": "a few huge documents",
    "identical": "millions of identical documents",
    "wide": "200 fields",
    "cyrillic": "Cyrillic text",
}

# Kinds of row that have much in common.
mean_only = partial(Case, tail=False)
parsed = partial(Case, target=2, kind="parsed")
filtered = partial(Case, target=2, kind="values", dataset="catalogue")
expanded = partial(Case, target=2, limit=100, unlike=FULL_TEXT_PEERS)
small = partial(Case, target=1.5, queries="small", corpus="small", peers=PEERS)
english = partial(Case, queries="raw questions", dataset="english")
aided = partial(english, peers=(), tail=False, baseline="a plain question", changes={"kind": "or"})

COMPOUND = [
    parsed("parsed keywords"),
    parsed("keywords, a b -c", queries="excluding keywords"),
    parsed("keywords, a~1 b~1 c~1", argument=1, queries="fuzzy keywords", limit=100, unlike=FULL_TEXT_PEERS),
    # Each engine has its own way to count the matches of a phrase with a slop.
    *(parsed(s, queries=s, limit=200, unlike=FULL_TEXT_PEERS if "~" in s else ()) for s in shapes.COMPOUND),
    filtered("filter on a tenant", argument="tenant", queries="tenants"),
    filtered("filter on 200 of 5,000 tags", argument="label", queries="labels", limit=200),
    filtered("filter on 10,000 ids", argument="id", queries="ids", limit=50),
    filtered("filter on a fresh range", kind="range", queries="ranges"),
]
TREES = parsed("random trees", queries="trees", worst=5)

SUITES = {
    "ranking": [
        *(
            Case(f"{queries}, k={k}", 4, queries=queries, k=k, peers=PEERS)
            for queries in ("keywords", "questions")
            for k in (10, 100, 1000)
        ),
        Case("long queries", 2, queries="long", limit=40, peers=PEERS),
        mean_only("a very common word", 2, queries="common", peers=PEERS),
        small("small corpus, single calls", calls="single"),
        small("small corpus, batch", calls="batch", tail=False),
        mean_only(
            "search_many, two threads",
            1.8,
            queries="questions",
            peers=(),
            calls="batch",
            threads=2,
            baseline="one thread",
            changes={"threads": 1},
        ),
    ],
    "languages": [
        english("English questions, default analyzers", 3, peers=PEERS, least_agreement=OWN_ANALYZERS),
        Case(
            "Chinese text, default analyzers",
            2,
            queries="chinese",
            corpus="chinese",
            dataset="chinese",
            peers=LUCENE,
            least_agreement=OWN_ANALYZERS,
        ),
        aided("proximity re-scoring", 1 / 3, "proximity", least_agreement=OWN_ANALYZERS),
        aided("feedback", 1 / 10, "feedback", least_agreement=OWN_ANALYZERS),
    ],
    "compound": COMPOUND,
    "trees": [TREES],
    "features": [
        Case("AND, single calls", 2, "and", peers=WITH_PISA, calls="single"),
        mean_only("AND, batch", 2, "and", peers=WITH_PISA, calls="batch"),
        Case("phrase, single calls", 2, "phrase", calls="single"),
        mean_only("phrase, batch", 2, "phrase", calls="batch"),
        Case("at least 3 of 5 words", 2, "at least", 3, queries=shapes.FIVE_WORDS, limit=200),
        mean_only("count of OR", 1, "count or"),
        mean_only("count of AND", 1, "count and"),
        mean_only("two-field BM25F", 3, dataset="titled", unlike=("tantivy",)),
        *(Case(mode, 2, mode, dataset="titled") for mode in ("most_fields", "best_fields")),
        *(
            filtered(f"filter passing {share}", target=3, argument="band", queries=queries, tail=False)
            for share, queries in BANDS.items()
        ),
        filtered("range filter passing 10%", target=3, kind="range", queries="one range", tail=False),
        expanded("ranked prefix", kind="prefix", queries="prefixes"),
        expanded("wildcard, ab?d*z", kind="wildcard", queries="patterns"),
        expanded("wildcard, *vwxyz", kind="wildcard", queries="endings", limit=30),
        expanded("fuzzy, 1 edit", kind="fuzzy", argument=1, queries="typos"),
        expanded("fuzzy, 2 edits", kind="fuzzy", argument=2, queries="typos", limit=50),
        mean_only("sort by an integer", 1.5, "sort", dataset="catalogue"),
        mean_only("top 10 with facets", 1.5, "facets", dataset="catalogue"),
        mean_only("top 10 with documents", 1.5, "documents", dataset="catalogue"),
        # The Anserini jar does not hold Lucene's highlighters.
        mean_only(
            "top 10 with documents and snippets", 1.5, "snippets", dataset="catalogue", peers=("tantivy",)
        ),
    ],
    # tantivy's binding can neither turn merging off nor force it.
    "segments": [
        *(
            mean_only(
                f"{queries}, 10 segments with 10% deleted",
                1 / 1.3,
                queries=queries,
                state="fragmented",
                peers=LUCENE,
                baseline="compacted",
                changes={"state": "compacted"},
            )
            for queries in ("keywords", "questions")
        ),
        *(
            replace(
                case,
                name=f"{case.name}, 10 segments with 10% deleted",
                state="fragmented",
                peers=LUCENE,
                tail=False,
            )
            for case in COMPOUND
        ),
    ],
    "odd": [
        mean_only(f"search {ODD_SHAPES['distinct']}", 1, dataset="distinct"),
        mean_only(f"search {ODD_SHAPES['huge']}", 1, dataset="huge"),
        mean_only(f"search {ODD_SHAPES['identical']}", 1, queries="identical", limit=10, dataset="identical"),
        mean_only(f"search {ODD_SHAPES['wide']}", 1, limit=50, dataset="wide", unlike=FULL_TEXT_PEERS),
        mean_only(f"search {ODD_SHAPES['cyrillic']}", 1, queries="cyrillic", dataset="cyrillic"),
        mean_only("questions, k=100,000", 1, queries="questions", limit=10, k=100_000, peers=PEERS),
    ],
}
