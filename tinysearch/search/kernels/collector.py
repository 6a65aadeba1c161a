"""Keeps the k best hits, and the score that a document needs to join them.

A histogram of the scores so far gives the threshold at the cost of one increment a hit, and later all but
sorts them. Hits may arrive in any order, and a document may be offered again: its highest score counts.
"""

from typing import Annotated

from tinysearch.codec.bitmaps import clear_bit, get_bit, set_bit
from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    cast,
    extend,
    f64,
    fill,
    float_bits,
    i64,
    inline,
    resize,
    routine,
    size_of,
    stack,
    u32,
)

FEW = 32  # Up to this many hits, a coarse histogram serves, and is quicker to clear.
COARSE, FINE = 512, 4096
SLACK = 1e-9  # Of the highest possible score. It covers the rounding in sums of bounds.
LEAST_RANGE = 1e-290  # Of the histogram. It keeps the scale finite where every score is zero.
KEPT_PER_HIT = 8  # The hits are trimmed once there are this many times k, and FEW more.


class Hit(Struct):
    score: float
    doc: int


class Collector(Struct):
    k: int
    threshold: float  # The minimum competitive score: a document below it is not among the best.
    may_rise: bool  # Whether a document's later offer can be higher than its first.
    repeats: int  # Such offers in `hits`. The histogram leaves them out.
    slack: float
    hits: Buffer
    seen: Buffer  # A bitmap of the documents in `hits`; all clear between queries.
    worst: Hit  # The k-th best when the hits were last trimmed.
    scale: float
    buckets: int
    floor: int  # The highest bucket that has, with those above it, at least k hits.
    above: int  # The hits in that bucket and above.
    histogram: Annotated[Ptr[u32], FINE]
    ranked: Buffer
    scratch: Buffer


@inline
def clear_histogram(collector: Collector) -> None:
    collector.hits.size = collector.floor = collector.above = collector.repeats = 0
    fill(collector.histogram, 0, collector.buckets)


@inline
def begin_collecting(collector: Collector, k: int, span: int, highest: float) -> None:
    """Get ready for documents numbered below `span`, none of which scores above `highest`."""
    collector.k, collector.slack = k, highest * SLACK
    collector.threshold = collector.worst.score = -1.0
    collector.buckets = COARSE if k <= FEW else FINE
    collector.scale = (collector.buckets - 2) / max(highest, LEAST_RANGE)
    clear_histogram(collector)
    missing = max(0, (span >> 3) - collector.seen.size)
    fill(extend(collector.seen, missing), 0, missing)


@inline
def bucket_of(collector: Collector, score: float) -> int:
    return min(int(score * collector.scale), collector.buckets - 1)


@inline
def append_hit(collector: Collector, score: float, doc: int) -> None:
    hit = cast(Hit, extend(collector.hits, size_of(Hit)))[0]
    hit.score, hit.doc = score, doc


@inline
def admit(collector: Collector, score: float, doc: int, bucket: int) -> None:
    set_bit(cast(i64, collector.seen.data), doc)
    append_hit(collector, score, doc)
    collector.histogram[bucket] += 1
    collector.above += 1


@inline
def is_beaten(collector: Collector, score: float, doc: int) -> bool:
    worst = collector.worst
    return (score < worst.score) | ((score == worst.score) & (doc > worst.doc))


@inline
def offer(collector: Collector, score: float, doc: int) -> None:
    bucket = bucket_of(collector, score)
    if is_beaten(collector, score, doc) | (bucket < collector.floor):
        return
    if not get_bit(cast(i64, collector.seen.data), doc):
        admit(collector, score, doc, bucket)
    elif collector.may_rise:
        append_hit(collector, score, doc)
        collector.repeats += 1


@inline
def raise_threshold(collector: Collector) -> None:
    """Call after offering a batch."""
    if collector.hits.size > size_of(Hit) * (KEPT_PER_HIT * collector.k + FEW):
        trim(collector)
    while collector.above - collector.histogram[collector.floor] >= collector.k:
        collector.above -= collector.histogram[collector.floor]
        collector.floor += 1
    if collector.floor:
        collector.threshold = max(collector.threshold, collector.floor / collector.scale - collector.slack)


@routine
def trim(collector: Collector) -> None:
    """Keep exactly the best k. It takes this to refuse a long run of ties, which share a bucket."""
    count = rank(collector)
    clear_histogram(collector)
    ranked = cast(Pair, collector.ranked.data)
    for i in range(count):
        score = score_in(ranked[i].key)
        admit(collector, score, ranked[i].value, bucket_of(collector, score))
    if count == collector.k:
        collector.worst.score, collector.worst.doc = score_in(ranked[count - 1].key), ranked[count - 1].value
        collector.threshold = collector.worst.score - collector.slack


@inline
def key_of(score: float) -> int:
    """An integer that sorts the highest score first."""
    return -float_bits(score)


@inline
def score_in(key: int) -> float:
    bits = stack(i64, 1)
    bits[0] = -key
    return cast(f64, bits)[0]


@routine
def merge_repeats(collector: Collector) -> None:
    """Keep only each document's highest offer."""
    hits, count = cast(Hit, collector.hits.data), collector.hits.size // size_of(Hit)
    offers = cast(Pair, resize(collector.ranked, count * size_of(Pair)))
    for i in range(count):
        offers[i].key, offers[i].value = hits[i].doc, key_of(hits[i].score)
    sort_pairs(offers, count, collector.scratch)
    clear_histogram(collector)
    for i in range(count):
        if i == 0 or offers[i].key != offers[i - 1].key:
            score = score_in(offers[i].value)
            admit(collector, score, offers[i].key, bucket_of(collector, score))


@routine
def rank(collector: Collector) -> int:
    """Put the best hits in `ranked`, as pairs of `key_of` and document, and return how many there are.

    This uses the hits up, and turns the histogram into the places of a counting sort.
    """
    if collector.repeats:
        merge_repeats(collector)
    hits, ends = cast(Hit, collector.hits.data), collector.histogram
    pairs = cast(Pair, resize(collector.ranked, collector.above * size_of(Pair)))
    few = collector.above <= FEW
    top = collector.floor if few else collector.buckets - 1
    total = 0
    for bucket in range(top, collector.floor - 1, -1):
        ends[bucket], total = total, total + ends[bucket]
    for i in range(collector.hits.size // size_of(Hit)):
        clear_bit(cast(i64, collector.seen.data), hits[i].doc)
        bucket = min(bucket_of(collector, hits[i].score), top)
        if bucket >= collector.floor:
            pairs[ends[bucket]].key, pairs[ends[bucket]].value = key_of(hits[i].score), hits[i].doc
            ends[bucket] += 1
    start = 0
    for bucket in range(top, collector.floor - 1, -1):
        if ends[bucket] - start > 1:
            sort_pairs(pairs + start, ends[bucket] - start, collector.scratch)
        start = ends[bucket]
    return min(collector.above, collector.k)
