"""The search for the conditions and terms that are worth their place.

Each change is followed by tuning, and kept if it lowers the loss by more than its parts cost.
The Gauss-Newton matrix says what to try: a score test picks the parts to add, and Optimal Brain
Surgeon (Hassibi and Stork 1993) the parts to remove.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import attrs
import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak_plugins.tsk.candidates import Candidates
from rulepeak_plugins.tsk.design import Rows
from rulepeak_plugins.tsk.draft import SHARED, Draft
from rulepeak_plugins.tsk.form import Form, Prior
from rulepeak_plugins.tsk.kernels import ABOUT, DEGREE, TERM, WIDTH
from rulepeak_plugins.tsk.objective import Fit, Objective
from rulepeak_plugins.tsk.tunables import T
from rulepeak_plugins.tsk.tuning import strongest_weights, tuned, with_rates

#: A rule is the strongest for this share of the rows, or else for `_CLASS_SHARE` of one class.
_ROW_SHARE = 0.03
_CLASS_SHARE = 0.3


@attrs.frozen(eq=False)
class Search:
    objective: Objective
    #: The real rows among the objective's, which come first.
    real: Rows
    max_rules: int
    max_conditions: int

    @property
    def form(self) -> Form:
        return self.objective.form

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.objective)

    @property
    def condition_cost(self) -> float:
        return T.cost if self.form.n_classes else T.cost_reg

    def run(self, draft: Draft) -> Fit:
        best = self.prune(self.tune(draft))
        tried: set[tuple[int, ...]] = set()
        failures = 0
        for _ in range(T.rounds):
            before = self.cost(best)
            for move in (self._add_parts, self._split_rule, self._drop_rule):
                if (changed := move(best, tried)) is not None:
                    trial = self.prune(self.tune(changed))
                    if self.cost(trial) < self.cost(best) or best.draft.n_rules == 1:
                        if trial.draft.n_rules != best.draft.n_rules:
                            tried.clear()
                        best = trial
            failures = failures + 1 if self.cost(best) > before - 1 else 0
            if failures == 2:
                break
        return self.prune(self.tune(best.draft, T.final, 0.02))

    def tune(self, draft: Draft, steps: int | None = None, tolerance: float | None = None) -> Fit:
        if self.form.gives_probabilities:
            draft = with_rates(draft, self.real, T.trust)
        prior = self.form.prior(draft)
        fit = self.objective(draft.at(draft.theta.clip(prior.low, prior.high)))
        return tuned(fit, prior, tolerance or T.tol, steps or T.steps)

    def cost(self, fit: Fit) -> float:
        draft = fit.draft
        parts = sum(cost for _, _, cost in self._parts(draft))
        return (
            fit.loss
            + self.form.prior(draft).penalty(draft.theta)
            + parts
            + T.cost_rule * draft.n_rules
        )

    def _parts(self, draft: Draft) -> Iterator[tuple[tuple[int, int], list[int], float]]:
        """Each part's list (a rule's conditions, or its terms), its parameters and its cost."""
        for (rule, _), parameters in draft.conditions.items():
            extra = T.about if draft.kinds[parameters[0]] == ABOUT else 0.25 * (len(parameters) - 2)
            yield (rule, WIDTH), parameters, self.condition_cost * (1 + extra)
        for (rule, _), parameters in draft.terms.items():
            yield (rule, TERM), parameters, T.cost_shared if rule == SHARED else T.cost_term

    def prune(self, fit: Fit) -> Fit:
        """`fit` within the caps, and without the rules and parts that do too little."""
        while True:
            if (rule := self.needless_rule(fit)) is not None:
                fit = self.tune(fit.draft.without_rule(rule))
            elif parameters := self._needless_parts(fit):
                fit = self.tune(fit.draft.minus(parameters))
            else:
                return fit

    def needless_rule(self, fit: Fit) -> int | None:
        draft = fit.draft
        if draft.n_rules == 1:
            return None
        counts = strongest_weights(draft, self.real)
        support = np.maximum(
            counts.sum(axis=1) / counts.sum() / _ROW_SHARE,
            (counts / counts.sum(axis=0).clip(min=1e-9)).max(axis=1) / _CLASS_SHARE,
        )
        if support.min() < 1:
            return int(support.argmin())
        for pair in _alike(draft):
            return min(pair, key=lambda rule: support[rule])
        return self._weakest_rules(fit)[0] if draft.n_rules > self.max_rules else None

    def _weakest_rules(self, fit: Fit) -> list[int]:
        """The rules, by how little is lost when each goes and the others adjust."""
        losses = []
        for rule in range(fit.draft.n_rules):
            without = self.objective(fit.draft.without_rule(rule))
            losses.append(without.loss)
        return [int(rule) for rule in np.argsort(losses)]

    def _needless_parts(self, fit: Fit) -> list[int]:
        """The parameters of each list's least useful part, if it is weak or the list too long."""
        draft = fit.draft
        parts = list(self._parts(draft))
        lengths = Counter(owner for owner, _, _ in parts)
        prior = self.form.prior(draft)
        covariance = covariance_of(fit, prior)
        # To first order a Gaussian is gone when its log-width has grown by a half.
        moves = np.where(
            draft.kinds == WIDTH, 0.5, np.where(draft.kinds <= ABOUT, 0.0, -draft.theta)
        )
        removed: list[int] = []
        fewest = int(draft.n_rules > 1)

        def may_go(owner: tuple[int, int]) -> bool:
            return lengths[owner] > (fewest if owner[1] == WIDTH else 0)

        def worth(parameters: list[int]) -> float:
            move = moves[parameters]
            if len(parameters) == 1:
                return 0.5 * float(move[0] ** 2 / covariance[parameters[0], parameters[0]])
            block = covariance[parameters][:, parameters]
            own = prior.precision[parameters] @ move**2
            return 0.5 * float(move @ np.linalg.solve(block, move) - own)

        done: set[tuple[int, int]] = set()
        ranked = sorted(
            (worth(p) - cost, owner, p, cost) for owner, p, cost in parts if may_go(owner)
        )
        for margin, owner, parameters, cost in ranked:
            too_long = owner[0] != SHARED and lengths[owner] > self.max_conditions
            if (
                owner in done
                or not may_go(owner)
                or not (too_long or (margin < 0 and worth(parameters) < cost))
            ):
                continue
            removed += parameters
            lengths[owner] -= 1
            if owner[0] != SHARED and lengths[owner] <= 2 * self.max_conditions:
                done.add(owner)
            across = covariance[:, parameters]
            gain = np.linalg.solve(across[parameters], across.T).T
            moves = moves - np.where(draft.kinds <= ABOUT, 0.0, gain @ moves[parameters])
            covariance = covariance - gain @ across.T
        return removed

    def _add_parts(self, fit: Fit, tried: set[tuple[int, ...]]) -> Draft | None:
        if fit.draft.n_rules == 1:
            return None
        covariance = covariance_of(fit, self.form.prior(fit.draft))
        added = self.candidates.best_parts(fit, covariance, tried, self.condition_cost, T.cost_term)
        return fit.draft.plus(added) if added else None

    def _split_rule(self, fit: Fit, tried: set[tuple[int, ...]]) -> Draft | None:
        return self.candidates.best_split(fit, tried) if self.max_rules > 1 else None

    def _drop_rule(self, fit: Fit, tried: set[tuple[int, ...]]) -> Draft | None:
        if fit.draft.n_rules <= 2:
            return None
        for rule in self._weakest_rules(fit)[:2]:
            if (rule,) not in tried:
                tried.add((rule,))
                return fit.draft.without_rule(rule)
        return None


def covariance_of(fit: Fit, prior: Prior) -> FloatArray:
    matrix = fit.linearised[2].copy()
    np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-9) + prior.precision + 1e-6)
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)


def _alike(draft: Draft) -> Iterator[tuple[int, int]]:
    """The pairs of rules whose conditions read the same."""
    words: list[dict[int, tuple[object, float, float]]] = [{} for _ in range(draft.n_rules)]
    for (rule, axis), parameters in draft.conditions.items():
        kind, theta = int(draft.kinds[parameters[0]]), draft.theta[parameters]
        if kind == DEGREE:
            degrees = np.exp(theta)
            words[rule][axis] = (degrees >= (1 + degrees.min()) / 2).tobytes(), 0.0, 1.0
        else:
            words[rule][axis] = kind, theta[0], math.exp(theta[1])
    for first, second in combinations(range(draft.n_rules), 2):
        a, b = words[first], words[second]
        if a.keys() == b.keys() and all(
            a[j][0] == b[j][0] and abs(a[j][1] - b[j][1]) <= min(a[j][2], b[j][2]) for j in a
        ):
            yield first, second
