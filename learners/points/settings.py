"""Checking what a brief asks of a scorecard."""

from itertools import pairwise
from typing import Any

from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, did_you_mean
from ..learner import Settings

LARGEST = 1e6  # of a setting of the scale
LEAST_DOUBLE = 1


def check_settings(settings: Settings, contract: Contract) -> None:
    for name, least in {"base": -LARGEST, "odds": 1 / LARGEST, "double": LEAST_DOUBLE, "bin_price": 0}.items():
        if name in settings and not (_is_number(settings[name]) and least <= settings[name] <= LARGEST):
            raise BadInput(f"modelling.params.points.{name} must be one number, from {least:,.7g} to {LARGEST:,.0f}.")
    bins = settings.get("bins", {})
    if not isinstance(bins, dict):
        raise BadInput("modelling.params.points.bins gives the cuts of each input, as in { Age = [25, 35, 50] }.")
    inputs = {column.name: column for column in contract.columns if column.role == "input" and column.type != "date"}
    for name, given in bins.items():
        if name not in inputs:
            hint = did_you_mean(name, list(inputs)) or " Remove it."
            raise BadInput(f"modelling.params.points.bins: '{name}' is no number or category among the inputs.{hint}")
        if fault := _fault(given, inputs[name]):
            raise BadInput(f"modelling.params.points.bins.{name} {fault}")


def _fault(given: Any, column: Column) -> str | None:
    if column.type == "number":
        listed = isinstance(given, list) and given and all(map(_is_number, given))
        rising = listed and all(low < high for low, high in pairwise([-float("inf"), *given, float("inf")]))
        return None if rising else "must list cuts in rising order, as in [25, 35, 50]."
    if not (isinstance(given, list) and given and all(isinstance(group, list) and group for group in given)):
        return 'must list groups of levels, as in [["rent", "other"], ["owner"]].'
    levels = [str(level) for group in given for level in group]
    for level in levels:
        if level not in column.levels:
            return f"names '{level}', which is no level of it.{did_you_mean(level, list(column.levels))}"
        if levels.count(level) > 1:
            return f"names '{level}' twice. Keep it in one group."
    return None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
