"""Ctrl-C and a request to terminate end a command in order, and without a traceback."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Turn the first signal into an exit with the usual status. A second one kills at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    status = 0

    def stop(number: int, frame: Any) -> None:
        nonlocal status
        status = 128 + number
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    def swallowed(unraisable: Any) -> None:
        if status:  # the interrupt landed in a callback, as the compiler has many
            os._exit(status)
        hook(unraisable)

    heeded = [
        number for number in _SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)
    ]
    handlers = {number: signal.signal(number, stop) for number in heeded}
    hook, sys.unraisablehook = sys.unraisablehook, swallowed
    try:
        yield
    except BaseException:
        if not status:  # or else it is the interrupt, which a library may have reworded
            raise
    finally:
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if status:
        sys.exit(status)
