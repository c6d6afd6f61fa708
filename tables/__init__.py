"""From a file, a database or a DataFrame to a typed table, and back to a file."""

from .batches import conform, read_batches
from .blocks import number_text
from .formats.sources import label_of, list_files
from .names import find_column, find_name, name_key, quoted
from .notes import cell, counted
from .reading import read_table
from .records import Batch, Problem, Table
from .typing.levels import LevelMatcher
from .words import MISSING_IN_TEXT, NO, YES
from .writing import write_table

__all__ = [
    "MISSING_IN_TEXT",
    "NO",
    "YES",
    "Batch",
    "LevelMatcher",
    "Problem",
    "Table",
    "cell",
    "conform",
    "counted",
    "find_column",
    "find_name",
    "label_of",
    "list_files",
    "name_key",
    "number_text",
    "quoted",
    "read_batches",
    "read_table",
    "write_table",
]
