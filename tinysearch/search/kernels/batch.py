"""Batches: the documents that scorers list, probe and score at a time."""

from typing import Annotated

import numpy as np

from tinysearch.codec.bitmaps import places_of_bits
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.postings import BLOCK, BLOCK_ROOM
from tinysearch.native import (
    Ptr,
    Struct,
    f64,
    inline,
    lane_numbers,
    load_vector,
    permute,
    popcount,
    routine,
    store_vector,
    u32,
)

NO_THRESHOLD = -1.0
REJECTED = -1e300  # The score of a document that is to be dropped.
NO_SCORES = np.zeros(BLOCK)


class Batch(Struct):
    """Up to BLOCK documents, ascending. Each keeps its first place, its *slot*, as others are dropped."""

    count: int
    docs: Annotated[Ptr[u32], BLOCK_ROOM]
    slots: Annotated[Ptr[u32], BLOCK + LANES]
    ranks: Annotated[Ptr[u32], BLOCK]  # Their places in the list where they were last found.
    values: Annotated[Ptr[f64], BLOCK]  # What the last scorer gave each.


@inline
def number_from(first: int, count: int, out: Ptr[u32]) -> None:
    for i in range(0, count, LANES):
        store_vector(out + i, lane_numbers() + (first + i))


@inline
def begin_batch(batch: Batch, count: int) -> None:
    """Give slots to the `count` documents that were just listed."""
    batch.count = count
    number_from(0, count, batch.slots)


@inline
def keep_if(source: Batch, i: int, target: Batch, kept: int, wanted: int) -> int:
    """Copy a document to place `kept`, and return the next place. The two batches may be one.

    It writes, then advances conditionally: a branch here would be mispredicted half the time.
    """
    target.docs[kept], target.slots[kept] = source.docs[i], source.slots[i]
    return kept + wanted


@inline
def add_values(batch: Batch, scores: Ptr[f64]) -> None:
    for i in range(batch.count):
        scores[batch.slots[i]] += batch.values[i]


@routine
def drop_hopeless(batch: Batch, scores: Ptr[f64], needed: float) -> int:
    """Keep the documents whose score, by slot, is at least `needed`; return how many remain."""
    kept = 0
    for i in range(batch.count):
        kept = keep_if(batch, i, batch, kept, scores[batch.slots[i]] >= needed)
    batch.count = kept
    return kept


@routine
def keep_values_from(batch: Batch, least: float) -> None:
    """Keep the documents whose value is at least `least`, with their ranks and values."""
    kept = 0
    for i in range(batch.count):
        value = batch.values[i]
        batch.ranks[kept], batch.values[kept] = batch.ranks[i], value
        kept = keep_if(batch, i, batch, kept, value >= least)
    batch.count = kept


@routine
def start_scores(batch: Batch, scores: Ptr[f64], needed: float) -> int:
    """Make the values the scores, and `drop_hopeless`. Slots must still be places, so eight go at once."""
    values = batch.values
    for i in range(batch.count, (batch.count + LANES - 1) & -LANES):
        values[i] = REJECTED
    kept = 0
    for i in range(0, batch.count, LANES):
        low, high = load_vector(values + i), load_vector(values + (i + 4))
        store_vector(scores + i, low)
        store_vector(scores + (i + 4), high)
        passing = (low >= needed) | (high >= needed) << 4
        store_vector(batch.docs + kept, permute(load_vector(batch.docs + i), places_of_bits(passing)))
        store_vector(batch.slots + kept, places_of_bits(passing) + i)
        kept += popcount(passing)
    batch.count = kept
    return kept
