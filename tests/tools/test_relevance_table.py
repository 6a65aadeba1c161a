"""The relevance table's command, and the quality that the table shows."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from tools import relevance

DATA = Path(__file__).parents[3] / "shared" / "data"
ENGLISH = {"cacm": 0.4705, "cranfield": 0.3675, "scifact": 0.6826, "vaswani": 0.4326}  # Lucene's nDCG@10
ENGLISH |= {"abt-buy": 0.8632, "cosqa-dev": 0.3158, "toole": 0.4956}
OTHERS = {"xquad-de": 0.9409, "xquad-es": 0.9572, "xquad-th": 0.9568, "xquad-tr": 0.9440, "xquad-zh": 0.9632}


def test_the_table_has_a_row_for_each_configuration(tmp_path):
    folder = tmp_path / "kitchen"
    folder.mkdir()
    (folder / "corpus.jsonl").write_text(
        '{"_id": "a", "text": "kettle water"}\n{"_id": "b", "text": "water"}'
    )
    (folder / "queries.jsonl").write_text('{"_id": "1", "text": "kettle"}')
    (folder / "qrels.tsv").write_text("1\tb\t1")
    lines = CliRunner().invoke(relevance.main, [str(tmp_path), "--measure", "MRR"]).stdout.splitlines()
    assert lines[0] == "| MRR | kitchen | mean |"
    assert {"| Defaults | 0.0000 | 0.0000 |", "| Feedback | 0.5000 | 0.5000 |"} < set(lines)


@pytest.mark.skipif(not DATA.is_dir(), reason="the judged collections are not in ../shared/data")
def test_the_defaults_beat_lucene_and_the_recommended_settings_gain_on_them():
    def score(name, configuration="Defaults"):
        return relevance.measure_collection(DATA / name, "nDCG@10", [configuration])[configuration]

    scores = {name: score(name) for name in ENGLISH | OTHERS}
    assert all(scores[name] > lucene - 0.005 for name, lucene in (ENGLISH | OTHERS).items())
    assert sum(map(scores.get, ENGLISH)) / len(ENGLISH) >= 0.555
    assert all(score(name, "Recommended: all three") > 1.05 * scores[name] for name in ("cacm", "cranfield"))
