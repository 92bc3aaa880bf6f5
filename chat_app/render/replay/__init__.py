"""A run as the inspector shows it."""
