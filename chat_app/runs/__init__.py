"""What lives as long as a run: its follower, which reads the backend and writes the log."""
