"""Tables: from delimited text to a grid of cells, and from there to series."""
