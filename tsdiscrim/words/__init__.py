"""One view with an open vocabulary: SAX and SFA words, and their sparse bags."""
