"""Finds which of a text's tokens are in a match of a phrase."""

from bisect import bisect_left
from collections.abc import Sequence

from tinysearch.analysis import Token


def tokens_in_phrase(tokens: Sequence[Token], terms: Sequence[str], slop: int) -> list[tuple[Token, str]]:
    """Each with the term that it has. A sloppy match may take in some more of the words near it."""
    wanted = set(terms)
    values: dict[str, list[tuple[int, Token]]] = {term: [] for term in wanted}
    for position, token in _closed_up(
        [t for t in tokens if t.forms.term in wanted or t.forms.bare_term in wanted]
    ):
        for term in wanted.intersection((token.forms.term, token.forms.bare_term)):
            values[term].append((position, token))
    positions = {term: [position for position, _ in own] for term, own in values.items()}
    rarest = min(range(len(terms)), key=lambda place: len(positions[terms[place]]))
    # A match starts at the value of one of its words, and with no slop at that of every one.
    leading = range(len(terms)) if slop else [rarest]
    starts = {position - place for place in leading for position in positions[terms[place]]}
    found: dict[tuple[Token, str], None] = {}
    for start in starts:
        match = []
        for place, term in enumerate(terms):
            at = bisect_left(positions[term], start + place)
            if at == len(positions[term]) or positions[term][at] > start + place + slop:
                break
            match.append((values[term][at][1], term))
        else:
            found.update(dict.fromkeys(match))
    return list(found)


def _closed_up(tokens: list[Token]) -> list[tuple[int, Token]]:
    """The tokens by position, where a joined one takes just one, and hides those within it."""
    kept: list[Token] = []
    for token in tokens:
        while kept and kept[-1].position > token.position - token.width and kept[-1].width < token.width:
            kept.pop()
        kept.append(token)
    placed, closed, previous = [], 0, -1
    for token in kept:
        closed += token.width - 1 if token.position != previous else 0
        placed.append((token.position - closed, token))
        previous = token.position
    return placed
