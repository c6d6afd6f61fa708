"""Success criteria, such as "recall >= 0.6"."""

import operator
import re
from typing import Self

from .record import Record

GAP = "gap"  # a criterion may bound the fall from training to validation
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
FORM = re.compile(r"\s*(\w+)\s*(>=|<=|>|<)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)\s*")


class Criterion(Record):
    metric: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = FORM.fullmatch(text.lower())
        if match is None:
            raise ValueError(f"'{text}' is not a criterion. Write a metric, >= or <=, and a number: 'recall >= 0.6'")
        metric, comparison, number, percent = match.groups()
        return cls(metric=metric, comparison=comparison, bound=float(number) / (100 if percent else 1))

    def holds(self, value: float | None) -> bool:
        """An undefined figure meets no criterion."""
        return value is not None and COMPARISONS[self.comparison](round(value, 12), self.bound)

    def __str__(self) -> str:
        return f"{self.metric} {self.comparison} {self.bound:g}"
