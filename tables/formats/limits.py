"""The limits on a table's size, checked before the work that they would spoil."""

from functools import cache
from pathlib import Path

from ...schemas.errors import BadInput

MAX_COLUMNS = 10_000
SHEET_COLUMNS = 16_384
LONGEST_LINE = 16_000_000
SMALL_UNPACKED = 250_000_000
MOST_PACKING = 100  # real tables pack about 5 to 1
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


def check_line(characters: int, label: str) -> None:
    if characters > LONGEST_LINE:
        raise BadInput(
            f"{label} has a line of over {LONGEST_LINE:,} characters, which is the limit. "
            "Check that it is a table, with each row on its own line."
        )


def check_unpacked(size: float, packed: float, label: str) -> None:
    if size > max(SMALL_UNPACKED, MOST_PACKING * packed):
        raise BadInput(
            f"{label} unpacks to {size / 1e6:,.0f} MB, and the limit is {SMALL_UNPACKED / 1e6:.0f} MB or "
            f"{MOST_PACKING} times its packed size. If it is a real table, unpack it or save it as CSV."
        )


@cache
def _memory() -> float:
    import psutil

    machine = psutil.virtual_memory().total
    container = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.is_file() else ""
    return min(machine, int(container)) if container.isdigit() else machine
