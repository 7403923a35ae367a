"""The loss of a draft on some rows, in nats, with its gradient and Gauss-Newton matrix."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np
from scipy import special

from rulepeak.arrays import FloatArray, IntArray
from rulepeak_plugins.tsk.design import Rows
from rulepeak_plugins.tsk.draft import Draft
from rulepeak_plugins.tsk.form import Form
from rulepeak_plugins.tsk.kernels import ODDS, TERM, fill_claims, fill_jacobian, fill_shares

#: Squared errors below this share of the target's variance count as none.
_EXACT = 1e-8
_TINY = 1e-12

#: A further loss, and a function of the same fit that gives its gradient and Gauss-Newton matrix.
Penalty = tuple[float, Callable[["Fit"], tuple[FloatArray, FloatArray]]]
#: Gives a fit's penalty for breaking some constraint; None if it is kept.
Guard = Callable[["Fit"], Penalty | None]


@attrs.frozen(eq=False)
class Objective:
    """Cross-entropy for classes; for a number, the Gaussian likelihood at its best variance."""

    form: Form
    rows: Rows
    #: How many rows, at the end, are a teacher's. For a number they have a variance of their own,
    #: of at least `doubt`, so that they pull only as far as the real rows agree with them.
    n_imagined: int = 0
    doubt: float = 0.0
    #: A row's charge for each nat by which its strongest rule falls short of firing fully.
    #: Without it, a rule can win rows that its words do not describe.
    candour: float = 0.0
    guards: tuple[Guard, ...] = ()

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
    def standing(self) -> FloatArray:
        """Each row's share of them all, with more for a row of a rare class."""
        weights = self.rows.weights * self.form.design.rarity(self.rows)
        standing: FloatArray = weights / weights.sum()
        return standing

    @cached_property
    def charges(self) -> FloatArray:
        return self.standing * (self.candour * self.total)

    @cached_property
    def signs(self) -> FloatArray:
        """Classes by rows. Random signs let one Jacobian row stand in for one of each class."""
        return np.random.default_rng(0).choice([-1.0, 1.0], self.rows.targets.shape)

    def __call__(self, draft: Draft) -> "Fit":
        shares, peaks = np.empty((draft.n_rules + 1, len(self.rows))), np.empty(len(self.rows))
        fill_shares(draft.table, draft.theta, self.rows.values, shares, peaks)
        if self.form.gives_probabilities:
            thens = probabilities(draft)
            return Fit(self, draft, shares, peaks, thens, thens.T @ shares[:-1])
        coefficients = linear_coefficients(self.form, draft).reshape(-1, len(self.features))
        thens = (coefficients @ self.features).reshape(len(shares), self.form.n_outputs, -1)
        return Fit(self, draft, shares, peaks, thens, np.einsum("rn,rkn->kn", shares, thens))


@attrs.frozen(eq=False)
class Linearised:
    gradient: FloatArray
    #: Parameters by rows, and its square with the guards' matrices added.
    jacobian: FloatArray
    matrix: FloatArray
    #: Each parameter's curvature from the charge for candour.
    bends: FloatArray


