"""The command line: thin commands over the workflows.

A command's module imports the heavy libraries only once the command runs.
"""

from rulepeak.cli.group import main

__all__ = ["main"]
