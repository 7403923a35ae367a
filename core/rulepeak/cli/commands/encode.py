"""`rulepeak encode`."""

from pathlib import Path

import click

from rulepeak.cli import options, terminal


@click.command("encode")
@options.model
@options.data
@options.out_file
def command(model: Path, data: options.DataFile, out: Path | None) -> None:
    """Print the numbers that FCL and FIS engines read.

    Each line holds one row's inputs in their declared order, with gaps filled and levels coded.
    """
    from rulepeak.rules import RuleBase
    from rulepeak.workflows.predict import engine_rows

    rules = RuleBase.load(model)
    terminal.deliver(engine_rows(rules, data.read_for(rules)), out, inputs=[model, data.path])
