"""The `rulepeak` command, which gathers the others and turns errors into plain messages."""

import warnings
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from rulepeak import limits
from rulepeak.cli import commands, terminal
from rulepeak.cli.signals import stopping_quietly
from rulepeak.errors import RulepeakError


class _Commands(click.Group):
    """Each module of `rulepeak.cli.commands` is a command, under the name `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with stopping_quietly(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: terminal.say(f"Warning: {message}")
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as a command in a pipeline should
        except RulepeakError as error:
            terminal.say(f"Error: {error}")
        except MemoryError:
            terminal.say(f"Error: There is not enough memory for this job. {limits.FEWER_ROWS}")
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            terminal.say(f"Error: {error.strerror or error}{where}.")
            terminal.drop_unsent()
        raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rulepeak")
def main() -> None:
    """Find the groups in a table and turn them into a few fuzzy IF-THEN rules."""
