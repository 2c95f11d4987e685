"""From words to bags, and from bags to the class-word table."""
