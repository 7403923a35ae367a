"""Cluster centres for rules to start from, by any clusterer."""

from typing import Any

import numpy as np
from sklearn.base import clone

from rulepeak.arrays import FloatArray
from rulepeak.errors import DataError
from rulepeak.registry import default_registry
from rulepeak.specs import ClustererSpec


def find_centers(clusterer: Any, scaled: FloatArray, radius: float) -> FloatArray:
    """The clusterer's centres on rows that are already scaled, or else its clusters' means."""
    if isinstance(clusterer, str):
        clusterer = default_registry().find(ClustererSpec, clusterer).create()
    clusterer = clone(clusterer, safe=False)
    for name, value in {"radius": radius, "scale": "none"}.items():
        if hasattr(clusterer, name):
            setattr(clusterer, name, value)
    labels = np.asarray(clusterer.fit(scaled).labels_)
    if (centers := getattr(clusterer, "cluster_centers_", None)) is not None:
        return np.asarray(centers, dtype=np.float64)
    if labels.max() < 0:
        raise DataError(f"{type(clusterer).__name__} found only noise, so no rule can start.")
    return np.array(
        [scaled[labels == label].mean(axis=0) for label in np.unique(labels[labels >= 0])]
    )
