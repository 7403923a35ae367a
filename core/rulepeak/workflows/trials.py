"""One clusterer with one set of parameters, run on a prepared table and scored."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.clustering import BaseClusterer, MetricClusterer
from rulepeak.distances.metrics import EUCLIDEAN
from rulepeak.distances.points import Points
from rulepeak.errors import ParameterError, PluginError, RulepeakError
from rulepeak.parameters import declared_parameters
from rulepeak.registry import Plugin
from rulepeak.specs import ClustererSpec, ValidatorSpec
from rulepeak.validation import Partition
from rulepeak.workflows.preparation import Preparation

#: In a sweep, indices whose time grows as n squared are taken on this many rows.
INDEX_SAMPLE = 10_000

Index = Plugin[ValidatorSpec]


@attrs.frozen(eq=False)
class Candidate:
    """A clusterer, with the parameters that the user or a sweep gave it."""

    name: str
    plugin: Plugin[ClustererSpec] = attrs.field(repr=False)
    parameters: Mapping[str, Any] = attrs.field(factory=dict)

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{n}={value}" for n, value in self.parameters.items())])

    def takes(self, name: str) -> bool:
        return name in declared_parameters(self.plugin.load())

    def default(self, name: str) -> Any:
        declared = declared_parameters(self.plugin.load())[name]
        return self.plugin.spec.defaults.get(name, declared.default)

    @property
    def k_name(self) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        return next(filter(self.takes, ("n_clusters", "n_components")), None)

    @property
    def k(self) -> int | None:
        k: int | None = self.parameters.get(self.k_name or "")
        return k

    @property
    def needs_k(self) -> bool:
        """Whether the number of clusters is neither given, nor found by the algorithm."""
        name = self.k_name
        return name is not None and name not in self.parameters and self.default(name) is not None

    def with_k(self, k: int) -> "Candidate":
        if self.k_name is None:
            raise ParameterError(f"{self.name} finds the number of clusters itself. Leave out k.")
        return attrs.evolve(self, parameters={self.k_name: k, **self.parameters})

    @property
    def reads_tables(self) -> bool:
        """Whether it scales and encodes a table itself. Any other is given a ready matrix."""
        loaded = self.plugin.load()
        return isinstance(loaded, type) and issubclass(loaded, BaseClusterer)

    @property
    def takes_metric(self) -> bool:
        return self.reads_tables and issubclass(self.plugin.load(), MetricClusterer)

    @property
    def needs_vectors(self) -> bool:
        """Whether it can only measure numbers by Euclidean distance."""
        ward = self.parameters.get("linkage") == "ward"
        categories = self.reads_tables and "categories" in self.plugin.spec.abilities
        return ward or not (self.takes_metric or categories)

    @property
    def _takes_gaps(self) -> bool:
        if self.reads_tables:
            return bool(self.plugin.load().takes_gaps)
        return "gaps" in self.plugin.spec.abilities

    def caveats(self, prepared: Preparation) -> list[str]:
        """How this clusterer's view of the table differs from the common distance's."""
        if prepared.metric == "euclidean" or not self.needs_vectors:
            return []
        filled = ", with gaps filled" if prepared.has_gaps and not self._takes_gaps else ""
        return [f"{self.name} works on {prepared.scale}-scaled numbers and 0/1 columns{filled}."]

    def fit(self, prepared: Preparation) -> tuple[Any, IntArray]:
        """The fitted clusterer, and its labels. It gets the table in the best form it takes."""
        self.plugin.spec.require_memory(len(prepared.table))
        chosen: dict[str, Any] = {"scale": prepared.scale} if self.reads_tables else {}
        if self.takes("random_state") and self.default("random_state") is None:
            chosen["random_state"] = 0
        data: Any
        if self.takes_metric and not (self.needs_vectors and prepared.metric != "precomputed"):
            chosen |= {"metric": prepared.metric, "weights": prepared.weights, "p": prepared.p}
            data = prepared.measured
        elif prepared.metric == "precomputed":
            raise ParameterError(f"{self.name} needs the rows themselves, not their distances.")
        elif self.reads_tables:
            data = prepared.table if self._takes_gaps else prepared.filled
        else:
            data = prepared.matrix(gaps=self._takes_gaps)
        clusterer = self.plugin.create(**{**chosen, **self.parameters})
        with self.plugin.blamed():
            labels = np.asarray(clusterer.fit_predict(data))
        if labels.shape != (len(prepared.table),) or labels.dtype.kind not in "iu":
            raise PluginError(f"{self.name} did not give each row a whole number as its label.")
        # scikit-learn's HDBSCAN has further negative labels, for kinds of noise.
        return clusterer, np.maximum(labels.astype(np.intp), -1)


@attrs.frozen(eq=False)
class Trial:
    """What became of one candidate."""

    candidate: Candidate
    #: Why there is no result, if there is none.
    error: RulepeakError | None = None
    #: The number of rows in each cluster, and of those in none.
    sizes: tuple[int, ...] = ()
    noise: int = 0
    #: Each index's value by name; NaN where it is undefined.
    scores: Mapping[str, float] = attrs.field(factory=dict)
    #: Why an index is undefined, by name.
    reasons: Mapping[str, str] = attrs.field(factory=dict)
    seconds: float = 0.0
    #: The mean adjusted Rand index between the clusters and those of resampled rows.
    stability: float = math.nan

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def noise_share(self) -> float:
        return self.noise / max(1, self.noise + sum(self.sizes))

    @property
    def remarks(self) -> list[str]:
        """What a reader of the scores should also know."""
        if self.error:
            return [str(self.error)]
        remarks = list(dict.fromkeys(self.reasons.values()))
        if singletons := self.sizes.count(1):
            many = f"{singletons} clusters are single rows" if singletons > 1 else ""
            remarks.append(f"{many or 'One cluster is a single row'}: look for outliers.")
        return remarks

    def as_dict(self) -> dict[str, Any]:
        """The trial as plain values."""
        return {
            "algorithm": self.candidate.name,
            "parameters": dict(self.candidate.parameters),
            "clusters": self.n_clusters,
            "sizes": self.sizes,
            "noise_share": self.noise_share,
            **self.scores,
            "stability": self.stability,
            "seconds": self.seconds,
            "remarks": self.remarks,
        }


@attrs.frozen(eq=False)
class Run:
    """A trial, with the fitted clusterer and the labels that it gave."""

    trial: Trial
    clusterer: Any = None
    labels: IntArray = attrs.field(factory=partial(np.empty, 0, np.intp), repr=False)

    @property
    def memberships(self) -> FloatArray | None:
        return getattr(self.clusterer, "memberships_", None)


def run(
    candidate: Candidate,
    prepared: Preparation,
    indices: Mapping[str, Index],
    truth: Sequence[str] | None = None,
    earlier: Run | None = None,
) -> Run:
    """Fit and score a candidate. `earlier` is the same at another k; its tree may be recut."""
    start = time.perf_counter()
    try:
        if earlier and candidate.k and hasattr(earlier.clusterer, "recut"):
            clusterer = earlier.clusterer.recut(candidate.k)
            labels = clusterer.labels_
        else:
            clusterer, labels = candidate.fit(prepared)
        seconds = time.perf_counter() - start
        memberships = getattr(clusterer, "memberships_", None)
        partition = Partition(labels, points=prepared.points, memberships=memberships, truth=truth)
    except RulepeakError as error:
        return Run(Trial(candidate, error, scores=dict.fromkeys(indices, math.nan)))
    scores, reasons = score(partition, indices, INDEX_SAMPLE)
    sizes, noise = tuple(partition.sizes.tolist()), int((labels < 0).sum())
    return Run(Trial(candidate, None, sizes, noise, scores, reasons, seconds), clusterer, labels)


def score(
    partition: Partition, indices: Mapping[str, Index], sample: int | None = None
) -> tuple[dict[str, float], dict[str, str]]:
    """Each index's value, NaN where it has none; and the reasons for those."""
    sampled = partition.sample(sample) if sample else partition
    scores, reasons = {}, {}
    for name, index in indices.items():
        try:
            with index.blamed():
                part = sampled if sample and _needs_pairs(index, partition.points) else partition
                scores[name] = float(index.create()(part))
        except RulepeakError as error:
            scores[name], reasons[name] = math.nan, str(error)
    return scores, reasons


