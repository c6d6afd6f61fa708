"""The plainest rival of a model: the usual outcome in each band, or level, of one input."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from ..learners.encoding import codes_with_blank
from ..learners.features import Feature, code_count, encode, feature_name, learn_feature
from ..learners.preparation import Recipe
from .dataset import Dataset
from .splits import Split

DECILES = np.linspace(0.1, 0.9, 9)
SCREENED_CELLS = 1_000_000


@dataclass(frozen=True, repr=False, eq=False)
class OneInputRule:
    feature: Feature

    @property
    def name(self) -> str:
        return f"{'bands' if self.feature['levels'] is None else 'levels'} of {feature_name(self.feature)}"

    def outputs(self, known: Dataset, rows: Dataset) -> np.ndarray:
        """For one unit of exposure in each of `rows`, from the outcomes of the `known` ones."""
        theirs, ours = (encode(side.columns([self.feature["column"]]), [self.feature])[:, 0] for side in (known, rows))
        usual, bands = _usual_by_band(self.feature, known, theirs, ours)
        return usual[bands]


def best_one_input_rule(recipe: Recipe, split: Split, seed: int) -> OneInputRule:
    """The input whose bands have the least squared error in the folds."""
    rows = split.development.sample(max(SCREENED_CELLS // len(recipe.inputs), 1000), seed)
    frame = rows.columns(recipe.columns)
    features = [recipe.directed(learn_feature(frame, column, part, None)) for column, part in recipe.inputs]
    matrix, errors = encode(frame, features), np.zeros(len(features))
    for fold in split.folds:
        trains, tests = (np.isin(rows.rows, side.rows) for side in fold)
        known, tested = rows.take(trains), rows.take(tests)
        for place, feature in enumerate(features if len(known) else ()):
            usual, bands = _usual_by_band(feature, known, matrix[trains, place], matrix[tests, place])
            errors[place] += _squared_error(usual, bands, tested)
    return OneInputRule(features[errors.argmin()])


def _usual_by_band(
    feature: Feature, known: Dataset, theirs: np.ndarray, ours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs of each band, learned from `theirs`, and the band of each of `ours`. Blanks have the last."""
    count = code_count(feature)
    if not count:
        filled = np.sort(theirs[~np.isnan(theirs)])
        edges = np.unique(filled[(DECILES * len(filled)).astype(int)]) if len(filled) else filled
        # A value that fills a decile, such as the 0 of a rare flag, is cut off from those above it.
        theirs, ours = (np.where(np.isnan(side), np.nan, np.searchsorted(edges, side)) for side in (theirs, ours))
        count = len(edges) + 1
    bands, weight = codes_with_blank(theirs, count), known.fitting_weight
    rows = np.bincount(bands, weight, count + 1)[:, None]
    totals = known.kind.totals(known.rates, bands, count + 1, weight)
    usual = (totals + totals.sum(axis=0) / rows.sum()) / (rows + 1)  # one row of the overall mix fills an empty band
    if direction := feature.get("monotone"):
        usual[:-1, -1] = isotonic_regression(usual[:-1, -1], weights=rows[:-1, 0] + 1, increasing=direction > 0).x
        usual[:, :-1] = 1 - usual[:, -1:]
    return usual, codes_with_blank(ours, count)


def _squared_error(usual: np.ndarray, bands: np.ndarray, rows: Dataset) -> float:
    """With classes it is the Brier score, less a constant."""
    if not len(rows):
        return 0.0
    if rows.kind.has_classes:
        return float(((usual**2).sum(axis=1)[bands] - 2 * usual[bands, rows.y]) @ rows.fitting_weight)
    return float((usual[bands, 0] - rows.rates) ** 2 @ rows.fitting_weight)
