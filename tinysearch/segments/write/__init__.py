"""Turns added documents into a new segment."""
