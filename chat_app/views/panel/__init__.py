"""The file panel of one tab."""
