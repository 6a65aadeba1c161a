"""Verifies a whole index, and lists all its damage."""

from collections.abc import Callable, Iterator

from tinysearch.errors import CorruptIndexError, Damage
from tinysearch.maintenance.measuring import Stats, measure
from tinysearch.maintenance.survey import Remains, Survey, damage_of
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.progress import Progress, counting
from tinysearch.segments.segment import Segment, SegmentFile
from tinysearch.segments.verify import verify_segment
from tinysearch.store.container import corrupt
from tinysearch.store.directory import Location
from tinysearch.store.locations import directory_at

SHOWN_SECTIONS = 6


def check(path: Location, *, progress: Progress | None = None) -> Stats:
    """Verify every checksum and structure. Raise CorruptIndexError, whose `.damage` lists all there is."""
    survey = Survey.of(directory_at(path))
    tick = counting(progress, sum(p.entry.segment.size for each in survey.commits for p in each.pieces))
    return conclude(survey, [damage for remains in survey.commits for damage in find_damage(remains, tick)])


def find_damage(remains: Remains, tick: Callable[[int], object]) -> Iterator[Damage]:
    """That inside the segments which open."""
    sound: list[Segment] = []
    for piece in remains.pieces:
        if piece.mapped:
            segment = piece.as_segment(piece.mapped)
            try:
                if remains.manifest and not piece.has_lost_deletes:
                    verify_segment(segment, remains.manifest, sound)
                    sound.append(segment)
                else:
                    piece.mapped.container.verify_all()
            except CorruptIndexError as error:
                yield located(error, piece.mapped)
        tick(piece.entry.segment.size)


def located(error: CorruptIndexError, mapped: SegmentFile) -> Damage:
    """The error, with the sections whose checksums fail."""
    if not (names := mapped.container.failing_sections()):
        return damage_of(error)
    more = f" and {len(names) - SHOWN_SECTIONS} more" if len(names) > SHOWN_SECTIONS else ""
    state = f"damaged: a checksum does not match, in {', '.join(names[:SHOWN_SECTIONS])}{more}"
    return damage_of(corrupt(mapped.container.path, state))


def conclude(survey: Survey, found: list[Damage]) -> Stats:
    """Describe the index, or raise if the survey or what followed it has found damage."""
    if damage := list(dict.fromkeys([*survey.damage, *found])):
        problems, advice = " ".join(each.problem for each in damage), corrupt("").advice
        raise CorruptIndexError(problems, advice=advice, path=damage[0].path, damage=damage)
    commits = []
    for remains in survey.commits:
        assert remains.manifest and remains.encoded
        segments = [piece.as_segment(piece.mapped) for piece in remains.pieces if piece.mapped]
        commits.append(CommitPoint(remains.directory, remains.manifest, segments, remains.encoded))
    return measure(commits)
