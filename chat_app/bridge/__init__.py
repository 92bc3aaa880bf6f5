"""The way to an agent backend: one interface, a module per dialect, and frames turned into redacted events."""
