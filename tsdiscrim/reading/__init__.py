"""From files to recordings: formats give tables or arrays, a layout gives their columns roles."""
