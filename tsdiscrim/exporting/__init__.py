"""A fitted model as C, for any board."""
