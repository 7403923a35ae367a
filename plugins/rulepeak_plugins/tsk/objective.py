"""The loss of a draft on some rows, in nats, with its gradient and Gauss-Newton matrix."""

import math
from functools import cached_property

import attrs
import numpy as np
from scipy import special

from rulepeak.arrays import FloatArray, IntArray
from rulepeak_plugins.tsk.design import Rows
from rulepeak_plugins.tsk.draft import Draft
from rulepeak_plugins.tsk.form import Form
from rulepeak_plugins.tsk.kernels import ODDS, TERM, fill_jacobian, fill_shares

#: Squared errors below this share of the target's variance count as none.
_EXACT = 1e-8
_TINY = 1e-12


@attrs.frozen(eq=False)
class Objective:
    """Cross-entropy for classes; for a number, the Gaussian likelihood at its best variance."""

    form: Form
    rows: Rows

    @cached_property
    def features(self) -> FloatArray:
        return self.form.expand(self.rows.values)

    @cached_property
    def weighted_targets(self) -> FloatArray:
        return self.rows.targets * self.rows.weights

    @cached_property
    def total(self) -> float:
        return float(self.rows.weights.sum())

    @cached_property
    def signs(self) -> FloatArray:
        """Classes by rows. Random signs let one Jacobian row stand in for one of each class."""
        if len(self.rows.targets) == 2:
            return np.array([[-1.0], [1.0]])
        return np.random.default_rng(0).choice([-1.0, 1.0], self.rows.targets.shape)

    def __call__(self, draft: Draft) -> "Fit":
        shares = np.empty((draft.n_rules + 1, len(self.rows)))
        fill_shares(draft.table, draft.theta, self.rows.values, shares)
        if self.form.gives_probabilities:
            thens = probabilities(draft)
            return Fit(self, draft, shares, thens, thens.T @ shares[:-1])
        coefficients = linear_coefficients(self.form, draft)
        thens = (coefficients.reshape(-1, len(self.features)) @ self.features).reshape(
            len(shares), self.form.n_outputs, -1
        )
        return Fit(self, draft, shares, thens, np.einsum("rn,rkn->kn", shares, thens))


