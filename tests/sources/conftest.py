import pytest

from tinysearch.sources import Options, read


@pytest.fixture
def source(tmp_path):
    """Saves text or bytes under a name, and opens it with these options."""

    def open_source(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, Options(**options))

    return open_source


@pytest.fixture(params=[7, 256 << 10], ids=["tiny chunks", "whole"])
def chunking(request, monkeypatch):
    """Runs a test with records cut at every kind of place, and with none cut."""
    monkeypatch.setattr("tinysearch.sources.stream.CHUNK_BYTES", request.param)
    monkeypatch.setattr("tinysearch.sources.tables.SAMPLE_SIZE", max(request.param, 200))
    monkeypatch.setattr("tinysearch.sources.source.SAMPLE_SIZE", request.param)
