"""Building the table that a brief describes: derived columns, lookups, summaries of events, and outcomes.

DuckDB and sqlglot are imported only once there is something to build.
"""

from .builder import Builder
from .distances import date_distances
from .expressions import check_expression, evaluate
from .lineage import made_from
from .sources import Sources
from .training import build_table

__all__ = [
    "Builder",
    "Sources",
    "build_table",
    "check_expression",
    "date_distances",
    "evaluate",
    "made_from",
]
