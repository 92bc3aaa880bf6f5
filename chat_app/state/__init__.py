"""Reflex state classes. Every event handler is made with `access.handler`."""
