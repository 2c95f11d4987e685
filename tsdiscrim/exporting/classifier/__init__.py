"""A classifier as tables for the C in ``c/classifier``."""
