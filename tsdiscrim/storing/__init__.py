"""Model files, their versions, and safe writes."""
