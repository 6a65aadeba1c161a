"""The ranking page's chart can be drawn again."""

import pytest


def test_the_chart_is_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    from tools.saturation import main

    main([str(tmp_path / "chart.png")], standalone_mode=False)
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
