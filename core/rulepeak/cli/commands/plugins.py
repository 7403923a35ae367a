"""`rulepeak plugins`."""

import click

from rulepeak.cli import options, terminal


@click.group("plugins", invoke_without_command=True)
@options.as_json
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the installed plugins; or describe, scaffold or check one."""
    if context.invoked_subcommand:
        return
    from rulepeak.registry import default_registry
    from rulepeak.specs import Spec

    registry = default_registry()
    header = ["name", "kind", "distribution", "version", "summary"]
    rows = [
        [registry.name_of(p), p.spec.kind, p.distribution, p.version, p.spec.summary]
        for p in sorted(registry.plugins(Spec), key=lambda plugin: plugin.spec.kind)
    ]
    if as_json:
        terminal.show_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        terminal.show_table(header, rows)
    terminal.say(*map(str, registry.failures))
