"""`rulepeak predict`."""

from pathlib import Path

import click

from rulepeak.cli import options, terminal


@click.command("predict")
@options.model
@options.data
@options.out_file
def command(model: Path, data: options.DataFile, out: Path | None) -> None:
    """Score each row of a table, and print the results as CSV.

    The columns are the IDs, the prediction, each class's probability, the strongest rule and any
    warnings.
    """
    from rulepeak.rules import RuleBase
    from rulepeak.tables import csv_chunks
    from rulepeak.workflows.predict import predict_batches

    rules = RuleBase.load(model)
    results = predict_batches(rules, data.batches(rules))
    terminal.deliver(csv_chunks(results), out, inputs=[model, data.path])
