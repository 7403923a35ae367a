"""Distances between rows, in blocks and on several threads.

Names resolve on first use, so that the thread pool can be imported without Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulepeak.distances.pairwise import pairwise_distances as pairwise_distances
    from rulepeak.distances.points import Points as Points
    from rulepeak.distances.space import Space as Space

_HOMES = {"pairwise_distances": "pairwise", "Points": "points", "Space": "space"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
