"""Trees on bootstrap samples, each node seeing every column."""

from ...schemas.brief import Effort
from ..learner import Settings, Shape
from .forest import Forest

TREES = {"quick": 15, "normal": 25, "thorough": 25}


class Bagging(Forest):
    name = "bagging"
    least_effort = "thorough"
    most_cells = 1e5
    columns_at_a_node = None

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        return [{**recipe, "n_estimators": TREES[effort]} for recipe in super().recipes(shape, effort)[:2]]

    def describe(self) -> str:
        return f"the average of {len(self.trees_['roots'])} decision trees, each grown on a resample of the rows"
