"""Plain HTTP: the request guard, health and the built frontend."""
