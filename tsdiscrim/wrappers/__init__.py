"""Sliding and sound, which go around a model of any task."""
