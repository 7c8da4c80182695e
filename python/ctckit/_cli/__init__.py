"""The `ctckit` command."""
