"""Gradient-boosted trees, by LightGBM."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, Self

import lightgbm
import numpy as np

from ...schemas.brief import Effort
from ..form import Form, Link, Node, Test, apply_link, link_for
from ..learner import Learner, Settings, Shape, by_effort

ROUNDS = [10, 20, 40, 70, 110, 160, 230, 320]
OBJECTIVES = {"identity": "regression", "log": "poisson", "logistic": "binary", "softmax": "multiclass"}
MOST_TREES = 1600  # each round grows one tree a class


class Boosting(Learner):
    """Kept as LightGBM's model text, which every later LightGBM reads."""

    name = "boosting"
    base_explainability = 0.2
    exportable = True
    staged = "n_estimators"
    work = 4

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        if shape.large:
            forms = by_effort(effort, [(31, False)], [(8, False)], [(96, False), (31, True)])
        else:
            forms = by_effort(effort, [(2, False), (8, True)], [(4, False), (4, True), (16, False)], [(31, True)])
        rounds = [count for count in ROUNDS if count * shape.classes <= MOST_TREES or count == ROUNDS[0]]
        return [
            {
                "num_leaves": leaves,
                "extra_trees": extra,
                "learning_rate": 0.1,
                "min_child_samples": int(np.clip(shape.rows // 30, 2, 20)),
                "link": "log" if shape.multiplicative else "identity",
                "n_estimators": rounds,
            }
            for leaves, extra in forms
        ]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return (
            "n_estimators", "num_leaves", "max_depth", "learning_rate", "min_child_samples", "extra_trees", "link",
            "subsample", "colsample_bytree", "reg_alpha", "reg_lambda", "min_split_gain", "max_bin", "path_smooth",
        )  # fmt: skip

    def _link(self) -> Link:
        return link_for(self.classes, self.settings.get("link") == "log")

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        options = {
            "objective": OBJECTIVES[self._link()],
            "num_class": self.classes if self.classes > 2 else 1,
            "num_threads": self.threads,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            "min_data_in_bin": 1 if len(y) < 100 else 3,
            "subsample_freq": 1,
            **self._other_settings(self.staged, "link"),
        }
        categories = np.flatnonzero(self.levels).tolist()
        # LightGBM holds the target in single precision, and its penalties assume a target of about unit size.
        self.centre_ = float(y.mean()) if self._link() == "identity" else 0.0
        self.scale_ = 1.0 if self.classes else float((y.mean() if self._link() == "log" else y.std()) or 1)
        rows = lightgbm.Dataset(
            X, (y - self.centre_) / self.scale_, weight=sample_weight, categorical_feature=categories
        )
        booster = lightgbm.train(options, rows, max(self._stages()), keep_training_booster=True)
        self.text_ = booster.model_to_string()
        vars(self).pop("_booster", None)
        return self

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text_)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_booster"}

    def predict(self, X: np.ndarray) -> np.ndarray:
        return next(self.predict_stages(X))

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        sums, done = np.zeros((len(X), self.classes if self.classes > 2 else 1)), 0
        for rounds in self._stages():
            if done < self._booster.current_iteration():
                added = self._booster.predict(X, done, rounds - done, raw_score=True, num_threads=self.threads)
                sums, done = sums + np.reshape(added, sums.shape), rounds
            yield apply_link(self._link(), sums) * self.scale_ + self.centre_

    def describe(self) -> str:
        return f"a sum of {self._booster.num_trees()} small decision trees (gradient boosting)"

    def form(self) -> Form:
        outputs = self.classes if self.classes > 2 else 1
        log = self._link() == "log"
        units = np.eye(outputs) * (1 if log else self.scale_)
        trees = [
            self._node(tree["tree_structure"], units[index % outputs])
            for index, tree in enumerate(self._booster.dump_model()["tree_info"])
        ]
        return Form(self._link(), (np.log(self.scale_) if log else self.centre_,) * outputs, tuple(trees))

    def _node(self, node: dict[str, Any], unit: np.ndarray) -> Node:
        if "split_feature" not in node:
            return Node(tuple(node["leaf_value"] * unit))
        feature, cut = node["split_feature"], node["threshold"]
        if self.levels[feature]:
            codes = frozenset(map(int, str(cut).split("||")))
            left, right = Test(feature, codes), Test(feature, frozenset(range(self.levels[feature])) - codes, blank=1.0)
        else:
            # Where it saw no gap, LightGBM reads one as 0.
            blank = float(node["default_left"] if node["missing_type"] == "NaN" else cut >= 0)
            left, right = Test(feature, high=cut, blank=blank), Test(feature, low=cut, blank=1 - blank)
        children = (self._node(node["left_child"], unit), self._node(node["right_child"], unit))
        return Node(tuple(0 * unit), branches=tuple(zip((left, right), children, strict=True)))
