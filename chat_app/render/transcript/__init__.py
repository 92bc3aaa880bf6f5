"""Turns as rows."""
