"""`modelling.time = "auto"`: a model uses the date in the way that the latest forward folds show a gain for."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from scipy.stats import f_oneway

from ...learners.features import part_codes
from ...learners.learner import Settings
from ...learners.time.panel import Periods
from ...learners.time.years import as_years, years_of
from ...schemas.brief import Brief
from ...schemas.contract import Contract
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold, timed_fold
from ...selection.panels import find_panel
from ...selection.splits import Split
from ...selection.time_forms import TimeForm, may_add_season
from ...selection.timeline import Timeline
from ...tables import name_key

PROBE: Settings = {"curves": True, "num_leaves": 8, "max_bin": 31, "learning_rate": 0.25, "n_estimators": 20}
PROBED_CELLS = 200_000
PROBED_FOLDS = 3  # earlier ones have seen too little time to tell a trend from a season
LEAST_ERRORS = 1.5  # standard errors, by which a form must gain
SEASONED_YEARS = 1.5
FALSE_SEASONS = 0.01


def panel_of(brief: Brief, contract: Contract, split: Split, timeline: Timeline | None) -> Periods | None:
    """Only a number has a level and a season of its own for each key."""
    if timeline is None or split.development.kind.has_classes:
        return None
    of_outcome = set(brief.outcome_key)
    candidates = [
        column.name
        for column in contract.columns
        if (column.role in ("input", "group") or column.name in of_outcome)
        and column.type != "date"
        and not column.is_summary
        and name_key(column.name) not in map(name_key, brief.modelling.monotone)
    ]
    return find_panel(split, timeline, candidates)


def plainest_form(brief: Brief, contract: Contract, split: Split, timeline: Timeline | None) -> TimeForm | None:
    """The form that changes nothing; None where a model may not, or cannot, use the date."""
    column = next((each for each in contract.columns if (each.type, each.role) == ("date", "time")), None)
    if brief.modelling.time == "none" or timeline is None or not split.in_time_folds or column is None:
        return None
    return TimeForm(column.name, timeline.reach)


def choose_form(
    plain: TimeForm, panel: Periods | None, folds: Sequence[PreparedFold], source: Dataset, workers: int
) -> TimeForm:
    """`source` has the cells of the folds' rows."""
    folds = folds[-PROBED_FOLDS:]

    def errors(form: TimeForm) -> list[np.ndarray]:
        return [_errors(timed_fold(fold, form, source, PROBED_CELLS)) for fold in folds]

    def gain(ours: list[np.ndarray], theirs: list[np.ndarray], judged: slice = slice(None)) -> tuple[float, float]:
        """With its standard error. A later fold counts for more, and one of large errors for no more than another."""
        scales = (len(fold.training.real) / (each.mean() or 1) for fold, each in zip(folds, theirs, strict=True))
        gains = np.concatenate([scale * (a - b) for scale, a, b in zip(scales, theirs, ours, strict=True)][judged])
        return gains.mean(), gains.std() / np.sqrt(len(gains))

    # What these are worth may lie outside the few months that are validated, so they need only do no clear harm there.
    # A key's past is judged by the last fold alone, since it has no season until it covers a year.
    presumed = [(replace(plain, season=True), slice(None))] * _varies_by_month(folds[-1], plain.column, source)
    presumed += [(replace(plain, past=panel), slice(-1, None))] * bool(panel and panel.regular)
    with ThreadPoolExecutor(workers) as pool:
        least, *others = pool.map(errors, [plain, *(form for form, _ in presumed)])
        for (form, judged), theirs in zip(presumed, others, strict=True):
            mean, error = gain(theirs, least, judged)
            # One shock moves all keys at once, so a fold in which their past fails says less than its rows suggest.
            ever_gains = any(ours.mean() < others.mean() for ours, others in zip(theirs, least, strict=True))
            if mean > -LEAST_ERRORS * error or (_is_by_key(form) and (ever_gains or _is_too_early(folds[-1], source))):
                plain, least = form, theirs
        forms = [] if _is_by_key(plain) else list(_forms(plain, panel, source))
        gains = [gain(each, least) for each in pool.map(errors, forms)]
    clear = {form: mean for form, (mean, error) in zip(forms, gains, strict=True) if mean > LEAST_ERRORS * error}
    return max(clear, key=lambda form: clear[form], default=plain)


def _is_by_key(form: TimeForm) -> bool:
    return bool(form.past and form.past.keys)


def _is_too_early(fold: PreparedFold, source: Dataset) -> bool:
    """Whether the stored model's past will have a season and growth, which this fold has seen too little time for."""
    assert source.time is not None
    tested, whole = (
        as_years(source.time[rows]) for rows in (np.isin(source.rows, fold.training.real.rows), slice(None))
    )
    return bool(np.nanmax(tested) - np.nanmin(tested) < SEASONED_YEARS < np.nanmax(whole) - np.nanmin(whole))


def _forms(plain: TimeForm, panel: Periods | None, source: Dataset) -> Iterator[TimeForm]:
    plain = replace(plain, past=None)
    yield from (replace(plain, held=True), replace(plain, held=True, recency=True))
    if not source.kind.has_classes:
        yield from (replace(plain, trend=True), replace(plain, trend=True, held=True, recency=True))
    if panel and not panel.regular:
        yield replace(plain, past=panel, season=False)


def _varies_by_month(fold: PreparedFold, column: str, source: Dataset) -> bool:
    """Whether a cycle has been seen, and what the other inputs leave over differs from month to month."""
    training = fold.training
    dates = source.same_as(training.real).column(column)
    if not may_add_season(training.preparation, column, years_of(dates)):
        return False
    rows = slice(None, None, 1 + training.X.size // PROBED_CELLS)
    training, later = training.take(rows), source.same_as(fold.validation)
    months = np.append(part_codes(dates, "month")[rows], part_codes(later.column(column), "month"))
    actual = later.kind.as_outputs(np.append(training.real.rates, later.rates))
    left = actual - training.fit("boosting", PROBE).predict(np.vstack([training.X, fold.X]))
    by_month = [left[months == month] for month in np.unique(months[~np.isnan(months)])]
    return sum(map(len, by_month)) > len(by_month) > 1 and bool(np.any(f_oneway(*by_month).pvalue < FALSE_SEASONS))


def _errors(fold: PreparedFold) -> np.ndarray:
    """The squared error of each validation row, which sees a wrong level as a ranking would not."""
    rows, training = fold.validation, fold.training
    link = "log" if training.is_never_negative else "identity"
    outputs = training.preparation.shifted(training.fit("boosting", PROBE | {"link": link}).predict(fold.X), fold.shift)
    return rows.fitting_weight * ((outputs - rows.kind.as_outputs(rows.rates)) ** 2).sum(axis=1)
