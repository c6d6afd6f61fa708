"""From a file, a database or a DataFrame to a typed table, and back to a file."""

from .batches import conform, read_batches
from .names import find_column
from .reading import read_table
from .records import Batch, Problem, Table
from .sources import list_files
from .writing import write_table

__all__ = [
    "Batch",
    "Problem",
    "Table",
    "conform",
    "find_column",
    "list_files",
    "read_batches",
    "read_table",
    "write_table",
]
