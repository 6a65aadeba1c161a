"""The search rows, by suite."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tools.benchmark.datasets import NUMBERS
from tools.benchmark.engines import FULL_TEXT_PEERS, PEERS


@dataclass(frozen=True)
class Case:
    name: str
    target: float | None
    kind: str = "or"
    argument: Any = None
    queries: str = "keywords"
    limit: int | None = None  # Fewer queries, where each is slow.
    dataset: str = "plain"
    k: int = 10
    peers: tuple[str, ...] = FULL_TEXT_PEERS
    # "best" means single calls, except for the peers that are quicker in a batch.
    calls: Literal["single", "batch", "best"] = "best"
    threads: int = 1
    tail: bool = False  # Add a row for the 99th-percentile query.
    # To compare tinysearch with itself: the baseline's name, and what differs in it.
    baseline: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    # Peers that rank by another formula here, so that their hits need not agree.
    unlike: tuple[str, ...] = ()


WITH_PISA = (*FULL_TEXT_PEERS, "pisa")
BANDS = {"0.1%": "rare", "10%": "some", "90%": "most"}
ODD_SHAPES = {
    "distinct": "millions of distinct terms",
    "huge": "a few huge documents",
    "identical": "millions of identical documents",
    "wide": "200 fields",
    "cyrillic": "Cyrillic text",
}

SUITES = {
    "ranking": [
        *(
            Case(f"{queries}, k={k}", 3, queries=queries, k=k, peers=PEERS, tail=k == 10)
            for queries in ("keywords", "questions")
            for k in (10, 100, 1000)
        ),
        Case("long queries", 2, queries="long", limit=40, peers=PEERS, tail=True),
        Case("a very common word", 2, queries="common", peers=PEERS),
        Case(
            "small corpus, single calls",
            2,
            queries="small",
            dataset="small",
            peers=PEERS,
            calls="single",
            tail=True,
        ),
        Case("small corpus, batch", 2, queries="small", dataset="small", peers=PEERS, calls="batch"),
        Case(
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
    "features": [
        Case("AND, single calls", 1, "and", peers=WITH_PISA, calls="single", tail=True),
        Case("AND, batch", 2, "and", peers=WITH_PISA, calls="batch"),
        Case("phrase, single calls", 1, "phrase", calls="single", tail=True),
        Case("phrase, batch", 2, "phrase", calls="batch"),
        Case("count of OR", 1, "count or"),
        Case("count of AND", 1, "count and"),
        Case("two-field BM25F", 3, dataset="titled", unlike=("tantivy",)),
        *(
            Case(f"filter passing {share}", 3, "band", band, dataset="catalogue")
            for share, band in BANDS.items()
        ),
        Case("range filter passing 10%", 3, "range", NUMBERS // 10, dataset="catalogue"),
        Case("prefix", 1.5, "prefix", queries="prefixes", limit=100),
        Case("fuzzy, 1 edit", 1.5, "fuzzy", 1, queries="typos", limit=100, unlike=FULL_TEXT_PEERS),
        Case("fuzzy, 2 edits", 1.5, "fuzzy", 2, queries="typos", limit=50, unlike=FULL_TEXT_PEERS),
        Case("sort by an integer", 1.5, "sort", dataset="catalogue"),
        Case("top 10 with facets", 1.5, "facets", dataset="catalogue"),
        Case("top 10 with documents", 1.5, "documents", dataset="catalogue"),
        # The Anserini jar does not hold Lucene's highlighters.
        Case("top 10 with documents and snippets", 1.5, "snippets", dataset="catalogue", peers=("tantivy",)),
    ],
    "segments": [
        # tantivy's binding can neither turn merging off nor force it.
        Case(
            f"{queries}, 10 segments with 10% deleted",
            1 / 1.3,
            queries=queries,
            dataset="fragmented",
            peers=("lucene",),
            baseline="compacted",
            changes={"dataset": "compacted"},
        )
        for queries in ("keywords", "questions")
    ],
    "odd": [
        Case(f"search {ODD_SHAPES['distinct']}", 1, dataset="distinct"),
        Case(f"search {ODD_SHAPES['huge']}", 1, dataset="huge"),
        Case(f"search {ODD_SHAPES['identical']}", 1, queries="identical", limit=10, dataset="identical"),
        Case(f"search {ODD_SHAPES['wide']}", 1, limit=50, dataset="wide", unlike=FULL_TEXT_PEERS),
        Case(f"search {ODD_SHAPES['cyrillic']}", 1, queries="cyrillic", dataset="cyrillic"),
        Case("questions, k=100,000", 1, queries="questions", limit=10, k=100_000, peers=PEERS),
    ],
}
