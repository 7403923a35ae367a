"""`rulepeak fit`."""

from pathlib import Path
from typing import Any

import click

from rulepeak.cli import options, terminal

_EXPORTS = {"rules.txt": "text", "rules.fcl": "fcl", "scorer.py": "python"}
_FIGURES = {
    "accuracy": "accuracy {:.1%}",
    "auc": "AUC {:.3f}",
    "rmse": "RMSE {:.4g}",
    "r2": "R2 {:.3f}",
}


@click.command("fit")
@options.data
@click.option("--target", help="The column to predict, unless the schema names it.")
@options.schema
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Predict classes or a number. By default the target's values decide.",
)
@click.option("--positive", help="Of two classes, the one that the rules speak of.")
@click.option("--threshold", type=float, help="Predict the positive class from this probability.")
@click.option("--clusterer", help="The clusterer whose centres start the rules.")
@options.settings
@click.option("--folds", default=5, show_default=True, help="Cross-validation folds; 0 for none.")
@click.option("--drop-gaps", is_flag=True, help="Leave out rows with gaps instead of filling them.")
@click.option("--out", type=options.PATH, help="The folder for the model and its exports.")
@options.as_json
def command(
    data: options.DataFile,
    target: str | None,
    schema: Path | None,
    task: Any,
    out: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Learn rules from a table, and cross-validate them."""
    from rulepeak.files import write_files
    from rulepeak.tables import Schema
    from rulepeak.workflows.export import export
    from rulepeak.workflows.fit import declared_task, fit

    declared = Schema.load(schema)
    table = data.read(declared, target)
    given = {name: value for name, value in choices.items() if value is not None}
    with terminal.progress_bars():
        result = fit(table, target, task=task or declared_task(declared, target), **given)
    terminal.say(*result.notes)
    model, validation = result.rule_base, result.cross_validation
    if out:
        files = {out / name: export(model, format) for name, format in _EXPORTS.items()}
        write_files({out / "model.json": model.to_json(), **files}, inputs=[data.path, schema])
        terminal.say(f"Wrote model.json, {', '.join(_EXPORTS)} to {out}")
    if as_json:
        terminal.show_json(
            {
                "fingerprint": model.fingerprint,
                "rows": len(result.table),
                "rules": len(model.rules),
                "conditions": sum(len(rule.conditions) for rule in model.rules),
                "cross_validation": validation
                and {"folds": validation.n_folds, **validation.figures},
            }
        )
        return
    terminal.show(export(model, "text", arithmetic=False))
    if validation:
        figures = ", ".join(_FIGURES[name].format(v) for name, v in validation.figures.items())
        terminal.show(f"Cross-validated in {validation.n_folds} folds: {figures}")
