"""Gradient-boosted trees, by LightGBM, which may start from the curves of `linear`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import numpy as np

from ...schemas.brief import VARIANCE_POWERS, Effort
from ...schemas.errors import BadInput
from ..additive.basis import curves_of, summed_effects
from ..formula import Formula, Node, Test, apply_link
from ..learner import Learner, Settings, Shape, by_effort
from .linear import Linear, has_room_for_curves

ROUNDS = [10, 20, 40, 70, 110, 160, 230, 320]
RANDOM_CUTS = {"extra_trees": True}  # smoother and steadier than the best cuts
ONE_LEVEL_A_SPLIT = {"max_cat_to_onehot": 256}  # a free choice of levels over-fits a category that has many
SLOW = {"learning_rate": 0.05, "colsample_bytree": 0.7, "n_estimators": [2 * rounds for rounds in ROUNDS]}
# Curves take up each input's own effect, so the trees need fewer rounds, and spend them on how inputs combine.
AFTER_CURVES = {"curves": True, "max_bin": 63, "n_estimators": [5, *ROUNDS[:6]]}
CAUTIOUS = {"max_depth": 5, "reg_lambda": 20, "subsample": 0.8, "colsample_bytree": 0.5, **ONE_LEVEL_A_SPLIT}
# A large table is tuned on a sample, so its trees are sized by the rows that each fit is given.
GROWING = {"leaves_at_100k_rows": 32, "max_bin": 63, "reg_lambda": 30, "min_child_samples": 100, **ONE_LEVEL_A_SPLIT}
# What each effort adds.
SMALL_TABLE: tuple[list[Settings], ...] = (
    [
        {"num_leaves": 4, **RANDOM_CUTS, **ONE_LEVEL_A_SPLIT},
        {"num_leaves": 12, **AFTER_CURVES, **CAUTIOUS, "learning_rate": 0.15, "link": "identity"},
    ],
    [{"num_leaves": 12, "max_bin": 63}],
    [
        {"num_leaves": 4, "max_bin": 63, **ONE_LEVEL_A_SPLIT},
        {"num_leaves": 16, **AFTER_CURVES, "subsample": 0.7, "colsample_bytree": 0.6, "reg_lambda": 5},
        {"num_leaves": 8, **SLOW, "subsample": 0.7, **ONE_LEVEL_A_SPLIT},
        {"num_leaves": 24, **SLOW, **RANDOM_CUTS, **ONE_LEVEL_A_SPLIT, "min_child_samples": 5},
        {"num_leaves": 24, **SLOW, "min_child_samples": 5, "max_bin": 63},
    ],
)
LARGE_TABLE: tuple[list[Settings], ...] = (
    [{**GROWING, "learning_rate": 0.15, "n_estimators": ROUNDS[:6]}],
    [{**GROWING, **AFTER_CURVES, **RANDOM_CUTS, "learning_rate": 0.2, "n_estimators": ROUNDS[:5]}],
    [{**GROWING, **AFTER_CURVES, "n_estimators": ROUNDS}, {"leaves_at_100k_rows": 48, **SLOW}],
)
LEAVES_RANGE = (2, 512)
CURVE_SETTINGS = {"pooling": 2.0, "shrinkage": 10}  # shrunk hard: the trees can add to a curve, but hardly undo one
CURVE_ROWS = 100_000
CELLS_PER_THREAD = 1_000_000  # on fewer, waking a thread for every split takes longer than the work it does
ROWS_FOR_THREADS = 1000  # fewer are scored sooner than threads are started
OBJECTIVES = {"identity": "regression", "log": "poisson", "logistic": "binary", "softmax": "multiclass"}
NEARLY_ZERO = float(np.float32(1e-35))
NO_OPENMP = (
    "Boosting needs the OpenMP library, and LightGBM could not load it. Install it: `brew install libomp` on macOS, "
    "`apt install libgomp1` on Debian or Ubuntu, or the Visual C++ Redistributable on Windows."
)
MOST_TREES = 1600  # each round grows one tree a class


class Boosting(Learner):
    """Kept as LightGBM's model text, which every later LightGBM reads."""

    name = "boosting"
    base_explainability = 0.2
    losses = tuple(VARIANCE_POWERS)
    honours_monotone = True
    setting_names = (
        "n_estimators", "num_leaves", "max_depth", "learning_rate", "min_child_samples", "extra_trees", "link",
        "subsample", "colsample_bytree", "reg_alpha", "reg_lambda", "min_split_gain", "max_bin", "path_smooth",
        "max_cat_to_onehot", "curves", "leaves_at_100k_rows",
    )  # fmt: skip
    exportable = True
    staged = "n_estimators"
    stages_add_work = True
    most_classes = MOST_TREES / ROUNDS[0]
    work = 4
    # The curves that the trees start from, if any: in the trees' own units, laid out as in `linear`.
    knots_: list[list[float]] | None = None
    effects_: np.ndarray

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        common = {
            "learning_rate": 0.1,
            "min_child_samples": int(np.clip(shape.rows // 30, 2, 20)),
            "link": shape.link,
        }
        by_loss = {} if shape.loss == "squared" else {"link": "log", **cls._loss_setting(shape)}
        recipes = by_effort(effort, *(LARGE_TABLE if shape.large else SMALL_TABLE))
        return [{**common, **recipe, **by_loss, "n_estimators": _rounds(recipe, shape)} for recipe in recipes]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        options = {
            "objective": OBJECTIVES[self._link()] if self._loss() == "squared" else self._loss(),
            "tweedie_variance_power": VARIANCE_POWERS["tweedie"],
            "monotone_constraints": self._directions() if any(self._directions()) else None,
            "num_class": len(self.kind.watched),
            "num_threads": max(1, min(self.threads, X.size // CELLS_PER_THREAD)),
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            "min_data_in_bin": 1 if len(y) < 100 else 3,
            "subsample_freq": 1,
            "num_leaves": self._leaves_for(len(y)),
            **self._other_settings(self.staged, "link", "loss", "curves", "leaves_at_100k_rows"),
        }
        categories = np.flatnonzero(self.levels).tolist()
        # LightGBM holds the target in single precision, and its penalties assume a target of about unit size.
        mean = float(np.average(y, weights=weight))
        self.centre_ = mean if self._link() == "identity" else 0.0
        self.scale_ = float((mean if self._link() == "log" else self.kind.unit(y)) or 1)
        lightgbm = load_lightgbm()
        target, start = (y - self.centre_) / self.scale_, None
        if self.settings.get("curves"):
            self._fit_curves(X, target.astype(self.kind.dtype), weight)
            start = self._start(X).ravel("F")  # as LightGBM lays out several outputs
        rows = lightgbm.Dataset(X, target, weight=weight, init_score=start, categorical_feature=categories)
        booster = lightgbm.train(options, rows, max(self._stages()), keep_training_booster=True)
        self.text_ = booster.model_to_string()

    def _leaves_for(self, rows: int) -> int | None:
        """By the root of the rows, so that a fit on more of them over-fits less than the one that was judged."""
        leaves = self.settings.get("leaves_at_100k_rows")
        return None if leaves is None else int(np.clip(round(leaves * np.sqrt(rows / 100_000)), *LEAVES_RANGE))

    def _fit_curves(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        curves = has_room_for_curves(X.shape[1], self.kind)
        settings = {**CURVE_SETTINGS, "curves": curves, "link": self._link(), "loss": self._loss()}
        rows = np.sort(np.random.default_rng(self.seed).permutation(len(y))[:CURVE_ROWS])
        linear = Linear(settings, self.levels, self.classes, features=self.features)
        linear.fit(X[rows], y[rows], None if weight is None else weight[rows])
        self.knots_, self.effects_ = linear.knots_, linear.effects_[0]

    def _start(self, X: np.ndarray) -> np.ndarray:
        if self.knots_ is None:
            return np.zeros((len(X), len(self.kind.watched)))
        return summed_effects(X, self.levels, self.knots_, self.effects_)

    @cached_property
    def _booster(self) -> Any:
        return _in_own_thread(partial(load_lightgbm().Booster, model_str=self.text_))

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        sums, done, threads = self._start(X), 0, self.threads if len(X) >= ROWS_FOR_THREADS else 1
        for rounds in self._stages():
            if done < self._booster.current_iteration():
                predict = partial(self._booster.predict, X, done, rounds - done, raw_score=True, num_threads=threads)
                added = predict() if threads == 1 else _in_own_thread(predict)
                sums, done = sums + np.reshape(added, sums.shape), rounds
            yield apply_link(self._link(), sums) * self.scale_ + self.centre_

    def describe(self) -> str:
        curves = "" if self.knots_ is None else "a curve for each input and "
        return f"a sum of {curves}{self._booster.num_trees()} small decision trees (gradient boosting)"

    def formula(self) -> Formula:
        outputs = len(self.kind.watched)
        log = self._link() == "log"
        units = np.eye(outputs) * (1 if log else self.scale_)
        trees = [
            self._node(tree["tree_structure"], units[index % outputs])
            for index, tree in enumerate(self._booster.dump_model()["tree_info"])
        ]
        offset, curves = np.full(outputs, np.log(self.scale_) if log else self.centre_), ()
        if self.knots_ is not None:
            intercept, curves = curves_of(self.levels, self.knots_, self.effects_ @ units)
            offset += intercept
        return Formula(self._link(), tuple(offset), tuple(trees), curves)

    def _node(self, node: dict[str, Any], unit: np.ndarray) -> Node:
        if "split_feature" not in node:
            return Node(tuple(node["leaf_value"] * unit))
        feature, cut = node["split_feature"], node["threshold"]
        if self.levels[feature]:
            codes = frozenset(map(int, str(cut).split("||")))
            left, right = Test(feature, codes), Test(feature, frozenset(range(self.levels[feature])) - codes, blank=1.0)
        else:
            # It reads a number of this size or less as 0, so one on the cut just below 0 goes right.
            cut = float(np.nextafter(cut, -1)) if cut == -NEARLY_ZERO else cut
            # Where it saw no gap, LightGBM reads one as 0.
            blank = float(node["default_left"] if node["missing_type"] == "NaN" else cut >= 0)
            left, right = Test(feature, high=cut, blank=blank), Test(feature, low=cut, blank=1 - blank)
        children = (self._node(node["left_child"], unit), self._node(node["right_child"], unit))
        return Node(tuple(0 * unit), branches=tuple(zip((left, right), children, strict=True)))


def load_lightgbm() -> ModuleType:
    """Imported on first use, so that every other family works where it cannot be loaded."""
    try:
        import lightgbm
    except OSError as error:
        raise BadInput(NO_OPENMP) from error
    return lightgbm


def _in_own_thread(call: Callable[[], Any]) -> Any:
    """OpenMP keeps its workers for as long as the calling thread lives, and a forked process waits for them for ever.

    A new thread has none from before a fork, and leaves none behind.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def _rounds(recipe: Settings, shape: Shape) -> list[int]:
    """A table of many classes gets fewer."""
    rounds = recipe.get("n_estimators", ROUNDS)
    most = MOST_TREES * max(1, 0.1 / recipe.get("learning_rate", 0.1))
    return [count for count in rounds if count * shape.classes <= most or count == rounds[0]]
