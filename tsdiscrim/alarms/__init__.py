"""Alarms from normal running alone."""
