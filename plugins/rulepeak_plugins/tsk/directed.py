"""Makes tuned rules follow the schema's directions on every training row."""

from collections.abc import Callable

import numpy as np

from rulepeak.rules import RuleBase
from rulepeak.rules.cohort import Cohort
from rulepeak.rules.directions import broken_directions
from rulepeak_plugins.tsk.draft import Draft
from rulepeak_plugins.tsk.guards import Directions
from rulepeak_plugins.tsk.kernels import DEGREE
from rulepeak_plugins.tsk.objective import Guard

#: Tunes a draft under some guards. Gives the result, and the rule base that it stands for.
Finish = Callable[[Draft, tuple[Guard, ...]], tuple[Draft, RuleBase]]

_ROUNDS = 12
_SAMPLE_ROWS = 20_000


def follow_directions(draft: Draft, guard: Directions, finish: Finish, cohort: Cohort) -> RuleBase:
    """Retune, each time guarding the rows that turned back most, until none does.

    If that fails, an input that still turns back is struck out, which leaves the score flat on it.
    """
    form, sample = guard.pairs.form, cohort.sample(_SAMPLE_ROWS, 0)
    for _ in range(_ROUNDS):
        draft, model = finish(draft, (guard,))
        tighter = guard.tightened(model, sample)
        if tighter is None and len(sample) < len(cohort):
            tighter = guard.tightened(model, cohort)
        if tighter is None:
            return model
        guard = tighter
    while broken := broken_directions(model, cohort):
        j = [axis.input.name for axis in form.design.axes].index(broken[0])
        features = [f for f, feature in enumerate(form.features) if feature.axis == j]
        on_it = np.where(
            draft.kinds <= DEGREE, draft.columns == j, np.isin(draft.columns, features)
        )
        draft, model = finish(draft.minus(np.flatnonzero(on_it)), (guard,))
    return model
