"""What a check is, and the rows that the checks use."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.registry import Plugin

Test = Callable[[Plugin[Any]], None]


class Fault(Exception):
    """A plugin did what its protocol forbids."""


@attrs.frozen
class Check:
    name: str
    remedy: str
    test: Test


def check(remedy: str) -> Callable[[Test], Check]:
    """Make a check of a function that raises where the plugin is at fault."""
    return lambda test: Check(test.__name__.replace("_", " "), remedy, test)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Fault(fault)


def three_groups(coded: bool = False) -> tuple[FloatArray, IntArray]:
    """Sixty rows in three clear groups, and each row's group. `coded` rows suit categories too."""
    random = np.random.default_rng(0)
    groups = random.permutation(np.arange(60) % 3)
    if coded:
        strays = random.random((60, 8)) < 0.06
        return np.where(strays, 3.0, groups[:, None]), groups
    centers = np.array([[1.0, 2.0], [7.0, 3.0], [4.0, 8.0]])
    return centers[groups] + 0.5 * random.normal(size=(60, 2)), groups
