"""Samples that are still arriving: their checks, their windows, and the one stream."""
