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

TERM_PRECISION = 1.0
_SHARED_PRECISION = 0.5
#: The share of the rows that lies beyond the outermost centre.
_CLASS_TAIL, _NUMBER_TAIL = 0.08, 0.03
#: In units of a column's spread.
_USUAL_WIDTH, _WIDTHS = 1.25, (0.05, 2.5)
#: A logarithm. A level with too few rows to tell is left here, and so out of the rule's words.
_USUAL_DEGREE = -0.7
_LEAST_DEGREE = 0.01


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

    @cached_property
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
        """Kinds of centre, by axes, by least and greatest: so that real shares of the rows lie
        on either side, and `high` and `low` each mean their own end of a column."""
        rows = self.design.rows
        tail = min(_CLASS_TAIL, rows.mean_target.min() / 2) if self.n_classes else _NUMBER_TAIL
        shares = [0, tail, 2 * tail, 1 - 2 * tail, 1 - tail, 1]
        reach = np.empty((3, len(rows.values), 2))
        points = np.quantile(rows.values, shares, axis=1, method="nearest").T
        for j, (least, low, lower, upper, high, most) in enumerate(points):
            values = rows.values[j]
            second, last = values[values > least].min(), values[values < most].max()
            reach[HIGH, j] = np.maximum([lower, high], second)
            reach[LOW, j] = np.minimum([low, upper], last)
            reach[ABOUT, j] = low, high
        return reach

    @cached_property
    def _priors(self) -> FloatArray:
        """The four fields of a `Prior`, by kind and by axis or feature."""
        rows, n_axes = self.design.rows, len(self.design.axes)
        priors = np.zeros((ODDS + 1, max(n_axes, len(self.features)), 4))
        usual = np.quantile(rows.values, [0.75, 0.25, 0.5], axis=1)
        priors[[HIGH, LOW, ABOUT], :n_axes] = np.dstack(
            [usual, np.full(usual.shape, 2.0), self.reach]
        )
        priors[WIDTH] = math.log(_USUAL_WIDTH), 1.0, *np.log(_WIDTHS)
        priors[DEGREE] = _USUAL_DEGREE, 0.3, math.log(_LEAST_DEGREE), 0.0
        priors[TERM] = 0.0, TERM_PRECISION, -np.inf, np.inf
        priors[TERM, 0, 1] = 0.25
        # A THEN of 0% or 100% claims more than any number of rows can show.
        most = math.log(999 if self.n_classes == 2 and rows.mean_target.min() < 0.1 else 99)
        priors[ODDS] = 0.0, 0.0, -most, most
        return priors

    def prior(self, draft: Draft) -> Prior:
        mean, precision, low, high = self._priors[draft.kinds, draft.columns].T.copy()
        shared = draft.rules == SHARED
        precision[shared] = np.where(draft.columns[shared], _SHARED_PRECISION, 1e-4)
        if draft.rates is not None:
            odds = draft.kinds == ODDS
            mean[odds] = draft.rates.odds[draft.rules[odds]]
            leeway = draft.rates.leeway[draft.rules[odds]]
            precision[odds] = 2 / leeway**2 + 0.5
            ends = low[odds], high[odds]
            low[odds], high[odds] = ((mean[odds] + sign * leeway).clip(*ends) for sign in (-1, 1))
        for parameters in draft.conditions.values():
            if draft.kinds[parameters[0]] == DEGREE:  # the best level has a degree of 1
                best = parameters[draft.theta[parameters].argmax()]
                low[best] = mean[best] = 0.0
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
