"""From series to words: one-view SAX and SFA, and the many small views."""
