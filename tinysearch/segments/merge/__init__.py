"""Chooses segments to merge, and writes them as one."""
