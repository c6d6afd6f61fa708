"""How far the outputs lie from what happened."""

import numpy as np

from ....measures.outcome import Outcome
from ....measures.slices import weights_of
from ....schemas.evidence import Agreement, ClassFigures, MeanLevel, Residuals
from ....schemas.profile import Histogram
from .cases import sample_of

MOST_GROUPS = 10
LEAST_GROUP_ROWS = 15
HISTOGRAM_BARS = 21
OUTLYING = 0.99  # larger residuals join the outermost bars
UNEVEN = 2  # errors this many times larger at one end of the predictions than at the other have no one usual size
BIAS_ERRORS = 3  # standard errors
BIAS_OF_LEVEL = 0.1  # a bias matters from this share of the mean outcome,
BIAS_OF_ERROR = 0.5  # or from this share of a number's mean error


def expected(outcome: Outcome) -> tuple[Agreement, ...]:
    """Of a count or an amount, whose single cases say little: for one unit of exposure, in groups of equal exposure."""
    if outcome.exposure is None:
        return agreement(outcome.predicted, outcome.actual, weights_of(outcome)) if outcome.power else ()
    exposure = outcome.exposure
    rate = (outcome.predicted / exposure).astype(np.float32)  # so that rounding does not part equal rates
    return agreement(rate, outcome.actual / exposure, weights_of(outcome) * exposure)


def agreement(said: np.ndarray, happened: np.ndarray, weight: np.ndarray) -> tuple[Agreement, ...]:
    """Groups of about equal size. Equal outputs stay together."""
    count = min(MOST_GROUPS, len(said) // LEAST_GROUP_ROWS)
    if count < 2:
        return ()
    place = np.unique(said, return_inverse=True)[1]
    ties = np.bincount(place, weight)
    group = ((ties.cumsum() - ties / 2) * count // weight.sum()).astype(int)[place]
    rows, cases, predicted, actual = (
        np.bincount(group, part) for part in (None, weight, weight * said, weight * happened)
    )
    return tuple(
        Agreement(rows=rows[code], predicted=predicted[code] / cases[code], actual=actual[code] / cases[code])
        for code in np.flatnonzero(cases)
    )


def level_of_chances(outcome: Outcome, groups: np.ndarray | None) -> MeanLevel:
    chances, shares = outcome.outputs[:, 1], _shares(outcome)
    # A holdout that happens to have few positives would understate its own error.
    return _level(outcome, groups, least_variance=float(shares**2 @ (chances * (1 - chances))))


def level_of_numbers(outcome: Outcome, groups: np.ndarray | None) -> MeanLevel:
    mean_error = np.abs(outcome.actual - outcome.outputs[:, 0]) @ _shares(outcome)
    return _level(outcome, groups, matters_from=BIAS_OF_ERROR * float(mean_error))


def _shares(outcome: Outcome) -> np.ndarray:
    return weights_of(outcome) / weights_of(outcome).sum()


def _level(
    outcome: Outcome, groups: np.ndarray | None, least_variance: float = 0, matters_from: float = np.inf
) -> MeanLevel:
    """A group's rows count as one draw."""
    said, shares = outcome.outputs[:, -1], _shares(outcome)
    errors = outcome.actual - said
    bias, matters = errors @ shares, min(matters_from, BIAS_OF_LEVEL * np.abs(outcome.actual) @ shares)
    parts = shares * (errors - bias)
    draws = parts if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], parts)
    by_chance = BIAS_ERRORS * np.sqrt(max(draws @ draws, least_variance))
    biased = abs(bias) > max(by_chance, matters, 1e-6 * np.abs(said).max())
    return MeanLevel(predicted=float(said @ shares), actual=float(outcome.actual @ shares), biased=bool(biased))


def class_figures(outcome: Outcome, labels: tuple[str, ...]) -> tuple[ClassFigures, ...]:
    confusion = outcome.confusion
    right, rows, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    seen = np.bincount(outcome.actual, minlength=len(labels))
    wrong = confusion - np.diag(right)
    figures = [
        ClassFigures(
            label=label,
            rows=seen[code],
            recall=right[code] / rows[code] if rows[code] else None,
            precision=right[code] / called[code] if called[code] else None,
            mistaken_for=labels[wrong[code].argmax()] if wrong[code].any() else None,
        )
        for code, label in enumerate(labels)
    ]
    return tuple(sorted(figures, key=lambda kind: (kind.recall is None, kind.recall or 0, -kind.rows)))


def residuals(outcome: Outcome) -> Residuals:
    errors, weight = outcome.actual - outcome.predicted, weights_of(outcome)
    half, most, reach = np.quantile(np.abs(errors), [0.5, 0.9, OUTLYING], method="inverted_cdf", weights=weight)
    reach = reach or 1.0
    counts, edges = np.histogram(
        errors.clip(-reach, reach), HISTOGRAM_BARS, (-reach, reach), weights=weight / weight.mean()
    )
    shown = sample_of(np.arange(len(errors)), outcome)
    return Residuals(
        mean=np.average(errors, weights=weight),
        half_within=half,
        most_within=most,
        most_within_at_ends=_at_ends(outcome.predicted, np.abs(errors), weight),
        histogram=Histogram(edges=tuple(edges.tolist()), counts=tuple(counts.round().astype(int).tolist())),
        sample=tuple(zip(outcome.predicted[shown].tolist(), outcome.actual[shown].tolist(), strict=True)),
    )


def _at_ends(predicted: np.ndarray, sizes: np.ndarray, weight: np.ndarray) -> tuple[float, float] | None:
    first, last = np.quantile(predicted, [0.2, 0.8], method="inverted_cdf", weights=weight)
    ends = (predicted <= first, predicted >= last)
    if min(end.sum() for end in ends) < LEAST_GROUP_ROWS:
        return None
    low, high = (float(np.quantile(sizes[end], 0.9, method="inverted_cdf", weights=weight[end])) for end in ends)
    return (low, high) if max(low, high) > UNEVEN * min(low, high) else None
