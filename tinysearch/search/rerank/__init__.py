"""Query expansion and rescoring: the steps before and after a search that improve its ranking."""
