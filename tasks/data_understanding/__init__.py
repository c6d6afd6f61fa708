"""Data understanding: the columns' roles, the target, time, keys, the split, leaks, and the table's description.

`examine.py` gives the order of the steps. A guard reads a frozen `TypedTable` and yields verdicts, which
`verdicts.apply` weighs against the brief.
"""

from .bands import describe_bands
from .development import PRIVATE
from .examine import check_table, understand
from .keys.detection import is_stand_in
from .records import TableCheck, Understanding

__all__ = ["PRIVATE", "TableCheck", "Understanding", "check_table", "describe_bands", "is_stand_in", "understand"]
