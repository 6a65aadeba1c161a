"""Measures a ranking against judged queries, and tunes it. docs/relevance.md is the guide.

queries, qrels = read_queries("queries.jsonl"), read_qrels("qrels.tsv")
evaluate(searcher, queries, qrels).means
"""

from tinysearch.evaluation.files import read_qrels, read_queries
from tinysearch.evaluation.measures import MEASURES, Evaluation, evaluate
from tinysearch.evaluation.tuning import Setting, Tuning, save_setting, tune

__all__ = [
    "MEASURES",
    "Evaluation",
    "Setting",
    "Tuning",
    "evaluate",
    "read_qrels",
    "read_queries",
    "save_setting",
    "tune",
]