@attrs.frozen(eq=False, slots=False)
class Fit:
    """What a draft makes of an objective's rows."""

    objective: Objective
    draft: Draft
    #: Rules by rows, and a last row of ones for the shared part.
    shares: FloatArray
    #: The logarithm of each row's greatest strength.
    peaks: FloatArray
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
    def misfit(self) -> float:
        if not self.objective.form.n_classes:
            variances, totals = self._variances
            return 0.5 * float(totals @ np.log(variances))
        return -float(np.vdot(self.objective.weighted_targets, np.log(self.predictions + _TINY)))

    @cached_property
    def loss(self) -> float:
        charge = -float(self.objective.charges @ self.peaks)
        return self.misfit + charge + sum(loss for loss, _ in self._penalties)

    @cached_property
    def claims(self) -> FloatArray:
        """Rules by rows: each row's charge, at its strongest rule."""
        claims = np.empty(self.shares.shape)
        fill_claims(self.shares, self.objective.charges, claims)
        return claims[:-1]

    @cached_property
    def pulls(self) -> tuple[FloatArray, FloatArray]:
        """Channels by rows: the loss's derivative, and the root of its expected curvature."""
        objective, rows = self.objective, self.objective.rows
        if objective.form.n_classes:
            found = self.predictions + _TINY
            slopes = -objective.weighted_targets / found
            if len(found) == 2:
                roots = np.sqrt(rows.weights / (found[0] * found[1])) * np.array([[0.0], [1.0]])
            else:
                roots = objective.signs * np.sqrt(rows.weights / found)
        else:
            variances = self._variances[0]
            precision = rows.weights / variances[0]
            precision[len(rows) - objective.n_imagined :] *= variances[0] / variances[-1]
            slopes, roots = (self.outputs - rows.targets) * precision, np.sqrt(precision)[None]
        slopes = self.through_channels(slopes)
        slopes[: self.draft.n_rules] -= self.claims
        return slopes, self.through_channels(roots)

    @cached_property
    def linearised(self) -> Linearised:
        gradient, jacobian, bends = self.derivatives(*self.pulls)
        matrix = jacobian @ jacobian.T
        for _, derive in self._penalties:
            slope, curvature = derive(self)
            gradient += slope
            matrix += curvature
        return Linearised(gradient, jacobian, matrix, bends)

    def through_channels(self, pull: FloatArray) -> FloatArray:
        """From a derivative by the predictions, to one by each log-strength and then each THEN."""
        shares, n_rules = self.shares[:-1], self.draft.n_rules
        if (rates := self.draft.rates) is not None:
            own = self.thens[np.arange(n_rules), rates.classes][:, None]
            by_odds = own * (np.eye(len(pull))[rates.classes] - self.thens)
            both: FloatArray = np.concatenate([self.thens, by_odds]) @ pull
            both[:n_rules] -= np.einsum("kn,kn->n", pull, self.outputs)
            both[:n_rules] *= shares
            both[n_rules:] *= shares
            return both
        if self.objective.form.n_classes:
            pull = self.predictions * (pull - (pull * self.predictions).sum(axis=0))
            pull = pull[-len(self.outputs) :]
        apart = self.thens[:-1] - (self.outputs - self.thens[-1])
        by_then = (self.shares[:, None] * pull).reshape(-1, pull.shape[1])
        return np.concatenate([np.einsum("kn,rkn->rn", pull, apart) * shares, by_then])

    def derivatives(
        self, slopes: FloatArray, roots: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The gradient, the Jacobian and the bends, from pulls on the channels."""
        draft, objective = self.draft, self.objective
        in_then = then_channels(objective.form, draft, draft.rules) + draft.slots
        channels = np.where(draft.kinds >= TERM, in_then, draft.rules)
        gradient, bends = np.zeros((2, len(channels)))
        jacobian = np.empty((len(channels), len(objective.rows)))
        inputs = (draft.table, draft.theta, objective.rows.values, objective.features)
        fill_jacobian(*inputs, slopes, roots, self.claims, channels, jacobian, gradient, bends)
        return gradient, jacobian, bends

    @cached_property
    def _penalties(self) -> list[Penalty]:
        return [penalty for guard in self.objective.guards if (penalty := guard(self))]

    @cached_property
    def _variances(self) -> tuple[FloatArray, FloatArray]:
        """The mean squared error and the weight of the real rows, and then of the imagined."""
        objective, rows = self.objective, self.objective.rows
        starts = [0, len(rows) - objective.n_imagined] if objective.n_imagined else [0]
        totals = np.add.reduceat(rows.weights, starts)
        errors = np.add.reduceat((self.outputs[0] - rows.targets[0]) ** 2 * rows.weights, starts)
        return errors / totals + [_EXACT, _EXACT + objective.doubt][: len(starts)], totals


def then_channels(form: Form, draft: Draft, rules: IntArray) -> IntArray:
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
