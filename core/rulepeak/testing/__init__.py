"""A kit for testing plugins."""
