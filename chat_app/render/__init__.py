"""Folded threads as rows, and rows as patches. No I/O, clock or framework."""
