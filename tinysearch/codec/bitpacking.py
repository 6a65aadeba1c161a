"""Bit packing: a *frame* holds up to 128 integers in groups of eight, each group at its own width.

    frame = base u8, [a nibble for each group, low one first], group ...      nibbles if over eight values

A group's width is the base plus its nibble, so one large value widens only seven others. Eight values take
as many bytes as each takes bits, which makes a group one vector to decode and any value quick to find.
Value i of a group takes bits [i * width, (i + 1) * width), least significant first; a short last group ends
at the next whole byte. Readers pass the end of a frame, by less than FILE_PADDING.
"""

import numpy as np

from tinysearch.native import (
    Buffer,
    Ptr,
    Vector,
    cast,
    i64,
    inline,
    lane_numbers,
    leading_zeros,
    load_vector,
    permute,
    reserve,
    routine,
    running_sum,
    shift_right,
    stack,
    store_vector,
    u8,
    u32,
)

FRAME_BITS = 7
FRAME = 1 << FRAME_BITS
LANES = 8
GROUPS = FRAME // LANES
LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F
EACH_BYTE = 0x0101010101010101


def _lane_recipes() -> np.ndarray:
    """By width and lane: the word that the value starts in, its shift, the next word's factor, a mask."""
    widths = np.arange(33)[:, None]
    words, shifts = np.divmod(widths * np.arange(LANES), 32)
    masks = np.broadcast_to((1 << widths) - 1, words.shape)
    return np.stack([words, shifts, 1 << 32 - shifts, masks], axis=1).astype(np.uint32)


RECIPES = _lane_recipes()


@inline
def header_size(count: int) -> int:
    return 1 + ((count + 15) >> 4) if count > LANES else 1


@inline
def nibbles_of(frame: Ptr[u8], count: int) -> int:
    return cast(i64, frame + 1)[0] if count > LANES else 0


@inline
def pack_group(target: Ptr[u8], values: Ptr[u32], count: int, width: int) -> int:
    """Return the bytes that the values take."""
    pending, bits = 0, 0
    for i in range(count):
        pending |= values[i] << bits
        bits += width
        cast(i64, target)[0] = pending
        target += bits >> 3
        pending >>= bits & ~7
        bits &= 7
    return (count * width + 7) >> 3


@routine
def write_frame(out: Buffer, values: Ptr[u32], count: int) -> None:
    widths, groups = stack(i64, GROUPS), (count + LANES - 1) >> 3
    narrowest, widest = 32, 0
    for group in range(groups):
        union = 0
        for i in range(group * LANES, min(count, (group + 1) * LANES)):
            union |= values[i]
        widths[group] = 64 - leading_zeros(union)
        narrowest, widest = min(narrowest, widths[group]), max(widest, widths[group])
    base, nibbles = max(narrowest, widest - 15), 0
    for group in range(groups):
        nibbles |= max(0, widths[group] - base) << 4 * group
    frame, size = reserve(out, header_size(FRAME) + 4 * count), header_size(count)
    frame[0], cast(i64, frame + 1)[0] = base, nibbles
    for group in range(groups):
        start, width = group * LANES, max(base, widths[group])
        if width:
            size += pack_group(frame + size, values + start, min(LANES, count - start), width)
    out.size += size


@inline
def place_of(frame: Ptr[u8], count: int, index: int) -> tuple[int, int]:
    """Where a value starts, in bits from the start of the frame, and its width."""
    nibbles, group = nibbles_of(frame, count), index >> 3
    earlier = nibbles & ~(-1 << 4 * group)
    # Multiplying adds all the bytes up in the highest.
    extra = shift_right(((earlier & LOW_NIBBLES) + (earlier >> 4 & LOW_NIBBLES)) * EACH_BYTE, 56)
    width = frame[0] + (nibbles >> 4 * group & 15)
    return 8 * (header_size(count) + group * frame[0] + extra) + (index & 7) * width, width


@inline
def read_value(frame: Ptr[u8], count: int, index: int) -> int:
    """One of a frame's `count` values, with no decoding of the others."""
    start, width = place_of(frame, count, index)
    return cast(i64, frame + (start >> 3))[0] >> (start & 7) & ~(-1 << width)


@inline
def frame_size(frame: Ptr[u8], count: int) -> int:
    start, width = place_of(frame, count, count - 1)
    return (start + width + 7) >> 3


@inline
def unpack_group(data: Ptr[u8], width: int) -> Vector[u32]:
    recipe = cast(u32, RECIPES) + 4 * LANES * width
    low = permute(load_vector(cast(u32, data)), load_vector(recipe)) >> load_vector(recipe + LANES)
    high = permute(load_vector(cast(u32, data) + 1), load_vector(recipe)) * load_vector(recipe + 2 * LANES)
    return (low | high) & load_vector(recipe + 3 * LANES)


@routine
def read_frame(frame: Ptr[u8], count: int, add: int, out: Ptr[u32]) -> None:
    """Decode the values, and add `add` to each. `out` is written in whole vectors."""
    base, nibbles, data = frame[0], nibbles_of(frame, count), frame + header_size(count)
    for group in range((count + LANES - 1) >> 3):
        store_vector(out + group * LANES, unpack_group(data, base + (nibbles & 15)) + add)
        data += base + (nibbles & 15)
        nibbles >>= 4


@routine
def read_gaps(frame: Ptr[u8], count: int, previous: int, out: Ptr[u32]) -> None:
    """Decode an ascending list that follows `previous`, stored as its gaps less one."""
    base, nibbles, data = frame[0], nibbles_of(frame, count), frame + header_size(count)
    last = lane_numbers() * 0 + (LANES - 1)
    carry = lane_numbers() * 0 + previous
    for group in range((count + LANES - 1) >> 3):
        sums = running_sum(unpack_group(data, base + (nibbles & 15)) + 1)
        store_vector(out + group * LANES, sums + carry)
        carry = carry + permute(sums, last)
        data += base + (nibbles & 15)
        nibbles >>= 4
