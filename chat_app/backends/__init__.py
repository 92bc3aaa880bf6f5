"""Other people's wire formats. Nothing outside this package knows which backend it has."""
