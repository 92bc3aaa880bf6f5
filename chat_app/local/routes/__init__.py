"""The HTTP routes of the DeerFlow dialect."""
