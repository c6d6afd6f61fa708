"""The target: its kind, its positive class, and the cells and classes that deserve a word."""

from . import outliers, scarce
from .settling import settle_target

GUARDS = (outliers.wild_values, scarce.too_few_rows, scarce.rare_classes, scarce.imbalance)

__all__ = ["GUARDS", "settle_target"]
