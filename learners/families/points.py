"""A scorecard: the curves of a logistic regression, fitted together, each cut into a few bins with whole points."""

from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, rel_entr

from ...schemas.brief import Effort
from ...schemas.contract import Contract
from ...schemas.kinds import TwoClasses
from ..calibration import calibrated
from ..encoding import codes_with_blank
from ..formula import Curve, Formula, Node, PointScale, Test, apply_link
from ..learner import Learner, Settings, Shape
from ..points.binning import best_steps, candidate_cuts
from ..points.settings import check_settings
from .linear import MOST_CURVES, Linear

BIN_PRICE = 0.0015  # what a bin must take off the mean squared error of the log-odds
SCALE_SETTINGS = ("base", "odds", "double")


class Term(TypedDict):
    """One input. Its cells are the stretches between `cuts`, or a category's codes, and then blank."""

    feature: int
    cuts: list[float]
    bins: np.ndarray  # of each cell
    effects: np.ndarray  # of each cell, in log-odds
    points: np.ndarray  # of each cell
    counts: np.ndarray  # of each cell: its real rows, then the cases of each class that they stand for


class Points(Learner):
    name = "points"
    base_explainability = 0.9
    setting_names = (*SCALE_SETTINGS, "bins", "bin_price")
    honours_monotone = True
    predicts = TwoClasses
    exportable = True
    most_cells = 1e6

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        return [{"bin_price": BIN_PRICE}]

    @classmethod
    def check(cls, settings: Settings, contract: Contract) -> None:
        check_settings(settings, contract)

    @property
    def scale(self) -> PointScale:
        return PointScale(**{name: self.settings[name] for name in SCALE_SETTINGS if name in self.settings})

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        by_hand = self._bins_by_hand()
        binned = X.copy() if by_hand else X
        for index, (cuts, bins) in by_hand.items():
            binned[:, index] = np.append(bins[:-1], np.nan)[self._cells(X, index, cuts)]
        settings = {"curves": X.shape[1] <= MOST_CURVES, "pooling": 2.0, "shrinkage": 1}
        smooth = Linear(settings, self.levels, 2, features=self.features).fit(binned, y, weight)
        chance = smooth.predict(binned)[:, 1].clip(1e-9, 1 - 1e-9)
        terms = []
        for curve in smooth.formula().curves:
            index = curve.feature
            if index in by_hand:
                cuts, bins = by_hand[index]
                terms.append(_term(index, cuts, bins, _effects_at(curve, np.append(bins[:-1], np.nan))))
            elif term := self._best_term(curve, X, chance, weight):
                terms.append(term)
        if not terms:  # no input helps: the card gives every case the same points
            cells = np.zeros((self.levels[0] or 1) + 1, int)
            terms = [_term(0, [], cells, cells * 0.0)]
        self.terms_ = terms
        self._set_points(X, weight, float(np.average(y, weights=weight)))

    def _best_term(self, curve: Curve, X: np.ndarray, chance: np.ndarray, weight: np.ndarray | None) -> Term | None:
        """None where the input is not worth a second bin."""
        index, by_row = curve.feature, _effects_at(curve, X[:, curve.feature])
        costs = _error_costs(by_row, chance, weight)
        price = self.settings["bin_price"] / costs.sum()
        cuts = candidate_cuts(X[:, index]) if curve.knots else []
        cells, size = self._cells(X, index, cuts), (self.levels[index] or len(cuts) + 1) + 1
        weights, totals = (np.bincount(cells, costs * part, size) / costs.sum() for part in (1, by_row))
        effects = _means(totals, weights)
        order = np.arange(size - 1) if curve.knots else np.argsort(effects[:-1], kind="stable")
        bins = np.empty(size, np.intp)
        bins[order] = best_steps(effects[order], weights[order], price)
        bins[-1] = bins[:-1].max() + 1
        means = _means(np.bincount(bins, totals), np.bincount(bins, weights))
        if weights @ (means[bins] - totals.sum()) ** 2 <= price:
            return None
        if curve.knots:
            cuts, bins = np.compress(np.diff(bins[:-1]), cuts).tolist(), np.arange(len(means))
        return _term(index, cuts, bins, means[bins])

    def _bins_by_hand(self) -> dict[int, tuple[list[float], np.ndarray]]:
        """By column: the cuts, and each cell's bin. A category's unlisted levels share a bin."""
        found = {}
        for index, feature in enumerate(self.features):
            given = self.settings.get("bins", {}).get(feature["column"])
            if given is None or feature["part"] or "codes" in feature:
                continue
            if feature["levels"] is None:
                found[index] = [float(cut) for cut in given], np.arange(len(given) + 2)
            else:
                groups = {str(level): place for place, group in enumerate(given) for level in group}
                bins = [*(groups.get(level, len(given)) for level in feature["levels"]), len(given), len(given) + 1]
                found[index] = [], np.unique(bins, return_inverse=True)[1]
        return found

    def _set_points(self, X: np.ndarray, weight: np.ndarray | None, rate: float) -> None:
        """Whole points that predict `rate` on average. Every input's worst bin gets a like share of the rest."""
        for term in self.terms_:
            points = np.round(term["effects"] / self.scale.slope).astype(int)
            term["points"] = points - points.min()
        odds, rate = self.scale.log_odds(self.total_points(X)), float(np.clip(rate, 1e-9, 1 - 1e-9))
        reach = np.abs(odds).max() + 25
        shift: Any = brentq(lambda by: np.average(expit(odds + by), weights=weight) - rate, -reach, reach, xtol=1e-6)
        share, left_over = divmod(round(shift / self.scale.slope), len(self.terms_))
        for place, term in enumerate(self.terms_):
            term["points"] += share + (place < left_over)

    def absorb(self, calibration: list[float], X: np.ndarray, weight: np.ndarray | None) -> list[float]:
        """The printed card is the whole model."""
        if calibration:
            rate = np.average(calibrated(self.predict(X), calibration)[:, 1], weights=weight)
            for term in self.terms_:
                term["effects"] = term["effects"] * calibration[0]
            self._set_points(X, weight, float(rate))
        return []

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        cases = np.ones(len(y)) if weight is None else weight
        for term in self.terms_:
            cells, size = self._cells(X, term["feature"], term["cuts"]), len(term["bins"])
            term["counts"] = np.transpose(
                [np.bincount(cells, part, size) for part in (None, cases * (1 - y), cases * y)]
            )

    def _cells(self, X: np.ndarray, index: int, cuts: list[float]) -> np.ndarray:
        column = X[:, index]
        if self.levels[index]:
            return codes_with_blank(column, self.levels[index])
        return np.where(np.isnan(column), len(cuts) + 1, np.searchsorted(cuts, column, "right"))

    def points_of(self, term: Term, X: np.ndarray) -> np.ndarray:
        return term["points"][self._cells(X, term["feature"], term["cuts"])]

    def total_points(self, X: np.ndarray) -> np.ndarray:
        return sum((self.points_of(term, X) for term in self.terms_), np.zeros(len(X), int))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return apply_link("logistic", self.scale.log_odds(self.total_points(X))[:, None])

    def describe(self) -> str:
        return "a scorecard, which adds up whole points for a few bins of each input"

    def formula(self) -> Formula:
        return Formula("logistic", (0.0,), tuple(map(self._tree, self.terms_)), scale=self.scale)

    def _tree(self, term: Term) -> Node:
        index, (*points, blank) = term["feature"], term["points"].tolist()
        if self.levels[index]:
            codes = {amount: frozenset(np.flatnonzero(np.equal(points, amount)).tolist()) for amount in points}
            tests, points = [Test(index, among) for among in codes.values()], list(codes)
        else:
            cuts = [-np.inf, *term["cuts"], np.inf]
            tests = [Test(index, low=low, high=high, includes_high=False) for low, high in pairwise(cuts)]
        branches = zip([*tests, Test(index, frozenset(), blank=1.0)], [*points, blank], strict=True)
        return Node((0.0,), branches=tuple((test, Node((amount,))) for test, amount in branches))


