"""What DBSCAN and OPTICS share: the choice of eps, and the step from core points to clusters."""

from typing import Any, Literal, TypeAlias

import numpy as np

from rulepeak.arrays import BoolArray, FloatArray, IntArray
from rulepeak.clustering import Clustering
from rulepeak.distances.neighbours import Neighbours
from rulepeak.parameters import parameter

Length: TypeAlias = float | Literal["auto"] | None


def eps() -> Any:
    return parameter("auto", "Rows at most this far apart are neighbours.", at_least=0)


def min_samples() -> Any:
    return parameter(5, "A core point has this many neighbours, itself included.", at_least=1)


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


def with_borders(
    search: Neighbours, labels: IntArray, core: BoolArray, candidates: BoolArray, eps: float
) -> Clustering:
    """Give each of the `candidates` the label of its nearest core point within `eps`, if any."""
    exemplars, rows = np.flatnonzero(core), np.flatnonzero(candidates)
    if len(exemplars) and len(rows):
        nearest = search.nearest(search.points, eps, rows, search.mask(core))[0][rows]
        labels[rows] = np.where(nearest < 0, -1, labels[nearest])
    return Clustering(labels, exemplars=exemplars, reach=eps)
