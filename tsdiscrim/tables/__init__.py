"""From bags to class-word tables, their weights, and cosines."""
