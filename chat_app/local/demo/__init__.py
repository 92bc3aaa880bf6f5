"""The scripted model that plays when no real one is given."""
