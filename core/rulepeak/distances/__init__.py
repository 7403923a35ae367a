"""Distances between rows, in blocks and on several threads."""
