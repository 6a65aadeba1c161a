"""The frozen indexes, what went into them, and the searches whose results are frozen with them."""

import datetime as dt
import functools
import gzip
import json
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from tinysearch import BM25, Bool, Fuzzy, Match, MatchAll, Phrase, Prefix, Range

FROZEN = Path(__file__).parent / "frozen"
LONG_WORD = "harbourmasterslanternkeeperstidetable"

# A value that JSON lacks is written as {"$tag": data}.
TAGS = {
    "$bytes": bytes.fromhex,
    "$date": dt.date.fromisoformat,
    "$datetime": dt.datetime.fromisoformat,
    "$decimal": Decimal,
    "$dict": dict,
    "$time": dt.time.fromisoformat,
    "$timedelta": lambda parts: dt.timedelta(*parts),
    "$uuid": UUID,
}

SEARCHES = {
    "single": {
        "dense words": {"query": "the ferry"},
        "short lists": {"query": "berth 970 silted"},
        "list of several blocks": {"query": "heron"},
        "list thinned by a merge": {"query": "withdrawn"},
        "slot emptied by a merge": {"query": "lantern"},
        "all words": {"query": Match("heron cooper lantern", "and")},
        "other parameters": {"query": "tick kettle heron", "similarity": BM25(k1=2, b=1)},
        "best fields": {"query": "ferry rope", "similarity": BM25(mode="best_fields")},
        "no positions": {"query": "chalk damp", "fields": ["notes"]},
        "own tokens": {"query": Phrase(["North Quay", "C++"], fields="code")},
        "long term": {"query": LONG_WORD + "s"},
        "other scripts": {"query": "café 绿茶 किताब"},
        "phrase": {"query": Phrase("mends the lantern")},
        "phrase far into a text": {"query": Phrase("tock midnight")},
        "phrase within one string": {"query": Phrase("high tide low water", slop=5)},
        "prefix": {"query": Prefix("harbourmaster")},
        "fuzzy": {"query": Fuzzy("ketle", fields="text")},
        "exclusion": {"query": Bool(must="heron", must_not="lantern"), "facets": ["tag"]},
        "keywords": {"query": "the", "filter": {"tag": ["quay", "thé"], "shelf": "top"}},
        "integers": {"query": MatchAll(), "filter": {"year": Range(lt=1905)}, "sort": ["year"]},
        "floats": {"query": MatchAll(), "filter": {"depth": Range(gt=2.5)}, "sort": ["-depth"]},
        "widened integers": {"query": MatchAll(), "filter": {"price": Range(gt=3, le=4)}, "sort": ["price"]},
        "booleans": {"query": "rope", "filter": {"open": True}, "facets": ["tag"]},
        "dates": {"query": MatchAll(), "filter": {"seen": Range(lt=dt.date(1970, 1, 3))}, "sort": ["seen"]},
        "ids": {"query": MatchAll(), "filter": {"id": ["log-7", "log-13", "17", "bare-1", "note/ü"]}},
    },
    "sharded": {
        "stems": {"query": "mending the lanterns"},
        "phrase": {"query": Phrase("the ferry")},
        "filter": {"query": "ferries", "filter": {"year": Range(ge=1905)}},
    },
}


class Source(NamedTuple):
    """A document that has a number in a frozen index. Segments count on from shard to shard."""

    segment: int
    live: bool
    document: dict


def untag(mapping):
    tag = next(iter(mapping), None)
    return TAGS[tag](mapping[tag]) if tag in TAGS else mapping


@functools.cache
def sources(index):
    with gzip.open(FROZEN / f"{index}.jsonl.gz") as lines:
        return [Source(*json.loads(line, object_hook=untag)) for line in lines]


def live_documents(index):
    return [source.document for source in sources(index) if source.live]


def expected(index):
    return json.loads((FROZEN / f"{index}.json").read_bytes(), object_hook=untag)
