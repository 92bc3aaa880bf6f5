"""DeerFlow's gateway, and the built-in backend, which imitates it."""
