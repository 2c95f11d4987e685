"""Runs of models over datasets, and the files that keep their results."""
