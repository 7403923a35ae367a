"""The conformance kit: checks that a plugin keeps its protocol.

>>> check_plugin("kmeans")
"""

from rulepeak.testing.kit import Outcome, check_plugin, run_checks

__all__ = ["Outcome", "check_plugin", "run_checks"]
