"""A file of made-up rows and their scores, with which a receiving team checks its integration."""

import csv
import io

import numpy as np

from rulepeak.rules import RuleBase
from rulepeak.rules.domain import outside_domain
from rulepeak.rules.examples import example_rows
from rulepeak.tables.spelling import NUMBER, fold, spell
from rulepeak.tables.writing import BYTE_ORDER_MARK


def integration_tests(model: RuleBase, *, encoded: bool = False) -> str:
    """CSV: each case, its inputs, and `predict`'s columns with `expected_` before their names.

    With `encoded`, it has only the rows that `rulepeak encode` accepts.
    """
    cases, rows = zip(*example_rows(model), strict=True)
    scores = model.score(np.array(rows, dtype=object))
    given = {name: [f"test-{n + 1}" for n in range(len(rows))] for name in model.identifiers}
    given |= {input_.name: [row[j] for row in rows] for j, input_ in enumerate(model.inputs)}
    probabilities = zip(model.classes, scores.probabilities.T.tolist(), strict=True)
    added = {
        "case": cases,
        "expected_prediction": scores.prediction.tolist(),
        **{f"expected_p_{label}": column for label, column in probabilities},
        "expected_rule": (scores.strongest + 1).tolist(),
        "expected_warnings": list(map("; ".join, scores.warnings)),
    }
    header, taken = list(given), set(map(fold, [*given, model.target.name]))
    for name in added:
        while fold(name) in taken:
            name += "_"
        header.append(name)
        taken.add(fold(name))
    lines = zip(*given.values(), *added.values(), strict=True)
    dropped = outside_domain(scores) & encoded
    kept = [line for line, drop in zip(lines, dropped, strict=True) if not drop]
    text = io.StringIO()
    csv.writer(text).writerows([_inert(spell(cell)) for cell in line] for line in [header, *kept])
    return text.getvalue() if text.getvalue().isascii() else BYTE_ORDER_MARK + text.getvalue()


def _inert(cell: str) -> str:
    """A space keeps a spreadsheet from running a cell. Unlike a `'`, scorers read past it."""
    formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(cell)
    return f" {cell}" if formula else cell
