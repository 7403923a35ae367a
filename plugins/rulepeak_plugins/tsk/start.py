"""The first draft of short rules: one for each cluster, naming what sets that cluster apart."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from rulepeak.arrays import FloatArray, IntArray
from rulepeak_plugins.tsk.centers import OnlyNoiseError, find_centers, has_radius
from rulepeak_plugins.tsk.design import Rows
from rulepeak_plugins.tsk.draft import Draft, Parameter, levels, numeric
from rulepeak_plugins.tsk.form import Form
from rulepeak_plugins.tsk.kernels import ABOUT, HIGH, LOW

#: The clusterer sees this many principal components, which even a grid method can take.
_MOST_DIMENSIONS = 8


def cluster_rows(
    form: Form, rows: Rows, relevance: FloatArray, clusterer: Any, count: int, radius: float | None
) -> tuple[IntArray, float]:
    """Each row's cluster, out of at most `count`; and the radius that found them.

    The clusterer sees the targets too, and each input in proportion to its relevance.
    """
    blocks = []
    for axis, values, weight in zip(form.design.axes, rows.values, relevance, strict=True):
        block = (
            values[None].clip(-3, 3)
            if axis.codes is None
            else values == np.arange(axis.n_codes)[:, None]
        )
        blocks.append(_spread(block) * weight**0.5)
    points = np.vstack([_spread(np.vstack(blocks)), _spread(rows.targets)]).T
    points -= points.mean(axis=0)
    if points.shape[1] > _MOST_DIMENSIONS:
        points = points @ np.linalg.svd(points, full_matrices=False)[2][:_MOST_DIMENSIONS].T
    points = np.ascontiguousarray(points - points.min(axis=0)) / (
        np.ptp(points, axis=0).max() or 1.0
    )
    size = float(np.sqrt(points.var(axis=0).sum())) or 1.0
    reach = radius or float(f"{size:.2g}")
    try:
        centers = find_centers(clusterer, points, reach, count)
    except OnlyNoiseError:  # the search will split one rule into more
        centers = points[:1]
    while radius is None and len(centers) < count and reach > 0.2 * size and has_radius(clusterer):
        reach = float(f"{0.8 * reach:.2g}")
        centers = find_centers(clusterer, points, reach, count)
    labels = cdist(points, centers[:count]).argmin(axis=1)
    if form.n_classes > 2 or (form.n_classes and rows.mean_target.min() < 0.2):
        # A small class may have no peak of its own, and still needs a rule.
        classes = (
            rows.targets / rows.targets.mean(axis=1, keepdims=True).clip(min=1e-9) ** 0.5
        ).argmax(axis=0)
        covered = {np.bincount(classes[labels == k]).argmax() for k in np.unique(labels)}
        for code in set(classes.tolist()) - covered:
            labels[classes == code] = count + code
    return np.unique(labels, return_inverse=True)[1], reach


def first_draft(
    form: Form, rows: Rows, labels: IntArray, relevance: FloatArray, n_conditions: int
) -> Draft:
    n_rules, parameters = int(labels.max()) + 1, []
    for rule in range(n_rules):
        described = [
            _describe(form, rule, j, values, labels) for j, values in enumerate(rows.values)
        ]
        merits = np.array([merit for merit, _ in described]) * relevance**0.5
        for j in np.argsort(-merits, kind="stable")[:n_conditions]:
            parameters += described[j][1]
        parameters += form.then(rule)
    return Draft(n_rules).plus(parameters + form.shared_part())


def _spread(block: Any) -> FloatArray:
    """`block`, scaled so that its variances add up to 1."""
    scaled: FloatArray = block / (np.sqrt(block.var(axis=1).sum()) or 1.0)
    return scaled


def _describe(
    form: Form, rule: int, j: int, values: FloatArray, labels: IntArray
) -> tuple[float, list[Parameter]]:
    """A condition on axis `j` that suits a cluster, and how far it sets the cluster apart."""
    inside = values[labels == rule]
    if size := form.design.axes[j].n_codes:
        here, usual = (
            (np.bincount(v.astype(np.intp), minlength=size) + 1) / (len(v) + size)
            for v in (inside, values)
        )
        return float(np.abs(here - usual).sum()), levels(
            rule, j, (0.7 * np.log(here / usual)).clip(-1.5, 1.5)
        )
    values, inside = values.clip(-3, 3), inside.clip(-3, 3)
    center = float(inside.mean())
    shift = (center - values.mean()) / (values.std() or 1.0)
    kind = HIGH if shift > 0 else LOW
    if (
        len(form.design.axes) <= 2
        and inside.min() > form.reach[ABOUT, j, 0]
        and inside.max() < form.reach[ABOUT, j, 1]
    ):
        kind = ABOUT
    return abs(shift), numeric(kind, rule, j, center, 1.0)
