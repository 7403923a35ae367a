"""All that a report says of rules and a cohort. It holds aggregates, and no row."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs
import numpy as np

from rulepeak.arrays import BoolArray, FloatArray
from rulepeak.errors import DataError
from rulepeak.language import Language
from rulepeak.rules import Rule, RuleBase, Scores
from rulepeak.tables import Column, Table
from rulepeak.tables.encoding import learn_inputs
from rulepeak.workflows import cautions
from rulepeak.workflows.cautions import Caution
from rulepeak.workflows.estimates import Estimate
from rulepeak.workflows.performance import (
    LEAST_ROWS,
    Performance,
    Scored,
    measure,
    observation,
    score_matrix,
)
from rulepeak.workflows.profiles import Profile, profile_columns
from rulepeak.workflows.subgroups import Split

#: Where the figures come from. `refitted`: the THEN values were cross-validated, but the
#: conditions were learned from the same rows.
Basis = Literal["cross_validation", "training", "cohort", "refitted", "recalibrated"]

#: A subgroup of fewer rows is only counted.
LEAST_SUBGROUP = 2 * LEAST_ROWS


@attrs.frozen
class Coverage:
    """The rows for which a rule is the strongest."""

    rows: int
    #: The code of the class that the rule speaks of; None in a regression.
    outcome: int | None
    #: That class's rate, or the mean target.
    observed: Estimate
    #: Their mean score, in which the other rules have a part too.
    predicted: float


@attrs.frozen(eq=False)
class Rival:
    """Other scores for the same rows: a linear model's, or those before a revision."""

    performance: Performance
    #: The rules' AUC, or RMSE, less the other's.
    difference: Estimate


@attrs.frozen(eq=False)
class Subgroup:
    #: Empty for the rows in which the column has a gap.
    label: str
    rows: int
    performance: Performance | None


