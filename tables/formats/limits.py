"""The limits on a table's size, checked before the work that they would spoil."""

from functools import cache
from pathlib import Path

from ...schemas.errors import BadInput

MAX_COLUMNS = 10_000
SHEET_COLUMNS = 16_384
LONGEST_LINE = 16_000_000
SMALL_UNPACKED = 250_000_000
MOST_PACKING = 100  # real tables pack about 5 to 1
SMALL_SPARSE = 100_000_000  # cells
MOST_CELLS_A_BYTE = 10  # a table written out in full takes at least a byte for each cell
CELL_BYTES = 8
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


def most_cells(size: float) -> float:
    """For a file of that many bytes, in a format whose rows can leave cells out."""
    return max(SMALL_SPARSE, MOST_CELLS_A_BYTE * size)


def check_sparse(rows: int, columns: int, size: float, label: str) -> None:
    if rows * columns > most_cells(size):
        raise BadInput(
            f"{label} has {columns:,} columns, and leaves nearly all of their cells out. Written in "
            f"full they are {rows * columns / 1e6:,.0f} million, and the limit for such a file is "
            f"{SMALL_SPARSE / 1e6:,.0f} million. Export fewer columns, or fewer rows to a file."
        )


def check_unpacked(size: float, packed: float, label: str) -> None:
    if size > max(SMALL_UNPACKED, MOST_PACKING * packed):
        raise BadInput(
            f"{label} unpacks to {size / 1e6:,.0f} MB or more, and the limit is {SMALL_UNPACKED / 1e6:.0f} MB or "
            f"{MOST_PACKING} times its packed size. If it is a real table, unpack it or save it as CSV."
        )


@cache
def _memory() -> float:
    import psutil

    machine = psutil.virtual_memory().total
    container = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.is_file() else ""
    return min(machine, int(container)) if container.isdigit() else machine
