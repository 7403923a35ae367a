"""What DBSCAN and OPTICS share: the choice of eps, and the step from core points to clusters."""

from typing import Any, Literal, TypeAlias

import numpy as np

from rulepeak.arrays import BoolArray, FloatArray, IntArray
from rulepeak.distances.neighbours import Neighbours
from rulepeak.parameters import parameter

Length: TypeAlias = float | Literal["auto"] | None


def eps() -> Any:
    return parameter("auto", "Rows at most this far apart are neighbours.", at_least=0)


def choose_eps(curve: FloatArray, notes: list[str], most: float = np.inf) -> float:
    """A little above the knee of the sorted k-distances, where they fall most below their chord.

    At the knee itself, a cluster of even density is still apt to break apart.
    """
    curve = curve[np.isfinite(curve)]
    if not len(curve):
        notes.append("No row has min_samples neighbours, so all are noise.")
        return 0.0
    chord = np.linspace(curve[0], curve[-1], len(curve))
    half = len(curve) // 2
    knee = float(curve[half + (chord - curve)[half:].argmax()])
    eps = min(knee + 0.4 * (knee - float(curve[half])), most)
    notes.append(f"Chose eps {eps:.3g}, just above the knee of the k-distance curve.")
    return eps


def join_borders(
    search: Neighbours, labels: IntArray, core: IntArray, candidates: BoolArray, eps: float
) -> None:
    """Give each of the `candidates` the label of its nearest row in the mask `core`, within eps."""
    rows = candidates.nonzero()[0]
    if len(rows):
        nearest, _ = search.nearest(search.points, eps, rows, core)
        labels[rows] = np.where(nearest < 0, -1, labels[nearest])
