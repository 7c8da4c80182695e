"""Other libraries' interfaces. Each module replaces its namesake by a change of import."""
