"""Go or no-go. Each failed check is a sentence that says what to try next."""

from collections.abc import Iterator

import numpy as np

from ...report.figures import format_figure, metric_in_text
from ...schemas.findings import Code, Finding
from ...schemas.results import Candidate, Check, TimeComparison
from ..data_understanding.records import Understanding
from ..modelling.leaderboard import Leaderboard
from .holdout import Holdout
from .metrics import METRICS
from .objective import DEFAULT_METRIC, Objective

LEAST_ROWS = 30
LEAST_ROWS_A_CLASS = 10
NEAR_PERFECT = 0.99
CLEAR_TIME_EFFECT = 0.05
# Flagging cases at random beats the baseline on these, so they cannot show skill alone.
BEATEN_BY_CHANCE = {"precision", "recall", "specificity", "npv", "f1", "ks", "average_precision"}


def decide(
    understanding: Understanding, leaderboard: Leaderboard, holdout: Holdout, time: TimeComparison | None
) -> tuple[Check, ...]:
    objective, chosen = leaderboard.prepared.objective, leaderboard.leader
    checks = [
        _enough_rows(holdout, objective, len(understanding.y)),
        _eligible(chosen),
        _above_baseline(objective.metric, holdout),
        *([_above_baseline("roc_auc", holdout)] if objective.metric in BEATEN_BY_CHANCE else []),
        _holds_up(chosen, holdout, objective),
        *_criteria(holdout, objective),
    ]
    if time is not None and not all(check.passed for check in checks):
        checks[1:1] = _time_as_the_cause(time, understanding.split.time_column, objective)
    return tuple(checks)


def model_findings(leaderboard: Leaderboard, holdout: Holdout) -> Iterator[Finding]:
    for candidate in leaderboard.candidates:
        if candidate.error:
            message = f"{candidate.model} failed, and the other candidates went on. {candidate.error}"
            yield Finding(code=Code.CANDIDATE_FAILED, severity="warning", message=message)
    name = DEFAULT_METRIC[leaderboard.prepared.objective.target.task]
    if (value := holdout.estimates[name].value or 0.0) >= NEAR_PERFECT and len(holdout.outcome.actual) >= LEAST_ROWS:
        yield Finding(
            code=Code.SUSPICIOUS,
            severity="warning",
            message=f"The model is nearly perfect ({metric_in_text(name)} {value:.3f} on the holdout). "
            "It was kept, but check that each of its strongest inputs is known before the outcome.",
        )


def _check(passed: bool, holds: str, fails: str) -> Check:
    return Check(passed=bool(passed), sentence=holds if passed else fails)


def _enough_rows(holdout: Holdout, objective: Objective, table_rows: int) -> Check:
    actual = holdout.outcome.actual
    if (
        len(actual) >= LEAST_ROWS
        and objective.classes == 2
        and (rows := np.bincount(actual, minlength=2)).min() < LEAST_ROWS_A_CLASS
    ):
        return Check(
            passed=False,
            sentence=f"The holdout has {rows.min()} rows of '{objective.target.labels[rows.argmin()]}', "
            f"and a go needs {LEAST_ROWS_A_CLASS} of each class. Collect more such cases.",
        )
    return _check(
        len(actual) >= LEAST_ROWS,
        f"The holdout's {len(actual):,} rows are enough to judge by.",
        f"{table_rows} rows cannot support a go: the holdout has {len(actual)}, "
        f"and on fewer than {LEAST_ROWS} a random model passes too often. Collect more rows.",
    )


def _eligible(chosen: Candidate) -> Check:
    return _check(
        chosen.eligible,
        "In cross-validation the model beat the baseline and met the brief.",
        f"No candidate was eligible in cross-validation; the best was {chosen.model}. {' '.join(chosen.objections)} "
        "Add rows or more telling inputs, or review the criteria.",
    )


def _above_baseline(name: str, holdout: Holdout) -> Check:
    estimate, baseline, title = holdout.estimates[name], holdout.baseline[name] or 0.0, metric_in_text(name)
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return Check(passed=False, sentence=f"On the holdout {title} is undefined. Collect more rows of every class.")
    value, low, high, floor = (
        format_figure(name, own) for own in (estimate.value, estimate.low, estimate.high, baseline)
    )
    figures = f"On the holdout {title} is {value} (95% interval {low} to {high})"
    return _check(
        estimate.high < baseline if METRICS[name].is_loss else estimate.low > baseline,
        f"{figures}, clearly better than the baseline's {floor}.",
        f"{figures}, not clearly better than the baseline's {floor}. "
        "The inputs may say too little about the target: add more telling ones, or more rows.",
    )


def _holds_up(chosen: Candidate, holdout: Holdout, objective: Objective) -> Check:
    if holdout.figure is None or chosen.validation is None:
        return Check(passed=False, sentence="The holdout cannot be compared with cross-validation. Collect more rows.")
    figures = f"{chosen.validation:.3f} in cross-validation, {holdout.figure:.3f} on the holdout"
    return _check(
        chosen.validation - holdout.figure <= objective.max_gap,
        f"The figure holds up on unseen rows: {figures}.",
        f"The figure falls by more than the max_gap of {objective.max_gap:g} on unseen rows: {figures}. "
        "Try fewer inputs or more rows.",
    )


def _criteria(holdout: Holdout, objective: Objective) -> Iterator[Check]:
    for criterion in objective.criteria:
        value = holdout.estimates[criterion.metric].value
        shown = "undefined" if value is None else f"{value:,.3f}"
        yield _check(
            criterion.holds(value),
            f"The criterion {criterion} holds on the holdout, with {shown}.",
            f"The criterion {criterion} fails on the holdout, where it is {shown}. "
            "Add more telling inputs, or relax it.",
        )


def _time_as_the_cause(time: TimeComparison, column: str | None, objective: Objective) -> Iterator[Check]:
    later = min((own for own in (time.out_of_time, time.holdout) if own is not None), default=None)
    if (
        time.in_time is not None
        and later is not None
        and time.in_time - later > max(CLEAR_TIME_EFFECT, objective.max_gap)
    ):
        yield Check(
            passed=False,
            sentence=f"The pattern changes over time ({column}): the model reaches {time.in_time:.3f} "
            f"within the period it learned from, but {later:.3f} on later rows. "
            "Find out what changed, and train on the rows since then.",
        )
