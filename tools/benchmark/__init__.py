"""Measure tinysearch beside Lucene, PISA, tantivy and bm25s: `python -m tools.benchmark --help`."""
