"""The compiled half of searching. `execution.py` is the way in; docs/architecture.md has the map."""
