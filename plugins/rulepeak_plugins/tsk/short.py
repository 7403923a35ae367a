"""Short rules: a few conditions each, started from clusters and tuned to follow a teacher."""

from typing import Any

import attrs
import numpy as np

from rulepeak.arrays import IntArray
from rulepeak.rules import RuleBase
from rulepeak.rules.cohort import Cohort
from rulepeak.rules.rounding import round_thens
from rulepeak_plugins.tsk.convert import to_rule_base
from rulepeak_plugins.tsk.design import Design
from rulepeak_plugins.tsk.form import Form
from rulepeak_plugins.tsk.objective import Objective
from rulepeak_plugins.tsk.polish import round_conditions
from rulepeak_plugins.tsk.search import Search
from rulepeak_plugins.tsk.start import cluster_rows, first_draft
from rulepeak_plugins.tsk.teacher import Teacher
from rulepeak_plugins.tsk.tunables import T

_TUNING_ROWS = 30_000
_SEARCH_ROWS = 4_000
_CLUSTER_ROWS = 600
_MOST_AXES = 40


@attrs.frozen
class ShortRules:
    """The settings of the learner of short rules."""

    clusterer: Any
    radius: float | None
    order: int
    max_rules: int
    max_conditions: int | None

    def fit(
        self, blank: RuleBase, cohort: Cohort, groups: IntArray | None, seed: int | None
    ) -> tuple[RuleBase, float]:
        """The rules, and the radius that found their clusters."""
        random = np.random.default_rng(seed)
        design = Design.of(blank, cohort, groups, _TUNING_ROWS, random)
        real = design.sample(_SEARCH_ROWS, random)
        teacher = Teacher.fit(design, real)
        opinions = teacher.predict(real.values)
        rows = real
        M = T.M if design.n_classes else T.Mreg
        if M:
            rows = real.join(teacher.imagine(real, T.nsyn, M, random))
        kept = np.sort(np.argsort(-teacher.relevance, kind="stable")[:_MOST_AXES])
        relevance = teacher.relevance[kept] + 1e-9
        form = Form(design.select(kept), self.order)
        real, rows = (attrs.evolve(r, values=r.values[kept]) for r in (real, rows))
        cap = self.max_conditions or len(kept)
        search = Search(Objective(form, rows), real, self.max_rules, cap)
        seen = attrs.evolve(real, targets=opinions).take(np.arange(min(len(real), _CLUSTER_ROWS)))
        labels, radius = cluster_rows(
            form, seen, relevance, self.clusterer, self.max_rules, self.radius
        )
        fit = search.run(first_draft(form, seen, labels, relevance, min(cap, T.init)))
        draft = round_conditions(search, fit)
        return round_thens(to_rule_base(form, draft), cohort), radius
