"""A stored contract names no level that only a few rows have: it may be a person's name, or an address."""

from typing import Any

import numpy as np

from ..learners.predictor import Predictor
from ..schemas.contract import Column, Contract
from ..tables.words import fold


def texts_in(state: Any) -> set[str]:
    """Every string of a model's state."""
    if isinstance(state, np.ndarray):
        return set(state.ravel().tolist()) if state.dtype.kind == "U" else set()
    if isinstance(state, dict):
        state = [*state, *state.values()]
    if isinstance(state, list | tuple):
        return {text for part in state if not isinstance(part, float | int) for text in texts_in(part)}
    return {state} if isinstance(state, str) else set()


def without_rare_levels(contract: Contract, predictor: Predictor) -> Contract:
    """One stays only where scoring needs it: the model, a recipe or a rule of the brief names it, or it is a class."""
    recipes = fold(" ".join(texts_in(_recipes(contract))))
    return _trimmed(contract, texts_in([predictor.state(), _recipes(contract)]), recipes)


def _recipes(contract: Contract) -> list[Any]:
    own = contract.model_dump(include={"columns": {"__all__": {"built", "rules"}}, "link": True, "building": True})
    return [own, *map(_recipes, contract.related.values())]


def _trimmed(contract: Contract, named: set[str], recipes: str) -> Contract:
    def trimmed(column: Column) -> Column:
        rare = {level for level in column.rare_levels - named if f"'{fold(level)}'" not in recipes}
        if not rare or column.role == "target":
            return column
        # Without its own entry, AA would be read as aa.
        spelled = {fold(level) for level in column.levels if level not in rare}
        rare = {level for level in rare if fold(level) not in spelled}
        return column.updated(
            levels=tuple(level for level in column.levels if level not in rare),
            value_labels={code: label for code, label in column.value_labels.items() if label not in rare},
        )

    related = {name: _trimmed(table, named, recipes) for name, table in contract.related.items()}
    return contract.model_copy(update={"columns": tuple(map(trimmed, contract.columns)), "related": related})
