"""Threadfold: a browser UI for long-running AI agents."""
