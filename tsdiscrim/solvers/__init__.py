"""Regression and calibration: arrays in, arrays out."""
