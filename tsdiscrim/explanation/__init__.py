"""Tracing a score back to the words, and the places, that made it."""
