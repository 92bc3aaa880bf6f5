"""What lives as long as a thread, and the use cases. None of it needs Reflex or a tab."""
