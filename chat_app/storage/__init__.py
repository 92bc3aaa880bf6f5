"""Tables, migrations and the run log."""
