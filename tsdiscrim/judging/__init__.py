"""Splitting data, and measuring how well each task is done on the parts that are held out."""
