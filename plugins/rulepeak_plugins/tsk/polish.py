"""Rounds a draft's conditions, a kind at a time, while the other parameters make up for it."""

import math

import attrs
import numpy as np

from rulepeak_plugins.tsk.design import Axis
from rulepeak_plugins.tsk.draft import Draft
from rulepeak_plugins.tsk.kernels import ABOUT, DEGREE, WIDTH
from rulepeak_plugins.tsk.objective import Fit
from rulepeak_plugins.tsk.search import Search
from rulepeak_plugins.tsk.tuning import tuned

_DEGREES = np.log([0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, *np.arange(3, 11) / 10])
_WIDTHS = np.array([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10])


def round_conditions(search: Search, fit: Fit) -> Draft:
    draft, form = fit.draft, search.form
    prior = form.prior(draft)
    low, high = prior.low.copy(), prior.high.copy()
    for chosen in (draft.kinds <= ABOUT, draft.kinds == DEGREE, draft.kinds == WIDTH):
        theta = fit.draft.theta.copy()
        for p in np.flatnonzero(chosen):
            j = draft.columns[p]
            axis = form.design.axes[j]
            if draft.kinds[p] == DEGREE:
                theta[p] = _DEGREES[np.abs(_DEGREES - theta[p]).argmin()]
            elif draft.kinds[p] == WIDTH:
                theta[p] = math.log(_round_width(math.exp(theta[p]) * axis.spread) / axis.spread)
            else:
                theta[p] = _round_center(
                    axis, form.design.rows.values[j], theta[p], math.exp(theta[p + 1])
                )
        low[chosen] = high[chosen] = theta[chosen]
        fit = search.objective(draft.at(theta))
        fit = tuned(fit, attrs.evolve(prior, low=low, high=high), 0.05, 4)
    return fit.draft


def _round_width(width: float) -> float:
    power = 10.0 ** math.floor(math.log10(width))
    return float(_WIDTHS[np.abs(np.log(_WIDTHS * power / width)).argmin()] * power)


def _round_center(axis: Axis, values: np.ndarray, center: float, width: float) -> float:
    """To a step of 1 or 5 in some decimal place; for whole numbers, to a whole number."""
    wanted = 0.5 * min(width, 0.8) * axis.spread
    step = 10.0 ** math.floor(math.log10(wanted))
    step *= 5 if wanted >= 5 * step else 1
    raw = axis.offset + values[:200] * axis.spread
    if step < 1 and width * axis.spread > 0.2 and np.allclose(raw, raw.round(), 0, 1e-4):
        step = 1.0
    least, most = math.ceil(axis.input.low / step - 1e-9), math.floor(axis.input.high / step + 1e-9)
    steps = min(max(round((axis.offset + center * axis.spread) / step), least), most)
    return (steps * step - axis.offset) / axis.spread
