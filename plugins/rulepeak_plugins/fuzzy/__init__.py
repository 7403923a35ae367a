"""Fuzzy c-means, and the methods that find centres as peaks of potential."""
