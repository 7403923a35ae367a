"""The built-in export formats."""
