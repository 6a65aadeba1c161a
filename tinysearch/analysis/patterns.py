"""Cuts a wildcard pattern where a text that fits it was cut."""

import re

from tinysearch.analysis.boundaries import is_unspaced
from tinysearch.analysis.chain import Chain, chain_of
from tinysearch.analysis.tokens import NUMBERS, find_tokens
from tinysearch.analyzer import RULES

Gap = tuple[int, int]  # The least and the most positions between a part and the one before it.

NO_GAP, ONE_PART, SOME_CHARACTERS = (0, 0), (1, 1), (0, 8)

_UNIT = re.compile(r"\\.|\*+|.", re.DOTALL)
_SIGN = re.compile(r"(?<=\w)(?:\+\+|#)(?![^\W_])")  # Of C++ and C#.
_RUN = re.compile(r"(?:[^_.]|(?<=\d)\.(?=\d))+")


def cut_pattern(pattern: str, chain: Chain) -> list[tuple[str, Gap]]:
    """The parts, each with the gap before it. A `*` that stands alone is a gap, and at either end nothing."""
    units = _UNIT.findall(pattern)
    sample = "".join(["x" if unit[0] in "*?" else unit[-1] for unit in units])
    parts: list[tuple[str, Gap]] = []
    least = most = 0
    for start, end in _spans(sample, chain):
        part = "".join(units[start:end])
        if part.strip("*"):
            parts.append((part, (least, most) if parts else NO_GAP))
            least = most = 0
        else:
            is_in_run = any(map(is_unspaced, sample[max(0, start - 1) : end + 1]))
            gap = SOME_CHARACTERS if is_in_run else ONE_PART
            least, most = least + gap[0], most + gap[1]
    return parts


def _spans(sample: str, chain: Chain) -> list[tuple[int, int]]:
    """Of the tokens, or of their runs where compounds are split. A wildcard hides where parts end."""
    if chain.splits:
        sample = _SIGN.sub(lambda sign: "x" * len(sign[0]), sample)
    numbers = find_tokens(sample, chain_of("plain", False, RULES)).numbers
    tokens = list(zip(numbers[::NUMBERS], numbers[1::NUMBERS], strict=True))
    return [run.span() for span in tokens for run in _RUN.finditer(sample, *span)] if chain.splits else tokens
