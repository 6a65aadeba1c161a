"""Folders of text and Markdown: one document a file, whose id is the file's absolute path."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tinysearch.errors import InputError
from tinysearch.sources.batch import Document, Note
from tinysearch.sources.options import STDIN, Options, as_options, as_path, format_of
from tinysearch.sources.stream import Stream
from tinysearch.store.directory import Path as AnyPath

TITLE_SEARCH = 10_000  # Characters at the start of a file in which to look for its title.
FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
FRONT_TITLE = re.compile(r"^title: *(\S.*)", re.MULTILINE)
HEADING = re.compile(r"#{1,6} +(\S.*)|(\S.*)\n={3,} *$", re.MULTILINE)


def pieces(
    paths: AnyPath | Iterable[AnyPath], options: Options | None = None, note: Note | None = None
) -> list[Path]:
    """The files to read, in order. A folder gives its text files, or those of `options.format`."""
    found = []
    for path in map(
        as_path, paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    ):
        if path != STDIN and path.is_dir():
            found += _files_in(path, as_options(options), note)
        elif path == STDIN or path.exists():
            found.append(path)
        else:
            raise InputError(f"{path}: there is no such file or folder. Check the path.")
    return found


def is_wanted(path: Path, options: Options) -> bool:
    """Is this a file to take from a folder? Asking for text by name takes all, such as source code."""
    return options.format == "text" or format_of(path) == (options.format or "text")


def _files_in(folder: Path, options: Options, note: Note | None) -> list[Path]:
    visible: list[Path] = []
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        visible += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    others = [path for path in visible if not is_wanted(path, options)]
    if others and note:
        count = f"{len(others):,} file{'s' * (len(others) > 1)} of another format"
        note(f"{folder}: left out {count}, such as {others[0].name}. Name them, or pass --format.")
    # What cannot be listed or looked at becomes a piece too, and reading it gives the error.
    wanted = (path for path in visible if is_wanted(path, options))
    files = [path for path in wanted if os.path.isfile(path) or not (os.path.exists(path) or _is_gone(path))]
    return [Path(error.filename) for error in unlisted] + files


def _is_gone(path: Path) -> bool:
    """Is the file certainly not there? One that may not be looked at is not gone."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def file_id(path: Path) -> str:
    """The same for every way of naming a file, from any working directory."""
    return str(path.parent.resolve() / path.name)


def vanished(folder: Path, ids: Iterable[str], options: Options) -> Iterator[str]:
    """Those of `ids` that came from a file in `folder` which is no longer there."""
    prefix = os.path.join(folder.resolve(), "")
    os.scandir(prefix).close()  # A folder that cannot be read says nothing about its files.
    inside = (id for id in ids if id.startswith(prefix) and "\0" not in id)
    return (id for id in inside if is_wanted(Path(id), options) and _is_gone(Path(id)))


def emptied(gone: Iterable[str], files: Iterable[Path]) -> str | None:
    """What is left of the path to one of the `gone` ids, if none of `files` is under it.

    That is how an unmounted drive looks: a folder with nothing in it, or a link that leads nowhere.
    """
    folders = {folder.resolve() for folder in {file.parent for file in files}}
    inhabited = {str(above) for folder in folders for above in (folder, *folder.parents)}
    for place in gone:
        while not os.path.lexists(place):
            place = os.path.dirname(place)
        if place not in inhabited:
            return place
    return None


def read_text(stream: Stream, path: Path) -> Document:
    while not stream.ended:
        stream.grow()
    text = stream.text().replace("\r\n", "\n").replace("\r", "\n")
    title = _title(text[:TITLE_SEARCH])
    if path == STDIN:
        return {"title": title, "text": text} if title else {"text": text}
    return {"id": file_id(path), "title": title or path.stem.replace("_", " "), "text": text}


def _title(text: str) -> str | None:
    """The title in Markdown's front matter, or else the heading that the text opens with."""
    if front := FRONT_MATTER.match(text):
        if title := FRONT_TITLE.search(front[1]):
            return title[1].strip(" \"'")
        text = text[front.end() :]
    heading = HEADING.match(text.lstrip())
    return (heading[1] or heading[2]).strip() if heading else None
