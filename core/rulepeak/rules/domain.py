"""The rows that a fuzzy engine scores exactly.

Engines multiply memberships as they are, so far from every rule the products underflow.
"""

from rulepeak.arrays import BoolArray
from rulepeak.rules.evaluator import Scores

#: fuzzylite drops a rule that fires below 1e-6. With this weight on every rule, that is 34.3
#: widths away.
RULE_WEIGHT = 1e250
#: With the nearest rule this close, a rule that the engine drops had a share below 1e-19.
DOMAIN_WIDTHS = 33
#: The strength at which a row's strongest rule must fire, as a logarithm.
LEAST_LOG_STRENGTH = -(DOMAIN_WIDTHS**2) / 2


def outside_domain(scores: Scores) -> BoolArray:
    """Whether each row is too far from every rule for an FCL or FIS engine."""
    return scores.peak < LEAST_LOG_STRENGTH
