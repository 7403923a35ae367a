"""Clusterers that split the rows around k centres or medoids."""
