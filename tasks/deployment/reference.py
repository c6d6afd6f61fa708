"""What a version must remember of its training rows, to judge later batches by."""

import numpy as np
import pandas as pd

from ...judging.bins import count_rows, fit_bins
from ...judging.novelty import MOST_ROWS, anything_goes, fit_novelty
from ...judging.profiles import TrainingPeriods, learn_profile
from ...learners.features import PART_LEVELS, DatePart, columns_of, is_learned, is_of_time
from ...learners.predictor import Predictor
from ...measures.drift import compare, drawn_by_weight, score_of
from ...schemas.contract import LEAST_STORED_ROWS
from ...schemas.monitoring import Bins, InputProfile, Reference, Typical
from ...selection.dataset import Dataset
from ...selection.splits import Split
from ...store.privacy import texts_in
from ..evaluation.holdout import Holdout

SAMPLE_ROWS = 100_000
COMPARED_ROWS = 20_000  # to tell whether a model memorises
MEMORISED_PSI = 0.02


def build_reference(
    split: Split, predictor: Predictor, holdout: Holdout, typical: tuple[Typical, ...], seed: int
) -> Reference:
    sample, columns = _like_new_rows(split.all_rows, seed), predictor.preparation.columns
    rows = sample.columns(columns)
    periods = TrainingPeriods.of_undated(rows) if sample.time is None else TrainingPeriods.of(sample.time, split.dated)
    features, tested = predictor.preparation.features, holdout.predictor.preparation.features
    texts = {feature["column"] for feature in features if "words" in feature}
    parts: dict[tuple[str, DatePart | None], None] = dict.fromkeys(
        (feature["column"], feature["part"])
        for feature in filter(None, [*features, predictor.preparation.exposure, *predictor.preparation.stakes])
        if feature["part"] in (None, *PART_LEVELS) and feature["column"] not in texts
    )
    unseen = split.holdout.table.sample(min(len(split.holdout), SAMPLE_ROWS), random_state=seed)
    learned = dict.fromkeys(each["column"] for each in features if is_learned(each) and len(columns_of(each)) == 1)
    # Where only the refit has learned from a column, no rows are left to show its usual rate.
    also_tested = {(feature["column"], "words" in feature) for feature in tested if is_learned(feature)}
    novelty = [
        fit_novelty(unseen, tested, name, name in texts)
        if (name, name in texts) in also_tested
        else anything_goes(name, name in texts)
        for name in learned
    ]
    named = texts_in(predictor.state())

    def bins_of(column: str, part: DatePart | None) -> Bins:
        return fit_bins(rows.loc[:, column], part, _stored_levels(split.all_rows.column(column), named))

    inputs = (*(bins_of(column, part) for column, part in parts), *novelty)
    compared = {bins.column for bins in inputs}
    context = tuple(
        bins_of(name, "month" if rows[name].dtype.kind == "M" else None) for name in columns if name not in compared
    )
    scores = score_of(predictor.outputs(rows))
    return Reference(
        inputs=inputs,
        context=context,
        score=_unseen_scores(predictor, holdout, split, seed) or fit_bins(scores),
        odd_shares={name: _odd_share(split.development.column(name), split.holdout.column(name)) for name in columns},
        typical=typical,
        profiles={
            bins.column: learn_profile(rows.loc[:, bins.column], bins, periods)
            for bins in (*inputs, *context)
            if not bins.unknown
        }
        | {
            name: InputProfile(importance=_importance(predictor, rows, name), blank=rows.loc[:, name].isna().mean())
            for name in texts
        },
        score_period_shift=periods.period_shift(fit_bins(scores), scores),
        bounds=holdout.bounds,
        grades={grade.grade: grade.up_to for grade in holdout.grades},
    )


def _importance(predictor: Predictor, rows: pd.DataFrame, name: str) -> float:
    rows = rows.iloc[:: 1 + len(rows) // MOST_ROWS]
    usual, without = map(predictor.outputs, (rows, rows.assign(**{name: rows.loc[:, name].mask(rows[name].notna())})))
    return float(np.abs(without - usual).mean() / (np.abs(usual - usual.mean(axis=0)).mean() or 1))


def _stored_levels(values: pd.Series, named: set[str]) -> tuple[str, ...]:
    if values.dtype != "category":
        return ()
    return tuple(
        str(level) for level, rows in values.value_counts().items() if rows >= LEAST_STORED_ROWS or level in named
    )


def _like_new_rows(rows: Dataset, seed: int) -> Dataset:
    """A table that was sampled is put back in the proportions of its population, which batches will have."""
    rows = rows.sample(SAMPLE_ROWS, seed)
    return rows if rows.weight is None else rows.take(drawn_by_weight(rows.weight))


def _unseen_scores(predictor: Predictor, holdout: Holdout, split: Split, seed: int) -> Bins | None:
    """A model that memorises scores its own rows unlike new ones; then the holdout's scores are the fair reference."""
    if predictor.learner.is_tree or any(map(is_of_time, predictor.preparation.features)):
        return None  # a model that reads the time is meant to score later rows unlike earlier ones
    outputs, weight = holdout.outcome.outputs, holdout.rows.weight
    unseen = fit_bins(score_of(outputs if weight is None else outputs[drawn_by_weight(weight)]))
    fitted_on = _like_new_rows(split.development.sample(COMPARED_ROWS, seed), seed).columns(
        holdout.predictor.preparation.columns
    )
    drift = compare(unseen, count_rows(unseen, score_of(holdout.predictor.outputs(fitted_on))), columns=1)
    by_chance = 2 * len(unseen.rows) * (1 / len(fitted_on) + 1 / sum(unseen.rows))
    return unseen if drift.psi > MEMORISED_PSI + by_chance else None


def _odd_share(known: pd.Series, held: pd.Series) -> float:
    if held.dtype == float:
        return float((~held.between(known.min(), known.max())).mean())
    return float((held.isna() if held.dtype.kind == "M" else ~held.isin(known.dropna().unique())).mean())
