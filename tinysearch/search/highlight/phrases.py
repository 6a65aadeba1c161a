"""Finds which of a text's tokens are in a match of a phrase."""

from bisect import bisect_left
from collections.abc import Sequence

from tinysearch.analysis import Token
from tinysearch.analysis.patterns import Gap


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


def tokens_in_sequence(places: list[list[tuple[Token, str]]], gaps: list[Gap]) -> list[tuple[Token, str]]:
    """Of the tokens that each place takes, those that are in a match of all the places."""
    steps = [range(least + 1, most + 2) for least, most in gaps]
    for i in range(1, len(places)):
        ends = {token.position + step for token, _ in places[i - 1] for step in steps[i]}
        places[i] = [found for found in places[i] if _first_position(found[0]) in ends]
    for i in range(len(places) - 1, 0, -1):
        ends = {_first_position(token) - step for token, _ in places[i] for step in steps[i]}
        places[i - 1] = [found for found in places[i - 1] if found[0].position in ends]
    return [found for place in places for found in place]


def _first_position(token: Token) -> int:
    return token.position + 1 - token.width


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
