"""Shapes of compound queries: Lucene's syntax, with a letter in the place of each word."""

import re
from random import Random
from string import ascii_lowercase

COMPOUND = (
    "(+a +b) (+c +d)",
    '+"a b" +c',
    '"a b" "c d e"',
    '"a c"~3',
    'c d -"a b"',
    '"a b" c d',
    "+(a b) +(c d e)",
)
FIVE_WORDS = "a b c d e"
SHAPES = (*COMPOUND, FIVE_WORDS)
WORD = re.compile(r"(?<![~^])\b\w+")  # A slop or a boost is no word.
# What the three parsers all read alike.
LEAVES = {"x": 12, "x^2": 1, '"x x"': 4, '"x x x"': 1, '"x x"~2': 1}
SIGNS = {"": 6, "+": 3, "-": 1}
GROUP_SHARE = 0.35
MOST_WORDS = 12


def fill(shape: str, words: list[str], rng: Random) -> str:
    """The shape with a run of neighbouring words, of which the first is `a`, the second `b`, and so on."""
    start = rng.randrange(len(words))
    return WORD.sub(lambda letter: words[(start + ascii_lowercase.index(letter[0])) % len(words)], shape)


def shape_of(query: str) -> str:
    letters = iter(ascii_lowercase)
    return WORD.sub(lambda word: next(letters), query)


def random_shape(rng: Random) -> str:
    while len(WORD.findall(tree := clauses(rng, depth=2))) > MOST_WORDS:
        pass
    return shape_of(tree)


def clauses(rng: Random, depth: int) -> str:
    """Two to four clauses. The first is never excluded, since the engines differ on exclusions alone."""
    signs = rng.choices(list(SIGNS), list(SIGNS.values()), k=rng.randint(2, 4))
    signs[0] = signs[0].strip("-")
    return " ".join(sign + clause(rng, depth) for sign in signs)


def clause(rng: Random, depth: int) -> str:
    if depth and rng.random() < GROUP_SHARE:
        return f"({clauses(rng, depth - 1)})"
    return rng.choices(list(LEAVES), list(LEAVES.values()))[0]