@attrs.frozen(eq=False)
class Fit:
    """What a draft makes of an objective's rows."""

    objective: Objective
    draft: Draft
    #: Rules by rows, and a last row of ones for the shared part.
    shares: FloatArray
    #: Rules by classes of probabilities; or linear THENs, as rules by outputs by rows.
    thens: FloatArray
    #: The weighted THENs, before any link.
    outputs: FloatArray

    @cached_property
    def predictions(self) -> FloatArray:
        """Shaped as the targets."""
        form = self.objective.form
        return self.outputs if form.gives_probabilities else expected(self.outputs, form.n_classes)

    @cached_property
    def variance(self) -> float:
        rows = self.objective.rows
        errors = (self.outputs[0] - rows.targets[0]) ** 2
        return float(errors @ rows.weights) / self.objective.total + _EXACT

    @cached_property
    def loss(self) -> float:
        if not self.objective.form.n_classes:
            return 0.5 * self.objective.total * math.log(self.variance)
        return -float(np.vdot(self.objective.weighted_targets, np.log(self.predictions + _TINY)))

    @cached_property
    def pulls(self) -> tuple[FloatArray, FloatArray]:
        """Outputs by rows: the loss's derivative, and the root of its expected curvature."""
        objective, form = self.objective, self.objective.form
        rows, found = objective.rows, self.predictions
        if not form.n_classes:
            precision = rows.weights / self.variance
            return (found - rows.targets) * precision, np.sqrt(precision)[None]
        found = found + _TINY
        if form.gives_probabilities and form.n_classes > 2:
            return -objective.weighted_targets / found, objective.signs * np.sqrt(
                rows.weights / found
            )
        if form.n_classes == 2:
            root = np.sqrt(rows.weights * found[0] * found[1])
            if form.gives_probabilities:
                return -objective.weighted_targets / found, objective.signs * (
                    0.5 * rows.weights / root
                )
            return (found[1:] - rows.targets[1:]) * rows.weights, root[None]
        roots = objective.signs * np.sqrt(rows.weights * found)
        return (found - rows.targets) * rows.weights, roots - found * roots.sum(axis=0)

    @cached_property
    def channel_pulls(self) -> tuple[FloatArray, FloatArray]:
        slopes, roots = self.pulls
        return self.through_channels(slopes), self.through_channels(roots)

    def through_channels(self, pull: FloatArray) -> FloatArray:
        """From a derivative by the outputs, to one by each log-strength and then each THEN."""
        shares, n_rules = self.shares[:-1], self.draft.n_rules
        if (rates := self.draft.rates) is not None:
            own = self.thens[np.arange(n_rules), rates.classes][:, None]
            by_odds = own * (np.eye(len(pull))[rates.classes] - self.thens)
            both: FloatArray = np.vstack([self.thens, by_odds]) @ pull
            both[:n_rules] -= np.einsum("kn,kn->n", pull, self.outputs)
            both[:n_rules] *= shares
            both[n_rules:] *= shares
            return both
        by_strength = np.einsum(
            "kn,rkn->rn", pull, self.thens[:-1] - (self.outputs - self.thens[-1])
        )
        by_then = (self.shares[:, None] * pull).reshape(-1, pull.shape[1])
        return np.vstack([by_strength * shares, by_then])

    def derivatives(self, slopes: FloatArray, roots: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The gradient and the Jacobian, from pulls on the channels."""
        draft, objective = self.draft, self.objective
        channels = draft.rules.copy()
        thens = draft.kinds >= TERM
        channels[thens] = (
            then_channel(objective.form, draft, draft.rules[thens]) + draft.slots[thens]
        )
        gradient = np.empty(len(channels))
        jacobian = np.empty((len(channels), len(objective.rows)))
        fill_jacobian(
            draft.table, draft.theta, objective.rows.values, objective.features,
            slopes, roots, channels, jacobian, gradient,
        )  # fmt: skip
        return gradient, jacobian

    @cached_property
    def linearised(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The gradient, the Jacobian and the Gauss-Newton matrix."""
        gradient, jacobian = self.derivatives(*self.channel_pulls)
        return gradient, jacobian, jacobian @ jacobian.T


def then_channel(form: Form, draft: Draft, rules: IntArray) -> IntArray:
    """The channel of each of these rules' first THEN value."""
    return draft.n_rules + rules % (draft.n_rules + 1) * form.n_outputs


def probabilities(draft: Draft) -> FloatArray:
    """Rules by classes: a zero-order classifier's THENs."""
    assert draft.rates is not None
    chosen = draft.kinds == ODDS
    own = np.empty(draft.n_rules)
    own[draft.rules[chosen]] = special.expit(draft.theta[chosen])
    thens: FloatArray = draft.rates.others * (1 - own[:, None])
    thens[np.arange(draft.n_rules), draft.rates.classes] = own
    return thens


def linear_coefficients(form: Form, draft: Draft) -> FloatArray:
    """Rules, and last the shared part, by outputs by features."""
    coefficients = np.zeros((draft.n_rules + 1, form.n_outputs, len(form.features)))
    chosen = draft.kinds == TERM
    _, rules, features, outputs = draft.table[chosen].T
    coefficients[rules, outputs, features] = draft.theta[chosen]
    return coefficients


def expected(scores: FloatArray, n_classes: int) -> FloatArray:
    """Targets by rows, from linear scores. Two classes have one: the log-odds of the second."""
    if n_classes == 2:
        scores = np.vstack([-scores, scores]) / 2
    targets: FloatArray = special.softmax(scores, axis=0) if n_classes else scores
    return targets
