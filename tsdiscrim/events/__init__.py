"""From the probabilities of windows to runs of labels, whole or live, and their scores."""
