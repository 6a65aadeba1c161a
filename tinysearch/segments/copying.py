"""Copies a segment's files to another directory, verified at both ends."""

import zlib
from collections.abc import Callable

from tinysearch.segments.manifest import File
from tinysearch.segments.segment import Segment, SegmentFile
from tinysearch.store.container import WRITE_BYTES, corrupt
from tinysearch.store.directory import Directory, new_name


def copy_file(segment: Segment, file: File, target: Directory, tick: Callable[[int], object]) -> None:
    """Copy one of the segment's two files, and tell `tick` the size of each piece.

    The copy gets its name only once it is durable and verified, so the name can be trusted after a crash.
    """
    is_deletes = file == segment.deletes
    if not is_deletes:
        segment.mapped.container.verify_all()
    data = memoryview(segment.packed_deletes()) if is_deletes else segment.mapped.container.data.data
    copy = file._replace(name=new_name("deletes" if is_deletes else "segment"))
    with target.create(copy.name) as write:
        for start in range(0, len(data), WRITE_BYTES):
            write(piece := data[start : start + WRITE_BYTES])
            tick(len(piece))
    if not is_deletes:
        SegmentFile(target, copy).container.verify_all()
    elif zlib.crc32(target.read(copy.name)) != file.checksum:
        raise corrupt(target.path_of(copy.name))
    target.rename(copy.name, file.name)