def _needs_pairs(index: Index, points: Points) -> bool:
    """Whether its time grows as n squared. Only Euclidean sums of squares come from means."""
    needs = index.spec.needs
    return "distances" in needs or ("data" in needs and points.metric.code != EUCLIDEAN)


def sampling_notes(prepared: Preparation, indices: Mapping[str, Index]) -> list[str]:
    sampled = [name for name, index in indices.items() if _needs_pairs(index, prepared.points)]
    if len(prepared.table) <= INDEX_SAMPLE or not sampled:
        return []
    return [f"Taken on a sample of {INDEX_SAMPLE:,} rows: {', '.join(sampled)}."]


def merit(trial: Trial, name: str, index: Index) -> float:
    """The trial's score, turned so that more is better and an undefined one is worst."""
    value = trial.scores[name]
    return -math.inf if math.isnan(value) else value if index.spec.higher_is_better else -value


def k_values(n_clusters: int | Iterable[int] | None, prepared: Preparation) -> list[int]:
    """The numbers of clusters to try: as given, or else 2 to 8 as far as the rows allow."""
    if n_clusters is None:
        distinct = prepared.points.count_distinct(8)
        return list(range(2, min(8, distinct, len(prepared.table) - 1) + 1)) or [1]
    values = list(n_clusters) if isinstance(n_clusters, Iterable) else [n_clusters]
    if not values:
        raise ParameterError("The range of k is empty. Write it from low to high, as in 2:8.")
    return values
