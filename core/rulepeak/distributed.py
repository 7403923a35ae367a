"""Independent jobs, spread over a Dask cluster when the user has connected to one.

Nothing here imports Dask first: a `Client` can only be active if the user has imported it.
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from rulepeak.distances.threads import thread_limit
from rulepeak.errors import ParameterError

T = TypeVar("T")
R = TypeVar("R")

_in_job: ContextVar[bool] = ContextVar("in_job", default=False)


def active_client() -> Any:
    """The user's `distributed.Client`. None without one, and in code that a worker runs."""
    if "distributed" not in sys.modules or _in_job.get():
        return None
    from distributed import default_client, get_worker

    try:
        get_worker()
    except ValueError:
        try:
            return default_client()
        except ValueError:
            pass
    return None


def spread(
    function: Callable[[T], R],
    items: Iterable[T],
    locally: Callable[[Callable[[T], R], list[T]], Iterable[R]] = map,
) -> Iterator[R]:
    """Yield `function` of each item, in order: from the workers, or else through `locally`.

    Workers get `function` by pickle, with all that it refers to. Their errors and warnings are
    raised here.

    >>> list(spread(abs, [-1, 2]))
    [1, 2]
    """
    items = list(items)
    if len(items) < 2 or (client := active_client()) is None:
        yield from locally(function, items)
        return
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend="dask", client=client):
        parallel = Parallel(n_jobs=-1, batch_size=1, return_as="generator")
    # joblib would scatter a large argument, and scattered data dies with the worker that has it.
    for result, caught in parallel(delayed(partial(_job, function, item))() for item in items):
        for warning in caught:
            warnings.warn(warning, stacklevel=2)
        yield result


def _job(function: Callable[[T], R], item: T) -> tuple[R, list[Warning | str]]:
    token = _in_job.set(True)
    try:
        # A worker already runs one job on each of its threads.
        with thread_limit(1), warnings.catch_warnings(record=True) as caught:
            return function(item), [warning.message for warning in caught]
    finally:
        _in_job.reset(token)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Make the scheduler at `address`, if one is given, the active one in the block."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ParameterError("A scheduler needs Dask: pip install 'rulepeak[dask]'.") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that "
            "`dask scheduler` prints, or leave out --scheduler to work on this machine."
        ) from None
    with client:
        yield
