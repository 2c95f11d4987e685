"""Which arrays each model keeps in a file, and the checks on the way back."""
