"""The checks of the Clusterer protocol."""

import pickle
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

from rulepeak.arrays import FloatArray
from rulepeak.errors import RulepeakError
from rulepeak.protocols import Clusterer
from rulepeak.registry import Plugin
from rulepeak.specs import ClustererSpec
from rulepeak.testing.checks import Fault, check, require, three_groups

Subject: TypeAlias = Plugin[ClustererSpec]


def _rows(plugin: Subject) -> FloatArray:
    return three_groups(coded="categories" in plugin.spec.abilities)[0]


def _create(plugin: Subject) -> Any:
    names = {parameter.name for parameter in plugin.parameters()}
    wanted = {"n_clusters": 3, "random_state": 0}
    return plugin.create(**{name: value for name, value in wanted.items() if name in names})


def _fitted(plugin: Subject, X: FloatArray | None = None) -> Any:
    clusterer = _create(plugin)
    clusterer.fit(_rows(plugin) if X is None else X)
    return clusterer


@check("Subclass rulepeak.clustering.BaseClusterer, or follow scikit-learn's estimator contract.")
def interface(plugin: Subject) -> None:
    clusterer, X = _create(plugin), _rows(plugin)
    require(isinstance(clusterer, Clusterer), "It needs both fit and fit_predict.")
    require(clusterer.fit(X) is clusterer, "fit does not return self.")
    labels = clone(_create(plugin), safe=False).fit_predict(X)
    require(np.shape(labels) == (len(X),), "fit_predict does not return a label for each row.")


@check("Set labels_ to an integer array with 0..k-1 for clusters and -1 for noise.")
def label_conventions(plugin: Subject) -> None:
    labels = _fitted(plugin).labels_
    require(isinstance(labels, np.ndarray), f"labels_ is a {type(labels).__name__}.")
    require(labels.dtype.kind == "i", f"labels_ holds {labels.dtype}.")
    require(labels.shape == (len(_rows(plugin)),), f"labels_ has shape {labels.shape}.")
    used = np.unique(labels[labels != -1]).tolist()
    require(used == list(range(len(used))), f"The clusters are numbered {used}.")


@check("Draw from np.random.default_rng(self.random_state) in fit, and keep no state between fits.")
def repeatability(plugin: Subject) -> None:
    X, state = _rows(plugin), pickle.dumps(np.random.get_state())
    clusterer = _fitted(plugin)
    first = np.array(clusterer.labels_)
    require(pickle.dumps(np.random.get_state()) == state, "fit uses NumPy's global generator.")
    require(np.array_equal(first, _create(plugin).fit_predict(X)), "Two fits differ.")
    clusterer.fit(X[::2].copy())
    clusterer.fit(X)
    require(np.array_equal(first, clusterer.labels_), "An earlier fit changes a later one.")


@check("Copy X before changing it in place.")
def unchanged_input(plugin: Subject) -> None:
    X = _rows(plugin)
    clusterer = _fitted(plugin, X)
    if "predict" in plugin.spec.abilities and hasattr(clusterer, "predict"):
        clusterer.predict(X)
    require(np.array_equal(X, _rows(plugin)), "The caller's array was changed.")


@check("Keep only plain values and arrays on the instance: no lambda, lock or open file.")
def pickling(plugin: Subject) -> None:
    clusterer = _fitted(plugin)
    restored, X = pickle.loads(pickle.dumps(clusterer)), _rows(plugin)
    require(np.array_equal(restored.labels_, clusterer.labels_), "labels_ is lost in a pickle.")
    if "predict" in plugin.spec.abilities and hasattr(clusterer, "predict"):
        require(np.array_equal(restored.predict(X), clusterer.predict(X)), "predict changes.")


@check("Raise ValueError for such input; sklearn.utils.validation.validate_data does it for you.")
def clean_errors(plugin: Subject) -> None:
    X = _rows(plugin)
    wrong = {"a table with no rows": X[:0], "a one-dimensional array": X[:, 0]}
    if "gaps" not in plugin.spec.abilities:
        wrong["NaN, though its spec lacks the gaps ability"] = _with_gap(X)
    for what, rows in wrong.items():
        try:
            _fitted(plugin, rows)
        except (ValueError, RulepeakError):
            continue
        except Exception as error:
            raise Fault(f"It raises {type(error).__name__} for {what}.") from error
        raise Fault(f"It accepts {what}.")


def _with_gap(X: FloatArray) -> FloatArray:
    X = X.copy()
    X[5, 0] = np.nan
    return X


def _predicts(plugin: Subject, clusterer: Any) -> bool:
    X = _rows(plugin)
    batch = np.asarray(clusterer.predict(X))
    alone = [clusterer.predict(X[row : row + 1])[0] for row in range(10)]
    known = np.isin(batch, [-1, *clusterer.labels_]).all()
    agreed = np.mean(batch == clusterer.labels_) > 0.8
    return bool(batch.shape == (len(X),) and known and agreed and batch[:10].tolist() == alone)


def _has_centers(plugin: Subject, clusterer: Any) -> bool:
    centers = np.asarray(clusterer.cluster_centers_)
    return len(centers) > clusterer.labels_.max() and centers.shape[1:] == _rows(plugin).shape[1:]


def _has_memberships(plugin: Subject, clusterer: Any) -> bool:
    degrees = np.asarray(clusterer.memberships_)
    shaped = len(degrees) == len(clusterer.labels_) and degrees.shape[1] > clusterer.labels_.max()
    return bool(shaped and degrees.min() >= 0 and np.allclose(degrees.sum(axis=1), 1))


def _takes_gaps(plugin: Subject, _: Any) -> bool:
    clusterer = _create(plugin)
    if hasattr(clusterer, "metric") and hasattr(clusterer, "kinds"):
        clusterer.metric = "gower"
    return len(clusterer.fit_predict(_with_gap(_rows(plugin)))) == len(_rows(plugin))


def _learns_in_parts(plugin: Subject, _: Any) -> bool:
    clusterer, X = _create(plugin), _rows(plugin)
    return clusterer.partial_fit(X[:30]).partial_fit(X[30:]) is clusterer


_ABILITIES: dict[str, tuple[Callable[[Subject, Any], bool], str]] = {
    "predict": (_predicts, "predict must label rows as fit did, each row alone as in a batch"),
    "centers": (_has_centers, "cluster_centers_ must have a row for each cluster"),
    "memberships": (_has_memberships, "memberships_ must be rows by clusters, adding up to 1"),
    "gaps": (_takes_gaps, "fit must take NaN"),
    "partial_fit": (_learns_in_parts, "partial_fit must take batch after batch, and return self"),
}


@check("Make the spec's abilities say what the clusterer really does.")
def declared_abilities(plugin: Subject) -> None:
    clusterer, abilities = _fitted(plugin), plugin.spec.abilities
    require("noise" in abilities or min(clusterer.labels_) >= 0, "It gives -1 without `noise`.")
    for ability in set(abilities) & _ABILITIES.keys():
        test, meaning = _ABILITIES[ability]
        try:
            holds = test(plugin, clusterer)
        except Exception as error:
            raise Fault(f"For `{ability}`, {meaning}: {type(error).__name__}: {error}") from error
        require(holds, f"For `{ability}`, {meaning}.")


CHECKS = (
    interface,
    label_conventions,
    repeatability,
    unchanged_input,
    pickling,
    clean_errors,
    declared_abilities,
)
