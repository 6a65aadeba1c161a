"""Finishes the last word of a text."""

from itertools import islice

from tinysearch.search.executor import Search
from tinysearch.search.queries.match import Match
from tinysearch.search.queries.starting import words_starting
from tinysearch.search.suggest.candidates import Candidates, words_of


def complete(search: Search, text: str, k: int) -> list[str]:
    """First by the words that most documents have along with the earlier ones, then by the commonest."""
    context = search.context
    words = words_of(context, text)
    if not words or (last := words[-1].parts[-1]).end < len(text):
        return []
    before, typed = text[: last.start], text[last.start :]
    starts = [(group, start) for group in context.groups if (start := group.analyzer.bare(typed))]
    candidates = Candidates(search, [words_starting(search.reader, group, start) for group, start in starts])
    earlier = Match(before, "and").weight(context)
    chosen: list[int] = []
    for among in [None] if earlier.is_void() else [earlier, None]:
        known = set(chosen)
        places = (place for place, _ in candidates.commonest(among) if place not in known)
        chosen += islice(places, min(k, len(candidates.words)) - len(chosen))
    return [before + candidates.words[place] for place in chosen]
