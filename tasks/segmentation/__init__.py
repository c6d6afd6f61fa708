"""Segmentation: choosing the columns, grouping the rows, and describing the groups."""

from .columns import Columns, choose_columns
from .segments import check_request, describe_segments, find_segments, store_segments

__all__ = ["Columns", "check_request", "choose_columns", "describe_segments", "find_segments", "store_segments"]
