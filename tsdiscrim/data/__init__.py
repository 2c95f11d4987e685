"""From what users pass to checked series and labels, a chunk at a time."""