@attrs.frozen(eq=False)
class Evaluation:
    """How a rule base does on a cohort."""

    rule_base: RuleBase
    basis: Basis
    performance: Performance
    #: One for each rule.
    coverage: tuple[Coverage, ...]
    #: Every input of the table, by name, whether or not a rule uses it.
    columns: Mapping[str, Profile]
    #: The rows of each class or, in a regression, the target's mean and standard deviation.
    outcome: tuple[float, ...]
    cautions: tuple[Caution, ...]
    #: How many rows match no rule well.
    weak: int
    #: The number of distinct IDs, where some repeat.
    patients: int | None
    #: Logistic or ridge regression, in the same folds.
    baseline: Rival | None = None
    #: The rules as they were before a revision.
    before: Rival | None = None
    by: Column | None = None
    subgroups: tuple[Subgroup, ...] = ()
    #: The columns that are no inputs, each with the reason.
    left_out: Mapping[str, str] = attrs.field(factory=dict)
    #: How many rows were left out for having no `target`, or for their `gaps`.
    dropped: Mapping[str, int] = attrs.field(factory=dict)
    #: The options of the run, beside the model's own settings.
    options: Mapping[str, str] = attrs.field(factory=dict)

    @property
    def rows(self) -> int:
        return self.performance.rows

    @property
    def figures(self) -> dict[str, Estimate]:
        return self.performance.figures

    @property
    def new_cohort(self) -> bool:
        """Whether these are other rows than the conditions were learned from."""
        return self.basis in ("cohort", "recalibrated")

    def within(self, subgroup: Subgroup) -> "Evaluation":
        """This evaluation with a subgroup's performance in place of the whole's, for a plot."""
        if subgroup.performance is None:
            raise DataError(f"The subgroup has fewer than {LEAST_SUBGROUP} rows.")
        return attrs.evolve(self, performance=subgroup.performance, baseline=None, before=None)

    def to_html(self, language: Language = "en") -> str:
        """The report, as one page that needs no other file."""
        from rulepeak.report.rule_page import rule_report

        return rule_report(self, language)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as plain data."""
        model = self.rule_base
        others = {"baseline": self.baseline, "before": self.before}
        return {
            "fingerprint": model.fingerprint,
            "rows": self.rows,
            "basis": self.basis,
            **({"threshold": model.threshold} if model.task == "binary" else {}),
            **_figures(self.performance),
            **{
                name: _figures(other.performance) | {"difference": attrs.asdict(other.difference)}
                for name, other in others.items()
                if other
            },
            "coverage": [attrs.asdict(coverage) for coverage in self.coverage],
            "subgroups": [
                {"label": part.label, "rows": part.rows, **_figures(part.performance)}
                for part in self.subgroups
            ],
            "columns": {
                name: {"gaps": p.gaps, "unfamiliar": p.unfamiliar, "shift": p.shift}
                for name, p in self.columns.items()
            },
            "cautions": [attrs.asdict(caution) for caution in self.cautions],
        }

    def summary(self) -> str:
        """The rules, and then how well they do."""
        from rulepeak.report.console import evaluation_text

        return f"{self.rule_base}\n{evaluation_text(self, rules=False)}"

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        from rulepeak.report.console import evaluation_text

        return evaluation_text(self)


def _figures(performance: Performance | None) -> dict[str, Any]:
    figures = performance.figures if performance else {}
    intervals = {name: [figure.low, figure.high] for name, figure in figures.items()}
    return {name: figure.value for name, figure in figures.items()} | {"intervals": intervals}


def assess(table: Table, scored: Scored, basis: Basis, split: Split | None = None) -> Evaluation:
    """The evaluation of `scored`, whose rows are those of `table`."""
    model, outcomes = scored.model, scored.outcomes
    scores = model.score(table)
    new_cohort = basis in ("cohort", "recalibrated")
    inputs = {input_.name: input_ for input_ in model.inputs}
    if not new_cohort:
        others = [column for column in table.inputs if column.name not in inputs]
        inputs |= {input_.name: input_ for input_ in learn_inputs(table, others)}
    order = {column.name: position for position, column in enumerate(table.schema.columns)}
    columns = profile_columns(sorted(inputs.values(), key=lambda i: order.get(i.name, 0)), table)
    found = [
        *cautions.giveaways(model, (p.column for p in columns.values()), table, outcomes),
        *cautions.disguised_gaps(columns.values(), table),
        *(
            cautions.shifts(columns.values())
            if new_cohort
            else cautions.few_events(model, outcomes)
        ),
    ]
    outcome = [outcomes.mean(), outcomes.std()]
    if model.classes:
        outcome = list(np.bincount(outcomes.astype(np.intp), minlength=len(model.classes)))
    return Evaluation(
        model,
        basis,
        measure(scored),
        _coverage(attrs.evolve(scored, scores=score_matrix(scores)), scores),
        columns,
        tuple(map(float, outcome)),
        tuple(found),
        int(scores.weak.sum()),
        None if scored.groups is None else len(np.unique(scored.groups)),
        by=split.column if split else None,
        subgroups=tuple(_subgroup(scored, *part) for part in split.parts.items()) if split else (),
    )


def compare_with(scored: Scored, scores: FloatArray) -> Rival:
    """`scored`, against other `scores` for its rows."""
    other = attrs.evolve(scored, scores=scores)
    return Rival(measure(other), (scored.headline - other.headline).estimate(scored.groups))


def _subgroup(scored: Scored, label: str, rows: BoolArray) -> Subgroup:
    count = int(rows.sum())
    return Subgroup(label, count, measure(scored.take(rows)) if count >= LEAST_SUBGROUP else None)


def _coverage(scored: Scored, scores: Scores) -> tuple[Coverage, ...]:
    model, strongest, found = scored.model, scores.strongest, []
    for number, rule in enumerate(model.rules):
        rows, code = strongest == number, _spoken_class(model, rule)
        count = int(rows.sum())
        # The mean of a very few numbers would give them away.
        if count < (1 if model.classes else LEAST_ROWS):
            found.append(Coverage(count, code, Estimate(), np.nan))
            continue
        observed = scored.outcomes if code is None else scored.outcomes == code
        predicted = float(scored.scores[rows, code or 0].mean())
        found.append(Coverage(count, code, observation(scored, observed, rows), predicted))
    return tuple(found)


def _spoken_class(model: RuleBase, rule: Rule) -> int | None:
    if model.task != "multiclass":
        return model.positive if model.classes else None
    if model.link != "identity" and rule.support:
        return int(np.argmax(rule.support.class_counts))
    return int(np.argmax([then.constant for then in rule.then]))
