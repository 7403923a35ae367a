"""`rulepeak revise`."""

from pathlib import Path
from typing import Any

import click

from rulepeak.cli import options, review, terminal
from rulepeak.errors import FileError
from rulepeak.language import Language


@click.command("revise")
@options.model
@options.data
@click.option(
    "--drop",
    multiple=True,
    metavar="RULE[:COLUMN]",
    help="Strike out a rule, such as 2, or one of its conditions, such as 2:age. May be repeated.",
)
@review.cohort_schema
@review.by
@review.threshold
@review.folds
@review.language
@review.out_folder
@options.as_json
def command(
    model: Path,
    data: options.DataFile,
    language: Language,
    out: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Strike out rules or conditions, refit the THEN values, and show what that cost.

    With nothing struck out, the rules are recalibrated to DATA.
    """
    from rulepeak.rules import RuleBase
    from rulepeak.workflows.revise import revise

    review.require_no_clusters(out)
    rules, schema = RuleBase.load(model), choices["schema"]
    if out and (out / "model.json").exists() and model.samefile(out / "model.json"):
        raise FileError(f"{out} holds the model that is to be revised. Choose another --out.")
    table = review.read_cohort(data, rules, schema, choices["by"])
    with terminal.progress_bars():
        revision = revise(rules, table, **choices)
    terminal.say(*revision.notes)
    if out:
        review.write_pack(revision.evaluation, out, language, [model, data.path, schema])
    if as_json:
        terminal.show_json(revision.evaluation.to_dict())
    else:
        review.show_rules(revision.evaluation, language)
