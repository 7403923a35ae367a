"""Learners of Takagi-Sugeno-Kang rules."""
