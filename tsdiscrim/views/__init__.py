"""Many small views of at most 256 words each, and their dense bags."""