def _effects_at(curve: Curve, values: np.ndarray) -> np.ndarray:
    effects = curve.effects[:, 0]
    if not curve.knots:
        return effects[codes_with_blank(values, len(effects) - 1)]
    return np.where(np.isnan(values), effects[-1], np.interp(values, curve.knots, effects[:-1]))


def _error_costs(effects: np.ndarray, chance: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """What a squared error in one input's effect costs on each row. They add up to about 1, or more if it is decisive.

    A small error matters most where the outcome is in doubt. But the input itself may be what leaves no doubt, so each
    row is priced by the likelihood that it would lose if the input were left off the card.
    """
    cases = np.ones(len(chance)) if weight is None else weight
    doubt = chance * (1 - chance)
    lost = effects - np.average(effects, weights=doubt * cases)
    without = expit(logit(chance) - lost).clip(1e-12, 1 - 1e-12)
    divergence = rel_entr(chance, without) + rel_entr(1 - chance, 1 - without)
    # As the lost effect shrinks, this ratio tends to the doubt.
    costs = np.divide(2 * divergence, lost**2, out=doubt.copy(), where=np.abs(lost) > 0.01)
    return costs * cases / (doubt @ cases)


def _term(index: int, cuts: list[float], bins: np.ndarray, effects: np.ndarray) -> Term:
    return Term(feature=index, cuts=cuts, bins=bins, effects=effects, points=bins * 0, counts=np.zeros((len(bins), 3)))


def _means(totals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights add up to 1. What no row had is taken to be average."""
    return np.divide(totals, weights, out=np.full(len(totals), totals.sum()), where=weights > 0)
