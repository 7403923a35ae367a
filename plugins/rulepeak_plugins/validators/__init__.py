"""Indices that score a partition."""
