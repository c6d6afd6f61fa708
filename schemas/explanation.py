"""What the stored model does, in the user's own columns and units."""

from typing import Literal

from .card import PointsCard
from .record import Record


class Driver(Record):
    """An input's effect: the mean output when every row is given each of `points` in turn."""

    column: str
    share: float  # of all inputs' effects
    direction: Literal["up", "down", "mixed", "levels"]
    sentence: str
    points: tuple[str, ...]
    outputs: tuple[float, ...]  # the probability of the class `label`, or the predicted number
    of_time: bool = False  # the time itself, its trend or a key's past
    label: str | None
    positions: tuple[float, ...] = ()  # of a number: the value behind each point, but for a last one that is blank


class TreeNode(Record):
    condition: str  # what leads here from the parent; empty at the root
    rows: float
    outcome: str  # the predicted class or number
    probability: float | None  # of the positive class, or with many classes of the outcome
    children: tuple["TreeNode", ...] = ()


class Tree(Record):
    model: str
    chosen: bool  # whether this is the stored model itself
    validation: float | None
    leaves: int
    root: TreeNode


class Explanation(Record):
    drivers: tuple[Driver, ...]  # strongest first
    tree: Tree | None  # the model when it is a tree, else the best small tree
    rule: Tree | None  # OneR's rule, where it ran
    card: PointsCard | None = None  # when the model is one
