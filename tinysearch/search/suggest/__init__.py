"""Suggestions: the words that a text may go on with, or may have meant."""
