"""The relevance table's command, and the quality that the table shows."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from tools import relevance

DATA = Path(__file__).parents[3] / "shared" / "data"
LUCENE = {"cacm": 0.4705, "cranfield": 0.3675, "scifact": 0.6826, "vaswani": 0.4326}  # nDCG@10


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
def test_the_defaults_beat_lucene_and_the_recommended_settings_do_by_5_percent():
    names = ["Defaults", "Recommended: all three"]
    scores = {name: relevance.measure_collection(DATA / name, "nDCG@10", names) for name in LUCENE}
    assert all(scores[name]["Defaults"] > LUCENE[name] - 0.005 for name in LUCENE)
    defaults, recommended = (sum(row[name] for row in scores.values()) for name in names)
    assert defaults > sum(LUCENE.values())
    assert recommended >= 1.05 * sum(LUCENE.values())
