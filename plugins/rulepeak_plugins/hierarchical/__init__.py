"""Clusterers that merge or split groups of rows step by step."""
