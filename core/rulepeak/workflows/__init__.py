"""Whole jobs as plain functions that return result objects."""
