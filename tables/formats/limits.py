"""The limits on a table's size, checked before the work that they would spoil."""

import os
from pathlib import Path

from ...schemas.errors import BadInput

MAX_COLUMNS = 10_000
WORKING_COPIES = 3  # the cells as read, the typed table, and the rows that a model is fitted on
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_width(columns: int, label: str) -> None:
    if columns > MAX_COLUMNS:
        raise BadInput(
            f"{label} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Export fewer columns, and check that each row is one case."
        )


def check_size(size: float, label: str) -> None:
    """Refuse a table whose cells take `size` bytes if it cannot be worked on."""
    memory = _memory()
    if size * WORKING_COPIES > memory:
        raise BadInput(
            f"{label} would not fit in memory: it needs at least {size * WORKING_COPIES / 1e9:,.1f} GB, and this "
            f"machine has {memory / 1e9:,.1f} GB. Train on a sample of the rows or on fewer columns; "
            "scoring has no such limit."
        )


def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return float("inf")
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    container = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.is_file() else ""
    return min(machine, int(container)) if container.isdigit() else machine
