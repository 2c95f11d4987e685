"""A detector as tables for the C in ``c/detector``."""
