"""Cluster centres for rules to start from, by any clusterer."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import clone

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.errors import DataError, PluginError, RulepeakError
from rulepeak.registry import default_registry
from rulepeak.specs import ClustererSpec

_COUNTS = ("n_clusters", "n_components")


class OnlyNoiseError(DataError):
    """The clusterer put no row in any cluster."""


def find_centers(
    clusterer: Any, scaled: FloatArray, radius: float, count: int | None = None
) -> FloatArray:
    """The clusterer's centres on rows that are already scaled, or else its clusters' means.

    One with a radius is given `radius`, and its centres keep their order. Any other is asked for
    `count` clusters, unless its caller chose a number, and its largest clusters come first.
    """
    clusterer = _fresh(clusterer)
    settings: dict[str, object] = {"radius": radius, "scale": "none"}
    if count and not hasattr(clusterer, "radius"):
        count = min(count, len(np.unique(scaled[: 50 * count], axis=0)))
        settings |= {name: count for name in _COUNTS if _is_default(clusterer, name)}
    for name, value in settings.items():
        if hasattr(clusterer, name):
            setattr(clusterer, name, value)
    labels = _labels(clusterer, scaled)
    found, sizes = np.unique(labels[labels >= 0], return_counts=True)
    if not len(found):
        raise OnlyNoiseError(
            f"{type(clusterer).__name__} found only noise, so no rule can start. "
            "Loosen its settings, or choose another clusterer."
        )
    centers = getattr(clusterer, "cluster_centers_", None)
    if centers is not None and hasattr(clusterer, "radius"):
        return np.asarray(centers, dtype=np.float64)
    largest = found[np.argsort(-sizes, kind="stable")]
    if centers is not None and len(centers) > found.max():
        return np.array([centers[label] for label in largest], dtype=np.float64)
    return np.array([scaled[labels == label].mean(axis=0) for label in largest])


def has_radius(clusterer: Any) -> bool:
    return hasattr(_fresh(clusterer), "radius")


def _labels(clusterer: Any, scaled: FloatArray) -> IntArray:
    name = type(clusterer).__name__
    try:
        labels = np.asarray(clusterer.fit_predict(scaled))
    except RulepeakError:
        raise
    except Exception as error:
        raise PluginError(
            f"The clusterer {name} failed: {type(error).__name__}: {error}"
        ) from error
    if labels.shape != (len(scaled),) or labels.dtype.kind not in "iu":
        raise PluginError(
            f"The clusterer {name} must give each of the {len(scaled):,} rows a whole number."
        )
    return labels


def _fresh(clusterer: Any) -> Any:
    if isinstance(clusterer, str):
        return default_registry().find(ClustererSpec, clusterer).create()
    return clone(clusterer, safe=False)


def _is_default(clusterer: Any, name: str) -> bool:
    declared = inspect.signature(type(clusterer)).parameters.get(name)
    if getattr(clusterer, "distance_threshold", None) is not None:
        return False
    return declared is not None and getattr(clusterer, name, None) == declared.default
