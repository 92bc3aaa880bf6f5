"""Live runs, their followers, the run log, and a reader's watch over a thread."""
