"""A fitted model as two files of C."""
