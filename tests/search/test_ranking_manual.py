"""The examples in the pages on searching run, and print what the pages show."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["ranking.md", "queries.md"])
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    text, scope = (ROOT / "docs" / page).read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL)
    assert examples
    for code, shown in examples:
        exec(code, scope)
        assert capsys.readouterr().out == shown


def test_the_chart_is_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    from tools.saturation import main

    main([str(tmp_path / "chart.png")], standalone_mode=False)
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
