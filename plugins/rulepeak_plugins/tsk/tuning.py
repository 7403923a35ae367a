"""Levenberg-Marquardt steps on all of a draft's parameters at once, within their bounds."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import attrs
import numpy as np
from scipy import special
from scipy.linalg import lapack

from rulepeak.arrays import FloatArray, IntArray
from rulepeak_plugins.tsk.design import Rows
from rulepeak_plugins.tsk.draft import Draft, Rates
from rulepeak_plugins.tsk.form import Prior
from rulepeak_plugins.tsk.kernels import ODDS, TERM, fill_shares
from rulepeak_plugins.tsk.objective import Fit

_MOST_RETRIES = 8
#: The least and the most that a rate's standard error counts as, in log-odds.
_ERRORS = (0.25, 1.5)


def descend(fit: Fit, prior: Prior, tolerance: float) -> Iterator[Fit]:
    """Ever better fits, until a step gains less than `tolerance` nats."""
    value, damping = fit.loss + prior.penalty(fit.draft.theta), 1.0
    while True:
        theta = fit.draft.theta
        matrix, bends = fit.linearised.matrix, fit.linearised.bends
        gradient = fit.linearised.gradient + prior.precision * (theta - prior.mean)
        held = ((theta <= prior.low) & (gradient >= 0)) | ((theta >= prior.high) & (gradient <= 0))
        diagonal = matrix.diagonal() + bends + prior.precision + 1e30 * held
        for _ in range(_MOST_RETRIES):
            damped = matrix.copy()
            np.fill_diagonal(damped, diagonal + damping)
            _, step, failed = lapack.dposv(damped.T, gradient, lower=1, overwrite_a=1)
            if not failed:
                trial = fit.objective(fit.draft.at((theta - step).clip(prior.low, prior.high)))
                if (gain := value - trial.loss - prior.penalty(trial.draft.theta)) > 0:
                    break
            damping = max(damping * 8, 1e-5 * float(matrix.trace()) / len(theta))
        else:
            return
        foreseen = 0.5 * float(step @ gradient)
        damping *= 0.25 if gain > 0.5 * foreseen else 2.0
        fit, value = trial, value - gain
        yield fit
        if gain < tolerance:
            return


def tuned(fit: Fit, prior: Prior, tolerance: float, steps: int) -> Fit:
    """The last of at most `steps` better fits."""
    return deque(chain([fit], islice(descend(fit, prior, tolerance), steps)), maxlen=1)[0]


def with_best_thens(fit: Fit, prior: Prior) -> Fit:
    """`fit`, with its conditions as they are."""
    is_then, theta = fit.draft.kinds >= TERM, fit.draft.theta
    low, high = (np.where(is_then, bound, theta) for bound in (prior.low, prior.high))
    return tuned(fit, attrs.evolve(prior, low=low, high=high), 0.01, 20)


def strongest_rules(draft: Draft, rows: Rows) -> IntArray:
    shares = np.empty((draft.n_rules + 1, len(rows)))
    fill_shares(draft.table, draft.theta, rows.values, shares, np.empty(len(rows)))
    strongest: IntArray = shares[:-1].argmax(axis=0)
    return strongest


def weights_by_rule(draft: Draft, rows: Rows, strongest: IntArray) -> FloatArray:
    """Rules by classes, or by one column: the weight of the rows that each is the strongest for."""
    weights = rows.weights * rows.targets if len(rows.targets) > 1 else rows.weights[None]
    return np.column_stack([np.bincount(strongest, w, draft.n_rules) for w in weights])


def with_rates(draft: Draft, rows: Rows, errors: float) -> Draft:
    """`draft`, with each probability tied to the outcomes of the rows that its rule is the
    strongest for. It may lie this many standard `errors` from their rate."""
    counts = weights_by_rule(draft, rows, strongest_rules(draft, rows)) + rows.mean_target + 1e-3
    every = np.arange(draft.n_rules)
    classes = counts.argmax(axis=1) if len(rows.targets) > 2 else np.ones_like(every)
    total, own = counts.sum(axis=1), counts[every, classes]
    counts[every, classes] = 0.0
    odds, variance = special.logit(own / total), total / own / (total - own)
    leeway = errors * np.sqrt(variance).clip(*_ERRORS)
    theta, chosen = draft.theta.copy(), np.flatnonzero(draft.kinds == ODDS)
    rules = draft.rules[chosen]
    fresh = every >= 0 if draft.rates is None else draft.rates.classes != classes
    theta[chosen] = np.where(fresh[rules], odds[rules], theta[chosen])
    rates = Rates(classes, counts / counts.sum(axis=1, keepdims=True), odds, leeway)
    return Draft(draft.n_rules, draft.table, theta, rates)
