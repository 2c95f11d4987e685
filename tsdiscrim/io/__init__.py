"""Files: series in, models in and out."""
