"""Data understanding: the target, the guards, the split and the table's description."""

from .bands import describe_bands
from .examine import check_table, understand
from .grouping import is_stand_in
from .profile import PRIVATE
from .records import TableCheck, Understanding

__all__ = ["PRIVATE", "TableCheck", "Understanding", "check_table", "describe_bands", "is_stand_in", "understand"]
