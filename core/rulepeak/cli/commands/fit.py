"""`rulepeak fit`."""

from pathlib import Path
from typing import Any

import click

from rulepeak.cli import options, review, terminal
from rulepeak.cli.scheduler import scheduler
from rulepeak.language import Language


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
@review.threshold
@click.option("--clusterer", help="The clusterer whose centres start the rules.")
@options.settings
@review.folds
@click.option("--drop-gaps", is_flag=True, help="Leave out rows with gaps instead of filling them.")
@review.by
@review.language
@review.out_folder
@options.as_json
@scheduler
def command(
    data: options.DataFile,
    target: str | None,
    schema: Path | None,
    task: Any,
    language: Language,
    out: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Learn rules from a table, and cross-validate them."""
    from rulepeak.tables import Schema
    from rulepeak.workflows.fit import declared_task, fit

    declared = Schema.load(schema)
    review.require_no_clusters(out)
    table = data.read(declared, target)
    given = {name: value for name, value in choices.items() if value is not None}
    with terminal.progress_bars():
        result = fit(table, target, task=task or declared_task(declared, target), **given)
    terminal.say(*result.notes)
    model, validation = result.rule_base, result.cross_validation
    if out:
        review.write_pack(result.evaluation, out, language, [data.path, schema])
    if not as_json:
        review.show_rules(result.evaluation, language)
        return
    summary = {
        "rules": len(model.rules),
        "conditions": sum(len(rule.conditions) for rule in model.rules),
        "cross_validation": validation and {"folds": validation.n_folds, **validation.figures},
    }
    terminal.show_json(summary | result.evaluation.to_dict())
