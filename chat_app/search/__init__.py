"""Full-text search across a user's threads."""
