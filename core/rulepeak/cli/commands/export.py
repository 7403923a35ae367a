"""`rulepeak export`: a model, in any registered format."""

from pathlib import Path

import click

from rulepeak.cli import options, terminal


@click.command()
@options.model
@click.option("--format", "format_", metavar="NAME", help="By default, what --out's ending means.")
@options.settings
@click.option("--out", type=options.PATH, help="The file to write; by default, standard output.")
def command(model: Path, format_: str | None, settings: tuple[str, ...], out: Path | None) -> None:
    """Write a model as text, a scorer or an engine's file."""
    from rulepeak.files import write_files
    from rulepeak.parameters import parse_settings
    from rulepeak.rules import RuleBase
    from rulepeak.workflows.export import export, find_exporter

    exporter = find_exporter(format_, out)
    parameters = parse_settings(exporter.load(), settings)
    text = export(RuleBase.load(model), exporter.full_name, **parameters)
    if out is None:
        terminal.emit(text)
    else:
        write_files({out: text}, inputs=[model, parameters.get("template")])
        terminal.say(f"Wrote {out}")
