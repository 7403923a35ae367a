"""What a draft's parameters may be: its linear features, and the bounds and priors that keep
its conditions true to their words."""

import math
from functools import cached_property

import attrs
import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak_plugins.tsk.design import Design
from rulepeak_plugins.tsk.draft import SHARED, Draft, Parameter
from rulepeak_plugins.tsk.kernels import ABOUT, DEGREE, HIGH, LOW, ODDS, TERM, WIDTH
from rulepeak_plugins.tsk.tunables import T

LEAST_DEGREE = 0.01


@attrs.frozen
class Feature:
    """What a linear term multiplies: an axis or, given `code`, 1 at that level; then rescaled."""

    axis: int
    code: int | None = None
    offset: float = 0.0
    spread: float = 1.0


@attrs.frozen(eq=False)
class Prior:
    """For each parameter, a Gaussian prior and bounds."""

    mean: FloatArray
    precision: FloatArray
    low: FloatArray
    high: FloatArray

    def penalty(self, theta: FloatArray) -> float:
        return 0.5 * float(self.precision @ (theta - self.mean) ** 2)


@attrs.frozen(eq=False)
class Form:
    design: Design
    order: int

    @property
    def n_classes(self) -> int:
        return self.design.n_classes

    @property
    def gives_probabilities(self) -> bool:
        """Whether each THEN is a probability, not a linear score."""
        return bool(self.n_classes) and not self.order

    @property
    def n_outputs(self) -> int:
        """How many values are tuned in each THEN."""
        return self.n_classes if self.n_classes > 2 and self.order else 1

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The first is the constant."""
        features = [Feature(-1)]
        for j, axis in enumerate(self.design.axes if self.order else ()):
            values = self.design.rows.values[j]
            if axis.codes is None:
                features.append(Feature(j))
            elif axis.input.column.kind == "ordinal" and axis.n_codes == len(axis.codes):
                features.append(Feature(j, None, float(values.mean()), float(values.std())))
            else:
                alone = np.flatnonzero(np.bincount(axis.codes) == 1)
                features += [
                    Feature(j, c, float((values == c).mean()), 0.5)
                    for c in alone[alone > 0].tolist()
                ]
        return tuple(features)

    def then(self, rule: int, feature: int = 0) -> list[Parameter]:
        """The parameters of a rule's constant, or of one of its linear terms."""
        kind = ODDS if self.gives_probabilities else TERM
        return [(kind, rule, feature, output, 0.0) for output in range(self.n_outputs)]

    def shared_part(self) -> list[Parameter]:
        features = range(0 if self.gives_probabilities else len(self.features))
        return [parameter for feature in features for parameter in self.then(SHARED, feature)]

    def expand(self, values: FloatArray) -> FloatArray:
        """Features by rows."""
        features = np.ones((len(self.features), values.shape[1]))
        for feature, row in zip(self.features[1:], features[1:], strict=True):
            raw = (
                values[feature.axis]
                if feature.code is None
                else values[feature.axis] == feature.code
            )
            row[:] = (raw - feature.offset) / feature.spread
        return features

    @cached_property
    def reach(self) -> FloatArray:
        """Each axis's least and greatest centre: so that some real share of rows lies beyond."""
        rows = self.design.rows
        tail = min(T.tail, rows.mean_target.min() / 2) if self.n_classes else T.tail / 2
        reach: FloatArray = np.quantile(rows.values, [tail, 1 - tail], axis=1, method="nearest")
        rare = reach[0] == reach[1]
        reach[:, rare] = np.quantile(rows.values[rare], [0, 1], axis=1)
        return reach

    @cached_property
    def _priors(self) -> FloatArray:
        """The four fields of a `Prior`, by kind and by axis or feature."""
        rows, (low, high) = self.design.rows, self.reach
        n_axes = len(low)
        priors = np.zeros((ODDS + 1, max(n_axes, len(self.features)), 4))
        usual = np.quantile(rows.values, [0.75, 0.25, 0.5], axis=1)
        for kind, center in zip((HIGH, LOW, ABOUT), usual, strict=True):
            priors[kind, :n_axes] = np.column_stack(
                [center, np.full(n_axes, T.sd_center**-2), low, high]
            )
        priors[WIDTH] = math.log(T.width), T.sd_width**-2, math.log(T.wmin), math.log(T.wmax)
        priors[DEGREE] = 0.0, T.sd_degree**-2, math.log(LEAST_DEGREE), 0.0
        priors[TERM] = 0.0, T.sd_own**-2, -np.inf, np.inf
        priors[TERM, 0, 1] = 0.25
        # A THEN of 0% or 100% claims more than any number of rows can show.
        most = math.log(max(99.0, 20 / rows.mean_target.min())) if self.n_classes else 0.0
        priors[ODDS] = 0.0, 0.0, -min(most, math.log(999)), min(most, math.log(999))
        return priors

    def prior(self, draft: Draft) -> Prior:
        mean, precision, low, high = self._priors[draft.kinds, draft.columns].T.copy()
        shared = draft.rules == SHARED
        precision[shared] = np.where(draft.columns[shared], T.sd_shared**-2, 1e-4)
        if draft.rates is not None:
            odds = draft.kinds == ODDS
            mean[odds] = draft.rates.odds[draft.rules[odds]]
            precision[odds] = draft.rates.precision[draft.rules[odds]]
        for parameters in draft.conditions.values():
            if draft.kinds[parameters[0]] == DEGREE:  # the best level has a degree of 1
                low[parameters[draft.theta[parameters].argmax()]] = 0.0
        return Prior(mean, precision, low, high)


@attrs.frozen(eq=False)
class FreeForm(Form):
    """For ANFIS, whose conditions may go wherever the rows lead them."""

    def prior(self, draft: Draft) -> Prior:
        prior = super().prior(draft)
        in_if = draft.kinds <= DEGREE
        mean = np.where(in_if, draft.theta, prior.mean)
        low = np.where(in_if, np.minimum(draft.theta, 0) - 6, prior.low)
        high = np.where(in_if & (draft.kinds != DEGREE), np.maximum(draft.theta, 0) + 6, prior.high)
        return Prior(mean, np.where(in_if, 1.0, prior.precision), low, high)
