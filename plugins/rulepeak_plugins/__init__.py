"""The built-in clusterers, indices and rule learners."""
