"""Stand-ins for `os` in the file-system seam: one that fails, and one that knows what a power cut leaves."""

import errno
import itertools
import os
import random
from functools import partial

OPERATIONS = (
    "open",
    "write",
    "fsync",
    "replace",
    "unlink",
    "listdir",
    "mkdir",
    "rmdir",
    "fstat",
    "stat",
    "link",
)
NEED_SPACE = ("write", "fsync", "replace", "mkdir")


class Disk:
    """Passes calls on to `os`, through `perform`. It never really syncs, which keeps sweeps quick."""

    def __getattr__(self, name):
        if name in OPERATIONS:
            return partial(self.perform, name)
        return getattr(os, name)

    def perform(self, name, *arguments, **options):
        return None if name == "fsync" else getattr(os, name)(*arguments, **options)


class FailingDisk(Disk):
    """Fails operation number `n`. A full disk then stays full until `mend`."""

    def __init__(self, n, code):
        self.n, self.code, self.failed = n, code, False
        self._numbers = itertools.count()

    def mend(self):
        self.code = None

    def perform(self, name, *arguments, **options):
        full = self.code == errno.ENOSPC
        if self.code and (not full or name in NEED_SPACE):
            number = next(self._numbers)
            if number == self.n or (full and number > self.n):
                self.failed = True
                if name == "write":
                    os.write(arguments[0], arguments[1][: len(arguments[1]) // 2])
                raise OSError(self.code, os.strerror(self.code))
        return super().perform(name, *arguments, **options)


class MeddlingDisk(Disk):
    """Calls `meddle` just before operation number `n`, whose own operations are not counted."""

    def __init__(self, n, meddle):
        self.n, self.meddle, self.meddled = n, meddle, False
        self._numbers = itertools.count()

    def perform(self, name, *arguments, **options):
        if next(self._numbers) == self.n:
            self.meddled = True
            self.meddle()
        return super().perform(name, *arguments, **options)


class Inode:
    def __init__(self, data=b""):
        self.written = self.synced = data

    def after_cut(self, fate):
        unsynced = self.written[len(self.synced) :]
        left = {"lost": b"", "torn": unsynced[: len(unsynced) // 2], "zeroed": bytes(len(unsynced))}
        return self.synced + left[fate]


class UnpluggedDisk(Disk):
    """Collects in `images` every state in which a power cut could leave the folder.

    Unsynced bytes are lost, torn or zeroed, and any of the unsynced changes to names may be lost.
    Each image comes with `allowed`, as it was at the time. The sync named `skip` does nothing.
    """

    def __init__(self, folder, skip=None):
        self.folder, self.skip = str(folder), skip
        self.exists = folder.exists()
        self.names = {file.name: Inode(file.read_bytes()) for file in folder.glob("*")}
        self.synced_names = dict(self.names)
        self.changes = []  # Each maps names to their new inodes, or to None.
        self.opened = {}
        self.allowed = ()
        self.images = set()
        self._draw = random.Random(0)

    def expect(self, *allowed):
        self.allowed = allowed
        self.cut()

    def perform(self, name, *arguments, **options):
        result = super().perform(name, *arguments, **options)
        if name == "open":
            base = self.opened.get(options.get("dir_fd"), "")
            self.opened[result] = os.path.normpath(os.path.join(base, arguments[0]))
            if arguments[1] & os.O_CREAT:
                self._change({os.path.basename(arguments[0]): Inode()})
        elif name == "write":
            self.names[os.path.basename(self.opened[arguments[0]])].written += bytes(arguments[1][:result])
        elif name == "fsync":
            self._sync(self.opened[arguments[0]])
        elif name == "replace":
            old, new = map(os.path.basename, arguments)
            self._change({old: None, new: self.names[old]})
        elif name == "unlink":
            self._change({os.path.basename(arguments[0]): None})
        self.cut()
        return result

    def cut(self):
        if not self.exists:
            self.images.add(((), self.allowed))
        changes = self.changes
        survivors = [[], changes, *([change] for change in changes)]
        survivors += [[change for change in changes if self._draw.random() < 0.5] for _ in range(3)]
        for kept, fate in itertools.product(survivors, ("lost", "torn", "zeroed")):
            names = dict(self.synced_names)
            for change in kept:
                names.update(change)
            files = sorted((name, inode.after_cut(fate)) for name, inode in names.items() if inode)
            self.images.add((tuple(files), self.allowed))

    def _change(self, change):
        self.names.update(change)
        self.changes.append(change)

    def _sync(self, path):
        name = os.path.basename(path)
        if path == os.path.dirname(self.folder):
            self.exists |= self.skip != "parent"
        elif path != self.folder:
            if not (self.skip and name.endswith(self.skip)):
                self.names[name].synced = self.names[name].written
        elif self.skip != ("before rename" if self.names.get("manifest.pending") else "after rename"):
            self.synced_names, self.changes = dict(self.names), []
