"""Success criteria, such as "recall >= 0.6"."""

import operator
import re
from typing import Literal, Self, get_args

from .errors import did_you_mean
from .record import Record

MetricName = Literal[
    "accuracy", "misclassification", "balanced_accuracy", "precision", "recall", "specificity", "npv", "f1",
    "roc_auc", "average_precision", "ks", "brier", "log_loss", "cost", "r2", "rmse", "mae",
]  # fmt: skip
UNBOUNDED = {"log_loss", "cost", "rmse", "mae", "brier"}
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
        if metric not in get_args(MetricName):
            raise ValueError(f"'{metric}' is not a metric.{did_you_mean(metric, get_args(MetricName))}")
        bound = float(number) / (100 if percent else 1)
        if bound > 1 and metric not in UNBOUNDED:
            raise ValueError(f"{metric} is at most 1, so '{text}' says nothing. Write a share, such as 0.75 or 75%")
        return cls(metric=metric, comparison=comparison, bound=bound)

    def holds(self, value: float | None) -> bool:
        """An undefined figure meets no criterion."""
        return value is not None and COMPARISONS[self.comparison](round(value, 12), self.bound)

    def __str__(self) -> str:
        return f"{self.metric} {self.comparison} {self.bound:g}"
