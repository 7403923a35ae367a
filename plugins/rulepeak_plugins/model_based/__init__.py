"""Clusterers that fit a model of the rows."""
