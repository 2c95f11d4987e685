"""Limits, compiling, threads and escaping: what knows nothing of series."""
