"""Every stated limit, in one place. Each lies well above what real tables and models need."""

from rulepeak.errors import LimitError

MAX_COLUMNS = 50_000
MAX_LEVELS = 1_000
MAX_CLASSES = 100
MAX_CELL_LENGTH = 131_072
MAX_MODEL_BYTES = 64 * 2**20
MAX_SCHEMA_BYTES = 8 * 2**20

#: The share of the available memory that one matrix may take.
MEMORY_SHARE = 0.8


def require_at_most(count: int, limit: int, what: str, way_out: str = "") -> None:
    """Refuse a count of `what` that is past its limit."""
    if count > limit:
        raise LimitError(f"Too many {what}: {count:,}; the limit is {limit:,}. {way_out}".strip())


def require_memory(size: int, what: str, way_out: str) -> None:
    """Refuse, before allocating, `size` bytes that would not fit in memory."""
    if size < 2**27:  # asking the system costs more than a small job does
        return
    import psutil

    free = psutil.virtual_memory().available * MEMORY_SHARE
    if size > free:
        raise LimitError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            + way_out
        )
