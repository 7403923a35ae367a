"""ANFIS (Jang 1993): the textbook rules' centres, widths and THENs, tuned with early stopping."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import attrs
import numpy as np

from rulepeak import limits
from rulepeak.arrays import IntArray
from rulepeak.rules import RuleBase
from rulepeak.rules.cohort import Cohort
from rulepeak_plugins.tsk.convert import to_draft, to_rule_base
from rulepeak_plugins.tsk.design import Design, Rows
from rulepeak_plugins.tsk.draft import Draft
from rulepeak_plugins.tsk.form import FreeForm
from rulepeak_plugins.tsk.kernels import TERM
from rulepeak_plugins.tsk.objective import Fit, Objective
from rulepeak_plugins.tsk.tuning import descend, tuned, with_rates

_ROWS = 10_000
_MOST_PARAMETERS = 4_000
_MOST_STEPS = 150
#: Tuning stops after this many steps that do not improve the held-out loss.
_PATIENCE = 15


def tune(model: RuleBase, cohort: Cohort, groups: IntArray | None, seed: int | None) -> RuleBase:
    """`model`, after as many steps as suit a held-out fifth of the rows best."""
    design = Design.of(model, cohort, groups, _ROWS, np.random.default_rng(seed))
    form = FreeForm(design, model.order)
    draft = to_draft(form, model)
    way_out = "Lower max_rules or max_conditions."
    limits.require_at_most(len(draft.theta), _MOST_PARAMETERS, "parameters to tune", way_out)
    held_out = design.groups % 5 == 4
    steps = 0
    if held_out.any():
        judge, least = Objective(form, design.rows.take(held_out)), np.inf
        for step, fit in enumerate(_path(form, design.rows.take(~held_out), draft)):
            if (loss := judge(fit.draft).loss) < least:
                steps, least = step, loss
            elif step - steps >= _PATIENCE:
                break
    fit = deque(islice(_path(form, design.rows, draft), steps + 1), maxlen=1)[0]
    return to_rule_base(form, fit.draft)


def _path(form: FreeForm, rows: Rows, draft: Draft) -> Iterator[Fit]:
    """The best THENs for the conditions as they are, and then each step on every parameter."""
    fit = Objective(form, rows)(with_rates(draft, rows, 0.0) if form.gives_probabilities else draft)
    prior, is_then = form.prior(fit.draft), draft.kinds >= TERM
    low, high = (np.where(is_then, bound, draft.theta) for bound in (prior.low, prior.high))
    fit = tuned(fit, attrs.evolve(prior, low=low, high=high), 0.01, 20)
    yield fit
    yield from islice(descend(fit, prior, 1e-3), _MOST_STEPS)
