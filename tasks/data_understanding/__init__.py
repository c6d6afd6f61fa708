"""Data understanding: the target, the guards, the split and the table's description."""

from .bands import describe_bands
from .examine import check_table, understand
from .records import TableCheck, Understanding

__all__ = ["TableCheck", "Understanding", "check_table", "describe_bands", "understand"]
