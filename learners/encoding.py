"""A prepared matrix as different learners need it. What is learned here is plain lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..schemas.kinds import Kind

PRIOR_ROWS = 5  # a level's mean target is pulled towards the overall one by this many rows
WIDEST_ONE_HOT = 40
FURTHEST_DEVIATIONS = 4.0
RANK_POINTS = np.linspace(0, 1, 21)


def codes_with_blank(column: np.ndarray, levels: int) -> np.ndarray:
    """Category codes in which blank is one more level, the last."""
    return np.where(np.isnan(column), levels, column).astype(np.intp)


def median(column: np.ndarray) -> float:
    known = column[~np.isnan(column)]
    return float(np.median(known)) if len(known) else 0.0


def rank_levels(
    X: np.ndarray, y: np.ndarray, levels: Sequence[int], kind: Kind, weight: np.ndarray | None = None
) -> list[list[float]]:
    """Order each category's levels by the target, so that a binary tree can split it like a number."""
    ranks: list[list[float]] = []
    for column, count in zip(X.T, levels, strict=True):
        if not count:
            ranks.append([])
            continue
        codes = codes_with_blank(column, count)
        rows = np.bincount(codes, weight, count + 1)[:, None]
        totals = kind.totals(y, codes, count + 1, weight)
        shifts = (totals - rows * totals.sum(axis=0) / rows.sum()) / (rows + PRIOR_ROWS)
        # With many classes there is no one order: take the direction in which the levels differ most.
        direction = np.linalg.svd(shifts * np.sqrt(rows), full_matrices=False)[2][0]
        ranks.append(np.argsort(np.argsort(shifts @ direction, kind="stable")).astype(float).tolist())
    return ranks


def ranked(X: np.ndarray, ranks: list[list[float]]) -> np.ndarray:
    result = np.clip(X, -1e30, 1e30)  # scikit-learn's trees add these up in single precision
    for index, order in enumerate(ranks):
        if order:
            result[:, index] = np.take(order, codes_with_blank(X[:, index], len(order) - 1))
    return result


def fit_dense(X: np.ndarray, levels: Sequence[int]) -> list[dict]:
    """The recipe for `dense`: for a number its scale and ranks, for a category its commonest codes."""
    recipe: list[dict] = []
    for column, count in zip(X.T, levels, strict=True):
        if count:
            rows = np.bincount(codes_with_blank(column, count), minlength=count + 1)
            commonest = np.argsort(-rows, kind="stable")[: min(WIDEST_ONE_HOT, np.count_nonzero(rows))]
            recipe.append({"levels": count, "codes": commonest.tolist()})
            continue
        blank = np.isnan(column)
        filled = np.where(blank, median(column), column)
        # Half value and half rank, so that a long tail does not squeeze most rows into one point.
        knots = np.unique(np.quantile(filled, RANK_POINTS))
        order = np.sort(filled)
        places = (np.searchsorted(order, knots, "left") + np.searchsorted(order, knots, "right")) / (2 * len(order))
        deviations = np.clip((knots - filled.mean()) / (filled.std() or 1), -FURTHEST_DEVIATIONS, FURTHEST_DEVIATIONS)
        values = (deviations + (places - 0.5) * np.sqrt(12)) / 2
        recipe.append(
            {"fill": median(column), "gaps": bool(blank.any()), "knots": knots.tolist(), "values": values.tolist()}
        )
    return recipe


def dense(X: np.ndarray, recipe: list[dict]) -> np.ndarray:
    """Scaled numbers with an indicator for gaps, and one column a level."""
    parts = []
    for column, entry in zip(X.T, recipe, strict=True):
        if "codes" in entry:
            parts.append(codes_with_blank(column, entry["levels"])[:, None] == np.array(entry["codes"]))
            continue
        blank = np.isnan(column)
        parts.append(np.interp(np.where(blank, entry["fill"], column), entry["knots"], entry["values"])[:, None])
        if entry["gaps"]:
            parts.append(blank[:, None])
    return np.hstack(parts, dtype=float)


def known_levels(X: np.ndarray, levels: Sequence[int]) -> list[int]:
    """`levels` without the pooled code where no row has it: C4.5 and OneR would give it an empty branch."""
    return [
        count - 1 if count > 1 and not np.any(column == count - 1) else count
        for column, count in zip(X.T, levels, strict=True)
    ]


def only_known(X: np.ndarray, levels: Sequence[int] | int) -> np.ndarray:
    """A code past `levels` becomes a gap."""
    return np.where(np.where(levels, levels, np.inf) > X, X, np.nan)


def as_frame(X: np.ndarray, levels: Sequence[int]) -> pd.DataFrame:
    """Categories as categoricals."""
    frame = pd.DataFrame(only_known(X, levels), copy=False)
    return frame.astype({at: pd.CategoricalDtype(np.arange(float(count))) for at, count in enumerate(levels) if count})


def as_labels(y: np.ndarray, classes: int) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(y, pd.RangeIndex(classes)))


def scaled_target(y: np.ndarray, log: bool) -> tuple[np.ndarray, float, float]:
    """The target at unit size, on a log scale if asked, with the centre and scale that undo the sizing."""
    values = np.log(np.maximum(y, y[y > 0].min() / 2)) if log else y
    centre, scale = float(values.mean()), float(values.std()) or 1.0
    return (values - centre) / scale, centre, scale


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")
