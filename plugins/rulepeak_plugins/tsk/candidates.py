"""The conditions, terms and splits that the search may try next, ranked by score tests."""

from functools import cached_property

import attrs
import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak_plugins.tsk.draft import Draft, Parameter, levels, numeric
from rulepeak_plugins.tsk.kernels import ABOUT, DEGREE, HIGH, LOW
from rulepeak_plugins.tsk.objective import Fit, Objective, then_channel
from rulepeak_plugins.tsk.tunables import T

#: A kind of condition, its axis, and its centre or level code.
Shape = tuple[int, int, float]


@attrs.frozen(eq=False)
class Candidates:
    objective: Objective

    @cached_property
    def shapes(self) -> list[Shape]:
        form, shapes = self.objective.form, list[Shape]()
        quantiles = np.quantile(form.design.rows.values, [0.1, 0.3, 0.5, 0.7, 0.9], axis=1).T
        for j, (axis, points) in enumerate(zip(form.design.axes, quantiles, strict=True)):
            if axis.n_codes:
                shapes += [(DEGREE, j, code) for code in range(axis.n_codes == 2, axis.n_codes)]
                continue
            low, high = form.reach[:, j]
            points = points.clip(low, high)
            shapes += [(HIGH, j, c) for c in np.unique([*points[1:], high]) if c > low][-5:]
            shapes += [(LOW, j, c) for c in np.unique([low, *points[:-1]]) if c < high][:5]
            shapes += [(ABOUT, j, c) for c in np.unique(points[2:3]) if low < c < high]
        return shapes

    @cached_property
    def logs(self) -> FloatArray:
        """Shapes by rows: the log-membership at a width of 1, or 1 at the shape's level."""
        logs = np.empty((len(self.shapes), len(self.objective.rows)))
        for (kind, j, center), row in zip(self.shapes, logs, strict=True):
            z = self.objective.rows.values[j] - center
            row[:] = (
                z == 0
                if kind == DEGREE
                else -0.5 * z.clip(0 if kind == LOW else -3, 0 if kind == HIGH else 3) ** 2
            )
        return logs

    @cached_property
    def squares(self) -> FloatArray:
        return self.logs**2

    @cached_property
    def steps(self) -> FloatArray:
        """Shapes by rows: a sharp membership."""
        is_level = self._fields[0][:, None] == DEGREE
        return np.where(is_level, self.logs, np.exp(8 * np.minimum(self.logs, 0)))

    @cached_property
    def _fields(self) -> FloatArray:
        return np.array(self.shapes).reshape(-1, 3).T

    def best_parts(
        self,
        fit: Fit,
        covariance: FloatArray,
        tried: set[tuple[int, ...]],
        cost: float,
        term_cost: float,
    ) -> list[Parameter]:
        """For each rule, the new condition and the new term that promise most, if enough."""
        draft, form, added = fit.draft, self.objective.form, list[Parameter]()
        kinds, axes, _ = self._fields
        slopes, roots = fit.channel_pulls
        gradient, jacobian, _ = fit.linearised
        prior = form.prior(draft)
        theta = draft.theta
        free = (theta > prior.low) & (theta < prior.high)
        pending = covariance @ (free * (gradient + prior.precision * (theta - prior.mean)))

        def test(
            functions: FloatArray, channel: int, precision: float
        ) -> tuple[FloatArray, FloatArray]:
            """Each function's best coefficient and gain, once all else has adjusted to it."""
            columns = functions * roots[channel]
            across = columns @ jacobian.T
            left = (columns**2).sum(axis=1) - ((across @ covariance) * across).sum(axis=1)
            slope = functions @ slopes[channel] - across @ pending
            step = -slope / (left.clip(min=0) + precision)
            return step, -0.5 * step * slope

        n_rules = draft.n_rules
        rough = -(slopes[:n_rules] @ self.logs.T)
        weights = roots[:n_rules] ** 2
        spread = weights @ self.squares.T - (weights @ self.logs.T) ** 2 / (
            weights.sum(axis=1, keepdims=True) + 1e-12
        )
        rough = np.where(kinds == DEGREE, np.abs(rough), rough) / np.sqrt(spread.clip(min=0) + 0.1)
        for rule in range(n_rules):
            taken = [j for r, j in draft.conditions if r == rule]
            taken += [key[2] for key in tried if key[:2] == (DEGREE, rule) and len(key) == 3]
            open_ = np.flatnonzero(~np.isin(axes, taken))
            short = open_[np.argsort(-rough[rule, open_], kind="stable")[: T.short]]
            if len(short):
                steps, gains = test(self.logs[short], rule, 0.25)
                gains[(steps < 0) & (kinds[short] != DEGREE)] = 0.0
                gains[kinds[short] == ABOUT] /= 1 + T.about
                if gains[best := gains.argmax()] > 0.5 * cost:
                    tried.add((DEGREE, rule, int(axes[short[best]])))
                    added += self._condition(rule, self.shapes[short[best]], float(steps[best]))
            if len(form.features) > 1:
                channel = int(then_channel(form, draft, np.array(rule)))
                gains = sum(
                    test(self.objective.features, channel + k, T.sd_own**-2)[1]
                    for k in range(form.n_outputs)
                )
                gains[[0, *(f for r, f in draft.terms if r == rule)]] = 0.0
                gains[[key[2] for key in tried if key[:2] == (-1, rule) and len(key) == 3]] = 0.0
                if gains[best := gains.argmax()] > term_cost:
                    tried.add((-1, rule, int(best)))
                    added += form.then(rule, int(best))
        return added

    def _condition(self, rule: int, shape: Shape, strength: float) -> list[Parameter]:
        kind, j, center = shape
        if kind == DEGREE:
            at_level = np.arange(self.objective.form.design.axes[j].n_codes) == center
            return levels(rule, j, at_level * float(np.clip(strength, -1.5, 1.5)))
        return numeric(kind, rule, j, center, float(np.clip(strength, 0.25, 9)) ** -0.5)

    def best_split(self, fit: Fit, tried: set[tuple[int, ...]]) -> Draft | None:
        """`fit`'s draft with one rule made two, where its errors differ most on either side."""
        draft, rows = fit.draft, self.objective.rows
        kinds, axes, _ = self._fields
        if not len(kinds):
            return None
        weights = fit.shares[:-1] * rows.weights
        errors = rows.targets - fit.predictions
        total = weights.sum(axis=1, keepdims=True) + 1e-12
        inside = weights @ self.steps.T
        gains = np.zeros(inside.shape)
        for error in errors[len(errors) == 2 :]:
            pulled = weights * error
            gains += (
                pulled @ self.steps.T - inside / total * pulled.sum(axis=1, keepdims=True)
            ) ** 2
        gains /= inside * (1 - inside / total) + 0.01 * self.objective.total
        gains[:, kinds == ABOUT] = 0.0
        for key in tried:
            if len(key) == 2 and key[0] < draft.n_rules:
                gains[key[0], axes == key[1]] = 0.0
        for (rule, j), parameters in draft.conditions.items():
            if draft.kinds[parameters[0]] == DEGREE:
                gains[rule, axes == j] = 0.0
        rule, best = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[rule, best] <= 0:
            return None
        kind, j, center = self.shapes[best]
        tried.add((rule, j))
        new = draft.n_rules
        split = draft.with_rules([*range(new), rule])
        if kind == DEGREE:
            return split.plus(
                self._condition(rule, (kind, j, center), 1.5)
                + self._condition(new, (kind, j, center), -1.5)
            )
        cut = center + (0.3 if kind == LOW else -0.3)
        sides = {rule: HIGH, new: LOW}
        if (old := draft.conditions.get((rule, j))) is not None:
            # The side that was already closed stays so.
            was = draft.kinds[old[0]]
            sides = {rule: HIGH if was == HIGH else ABOUT, new: LOW if was == LOW else ABOUT}
            split = split.minus(split.conditions[rule, j] + split.conditions[new, j])
        return split.plus(
            numeric(sides[rule], rule, j, cut + 0.4, 0.6)
            + numeric(sides[new], new, j, cut - 0.4, 0.6)
        )
