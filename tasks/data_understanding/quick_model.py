"""A small boosted model, by which guards tell how much the inputs say together."""

from itertools import product
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .facts import MOST_LEVELS, Facts, by_frequency

MOST_INPUTS, MOST_FITTED_ROWS = 30, 6000
BOOSTING = {"max_iter": 30, "learning_rate": 0.15, "max_leaf_nodes": 8, "min_samples_leaf": 8}


def out_of_fold(inputs: list[Facts], rows: np.ndarray, outcomes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's outcomes, as predicted from the other folds. `inputs` come strongest first."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    predicted, inputs = np.zeros_like(outcomes), inputs[:MOST_INPUTS]
    if not inputs or not np.ptp(fold):
        return predicted
    matrix = np.column_stack([_encoded(facts, rows) for facts in inputs])
    settings: dict[str, Any] = BOOSTING | {"categorical_features": [not facts.ordered for facts in inputs]}
    with threadpool_limits(1):
        for each, column in product(np.unique(fold), range(outcomes.shape[1])):
            test = fold == each
            model = HistGradientBoostingRegressor(**settings).fit(matrix[~test], outcomes[~test, column])
            predicted[test, column] = model.predict(matrix[test])
    return predicted


def _encoded(facts: Facts, rows: np.ndarray) -> np.ndarray:
    """A number's rank, with blanks last; or a level's code, with the rarest pooled."""
    values = facts.values[rows]
    return np.unique(values, return_inverse=True)[1] if facts.ordered else by_frequency(values, MOST_LEVELS)
