"""Draw every built-in clusterer on the shape sets: `python -m benchmarks.gallery`."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import rulepeak as rp
from benchmarks.inputs import SHARED_DATA
from rulepeak.registry import Plugin, Registry
from rulepeak.report.drawing import COLORS
from rulepeak.specs import ClustererSpec

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "shapes.png"
SETS = {
    "aggregation": "aggregation",
    "compound": "compound",
    "jain": "jain",
    "spiral": "spiral",
    "target": "target",
    "atom": "atom (3-D)",
    "chainlink": "chainlink (3-D)",
    "chameleon_t4_8k": "t4.8k",
    "chameleon_t7_10k": "t7.10k",
    "chameleon_t8_8k": "t8.8k",
}
#: Past the colours, the marker tells clusters apart.
_MARKERS = "os^"
#: Inches: a panel's side, the margin for the rows' names, and that for the sets'.
_PANEL, _LEFT, _TOP = 1.2, 1.15, 0.3


def _panel(ax: Axes, X: Any, labels: Any, caption: str, bold: bool = False) -> None:
    size = 4.5 if len(X) < 2000 else 0.9
    # A slanted view keeps the 3-D sets' clusters from hiding each other.
    x, y = X.T if X.shape[1] == 2 else (X[:, 0] + 0.5 * X[:, 2], X[:, 1] + 0.3 * X[:, 2])
    ax.scatter(x[labels < 0], y[labels < 0], size, "#c4c4c4", linewidths=0)
    clusters, counts = np.unique(labels[labels >= 0], return_counts=True)
    for rank, cluster in enumerate(clusters[(-counts).argsort(kind="stable")]):
        turn, color = divmod(rank, len(COLORS))
        rows, marker = labels == cluster, _MARKERS[turn % len(_MARKERS)]
        shade = 0.4 if turn % 2 else 1
        ax.scatter(x[rows], y[rows], size, COLORS[color], marker=marker, linewidths=0, alpha=shade)
    ax.set_axis_off()
    weight = "bold" if bold else "normal"
    ax.text(
        0.5, -0.02, caption, transform=ax.transAxes, ha="center", va="top", size=8, weight=weight
    )


def _draw_result(ax: Axes, plugin: Plugin[ClustererSpec], X: Any, truth: Any) -> float:
    model = plugin.create()
    if "n_clusters" in model.get_params():
        model.set_params(n_clusters=int(truth.max()) + 1)
    try:
        labels = model.fit(X).labels_
    except rp.RulepeakError:
        _panel(ax, X, np.full(len(X), -1), "refused")
        return np.nan
    # Each row that is wrongly called noise counts as a cluster of its own.
    apart = np.where(labels < 0, len(X) + np.arange(len(X)), labels)
    score: float = rp.validate("adjusted_rand", labels=apart[truth >= 0], truth=truth[truth >= 0])
    _panel(ax, X, labels, f"{round(score, 2) + 0:.2f}  (k = {labels.max() + 1})", score >= 0.95)
    return score


def main() -> None:
    plugins = [
        plugin
        for plugin in Registry.installed().plugins(ClustererSpec)
        if plugin.builtin and str(plugin.spec.target).startswith("rulepeak_plugins.")
    ]
    plugins.sort(key=lambda plugin: str(plugin.spec.target))  # by family
    width, height = _LEFT + _PANEL * len(SETS), _TOP + _PANEL * (len(plugins) + 1)
    figure = Figure((width, height), dpi=110)
    axes = figure.subplots(len(plugins) + 1, len(SETS))
    figure.subplots_adjust(_LEFT / width, 0.2 / height, 0.995, 1 - _TOP / height, 0.08, 0.25)
    scores = np.empty((len(plugins), len(SETS)))
    for column, (name, title) in enumerate(SETS.items()):
        data = np.loadtxt(SHARED_DATA / "shapes" / f"{name}.csv", delimiter=",", skiprows=1)
        X, truth = data[:, :-1], data[:, -1].astype(int) - 1
        axes[0, column].set_title(title, size=10)
        _panel(axes[0, column], X, truth, f"k = {truth.max() + 1}")
        for row, plugin in enumerate(plugins):
            scores[row, column] = _draw_result(axes[row + 1, column], plugin, X, truth)
    names = [plugin.spec.name for plugin in plugins]
    for ax, name in zip(axes[:, 0], ["reference", *names], strict=True):
        ax.text(-0.08, 0.5, name, transform=ax.transAxes, ha="right", va="center", size=11)
    for name, row_scores in zip(names, scores, strict=True):
        print(f"{name:12}", *(f"{score:5.2f}" for score in row_scores))
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png")
    PICTURE.parent.mkdir(exist_ok=True)
    # A palette keeps the file under a megabyte.
    picture = Image.open(drawn).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
    picture.save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
