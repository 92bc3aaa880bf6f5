"""A whole thread as a document."""
