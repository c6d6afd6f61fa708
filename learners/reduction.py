"""Ways to shed inputs. Each sees training rows only."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..schemas.kinds import Kind
from .encoding import median, rank_levels, ranked

MOST_BLANK = 0.8
MOST_CORRELATION = 0.95
MOST_INPUTS = 100
LEAST_INPUTS = 5
VARIANCE_TO_KEEP = 0.95
MOST_FACTORS = 20
FOREST_TREES = 150
SAMPLE_CELLS = 3_000_000


@dataclass(frozen=True)
class TrainingSample:
    X: np.ndarray
    y: np.ndarray
    levels: list[int]
    names: list[str]
    kind: Kind
    most: int | None  # preparation.max_inputs
    seed: int
    threads: int

    @property
    def limit(self) -> int:
        return self.most or MOST_INPUTS

    @property
    def numbers(self) -> np.ndarray:
        return np.flatnonzero(np.array(self.levels) == 0)


@dataclass(frozen=True)
class Selection:
    dropped: dict[int, str]  # column: why
    importance: np.ndarray | None = None


@dataclass(frozen=True)
class Projection:
    """Components that replace the numbers: filled numbers @ weights + offsets."""

    fill: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray


def missing_ratio(rows: TrainingSample) -> Selection:
    blank = np.isnan(rows.X).mean(axis=0)
    too_blank = np.flatnonzero(blank > max(MOST_BLANK, blank.min()))
    return Selection({int(index): f"blank in {blank[index]:.0%} of the rows" for index in too_blank})


def correlation(rows: TrainingSample) -> Selection:
    """Of numbers that move together, keep the one with the fewest gaps."""
    numbers = rows.numbers[np.argsort(np.isnan(rows.X[:, rows.numbers]).sum(axis=0), kind="stable")]
    scaled = _standardised(rows.X[:, numbers])[0].astype(np.float32)
    strength = np.abs(scaled.T @ scaled) / len(scaled)
    dropped: dict[int, str] = {}
    for place, index in enumerate(numbers):
        if index not in dropped:
            for later in place + 1 + np.flatnonzero(strength[place, place + 1 :] > MOST_CORRELATION):
                why = f"correlated with {rows.names[index]} at {strength[place, later]:.2f}"
                dropped.setdefault(int(numbers[later]), why)
    return Selection(dropped)


def tree(rows: TrainingSample) -> Selection:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    grower = rows.kind.choose(DecisionTreeClassifier, DecisionTreeRegressor)
    model = grower(max_leaf_nodes=2 * rows.limit, min_samples_leaf=0.01, random_state=rows.seed)
    importance = model.fit(_for_trees(rows.X, rows), rows.y).feature_importances_
    return _strongest(importance, int(np.count_nonzero(importance)), rows, "no split of a decision tree used it")


def forest(rows: TrainingSample) -> Selection:
    """Keep the inputs that matter more to a forest than any shuffled copy of an input does."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    width = rows.X.shape[1]
    decoys = np.random.default_rng(rows.seed).permuted(rows.X, axis=0)
    both = np.hstack([_for_trees(rows.X, rows), _for_trees(decoys, rows)], dtype=np.float32)
    # Random cuts in shallow trees favour neither many-valued columns nor those that fit a few rows by luck.
    model: Any = rows.kind.choose(ExtraTreesClassifier, ExtraTreesRegressor)(
        FOREST_TREES,
        max_features=max(round(width / 5), min(2 * width, 10)),
        max_depth=max(3, int(np.log2(len(both) / 30))),
        random_state=rows.seed,
        n_jobs=rows.threads,
    )
    importance, by_chance = np.split(model.fit(np.asfortranarray(both), rows.y).feature_importances_, 2)
    count = max(LEAST_INPUTS, int(np.count_nonzero(importance > by_chance.max())))
    return _strongest(importance / (importance.sum() or 1), count, rows, "no more use to a forest than shuffled values")


def _for_trees(X: np.ndarray, rows: TrainingSample) -> np.ndarray:
    return ranked(X, rank_levels(X, rows.y, rows.levels, rows.kind))


def _strongest(importance: np.ndarray, useful: int, rows: TrainingSample, why: str) -> Selection:
    order = np.argsort(-importance, kind="stable")
    kept = max(1, min(useful, rows.limit))
    reasons = {
        int(index): why if place >= useful else f"not among the {rows.limit} strongest inputs"
        for place, index in enumerate(order)
        if place >= kept
    }
    return Selection(reasons, importance)


def pca(rows: TrainingSample) -> Projection:
    from sklearn.decomposition import PCA

    scaled, fill, centre, spread = _standardised(rows.X[:, rows.numbers])
    model: Any = PCA(min(_room(rows), *scaled.shape), random_state=rows.seed).fit(scaled)
    count = np.searchsorted(np.cumsum(np.nan_to_num(model.explained_variance_ratio_)), VARIANCE_TO_KEEP) + 1
    return _projection(model.components_[:count].T, fill, centre, spread)


def factor(rows: TrainingSample) -> Projection:
    """A varimax factor for each principal component that is larger than chance makes one."""
    from sklearn.decomposition import PCA, FactorAnalysis

    scaled, fill, centre, spread = _standardised(rows.X[:, rows.numbers])
    variances: Any = (
        PCA(min(_room(rows), MOST_FACTORS, *scaled.shape), random_state=rows.seed).fit(scaled).explained_variance_
    )
    count = int(np.count_nonzero(variances > (1 + np.sqrt(scaled.shape[1] / len(scaled))) ** 2))
    if not count:  # the numbers share nothing, and factors would only lose what each holds alone
        return pca(rows)
    model = FactorAnalysis(int(count), rotation="varimax", max_iter=100, tol=0.1, random_state=rows.seed).fit(scaled)
    weighted = model.components_ / model.noise_variance_
    scores = np.linalg.solve(np.eye(count) + weighted @ model.components_.T, weighted)
    return _projection(scores.T, fill, centre, spread)


def _room(rows: TrainingSample) -> int:
    return max(1, rows.limit - (len(rows.levels) - len(rows.numbers)))


def _standardised(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    fill = np.array([median(column) for column in numbers.T])
    filled = np.where(np.isnan(numbers), fill, numbers)
    centre, spread = filled.mean(axis=0), filled.std(axis=0)
    spread[spread == 0] = 1
    return (filled - centre) / spread, fill, centre, spread


def _projection(directions: np.ndarray, fill: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> Projection:
    weights = directions / spread[:, None]
    return Projection(fill, weights, -centre @ weights)


SELECTORS = {"missing_ratio": missing_ratio, "correlation": correlation, "tree": tree, "forest": forest}
PROJECTORS = {"pca": pca, "factor": factor}
