"""What lives as long as a tab."""
