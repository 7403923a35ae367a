"""The option that runs a command's independent jobs on a Dask cluster."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def scheduler(command: Callable[..., None]) -> Callable[..., None]:
    """Add --scheduler. The command gets no argument: it runs with the client active."""

    @click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Spread the work over this Dask scheduler's workers, which are sent the rows.",
    )
    @wraps(command)
    def on_cluster(scheduler: str | None, **others: Any) -> None:
        from rulepeak.distributed import connected

        with connected(scheduler):
            command(**others)

    return on_cluster
