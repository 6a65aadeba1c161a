import pytest
from faults import Disk
from indexes import build

import tinysearch.store.disk


@pytest.fixture
def use(monkeypatch):
    """Puts a stand-in for `os` behind every directory on disk."""

    def use(disk):
        monkeypatch.setattr(tinysearch.store.disk, "os", disk)
        return disk

    use(Disk())
    return use


@pytest.fixture
def original(tmp_path, use):
    return build(tmp_path / "original", range(6), range(4, 10))
