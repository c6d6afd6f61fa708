"""`balance = "auto"`: rebalance only where cross-validation shows a gain."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...learners.learner import MANY_CLASSES, Settings
from ...measures.metrics import METRICS
from ...measures.objective import Objective
from ...schemas.brief import Balance
from ...selection.folds import PreparedFold, rebalanced
from ...selection.trial import Judge

LOPSIDED_SHARE = 0.10
LEAST_GAIN = 0.005
LEAST_ERRORS = 2.0
# Fixed probes, so that the plan does not depend on which candidates run.
PROBES: dict[str, Settings] = {
    "linear": {"curves": False, "pooling": 4.0, "link": "identity", "shrinkage": 1},
    "boosting": {"num_leaves": 4, "learning_rate": 0.15, "n_estimators": 40},
}


def choose_balance(folds: tuple[PreparedFold, ...], objective: Objective, workers: int) -> tuple[Balance, str]:
    rows = np.bincount(folds[-1].training.real.y, folds[-1].training.real.weight, objective.classes)
    if rows.min() >= min(LOPSIDED_SHARE, 0.5 / objective.classes) * rows.sum():
        return "none", "No class is rare enough to need it."
    if objective.classes > MANY_CLASSES:
        return "none", f"With over {MANY_CLASSES} classes it is not tried unless the brief asks for it."
    plain = _probe(folds, objective, workers)
    gains: dict[Balance, float] = {}
    for balance in ("weights", "over", "under", "hybrid"):
        gain = _probe(rebalanced(folds, balance), objective, workers) - plain
        gain = gain[~np.isnan(gain)]
        if len(gain) < min(2, len(folds)) or (balance == "weights" and gain.mean() <= 0):
            break  # resampling is a noisier way to do what weights do
        error = gain.std(ddof=1) / np.sqrt(len(gain)) if len(gain) > 1 else 0.0  # a lone fold is a large one
        if gain.mean() > max(LEAST_GAIN, LEAST_ERRORS * error):
            gains[balance] = float(gain.mean())
    if not gains:
        return "none", "A class is rare, but rebalancing showed no clear gain in cross-validation."
    best = max(gains, key=lambda balance: gains[balance])
    return best, f"It raised the cross-validated {METRICS[objective.metric].in_text} by {gains[best]:.3f}."


def _probe(folds: tuple[PreparedFold, ...], objective: Objective, workers: int) -> np.ndarray:
    """The validation figure in each fold, of the better probe."""
    judge = Judge(folds, objective)

    def figures(model: str) -> np.ndarray:
        return np.array(judge.cross_validate(model, PROBES[model]).by_fold, dtype=float)

    with ThreadPoolExecutor(workers) as pool:
        return max(pool.map(figures, PROBES), key=np.nansum)
