"""How fast the model ages: its first tested fit, on ever later rows."""

import calendar
from datetime import date
from itertools import takewhile

import numpy as np

from ...measures.intervals import estimates
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.life import Age, Life
from ...schemas.spans import Span
from ...selection.splits import Split, known_at
from ...selection.timeline import MOST_STEPS, moved
from ...selection.trial import Trial
from ..data_preparation.plan import Plan
from .holdout import Holdout
from .usefulness import RightLevel


def measure_shelf_life(chosen: Trial, plan: Plan, split: Split, objective: Objective, holdout: Holdout) -> Life | None:
    times, learned, timeline = holdout.rows.time, split.all_rows.time, plan.timeline
    if timeline is None or times is None or learned is None:
        return None
    life, lives = timeline.life, timeline.lives(times)
    stride = 1 + lives.max() // MOST_STEPS
    ages = {
        span: _at_age(span, holdout, lives // stride == step, chosen, objective)
        for step in np.unique(lives // stride)
        for span in [Span(int(life.count * (step + 1) * stride), life.unit)]
    }
    # One life is always vouched for: the refits through the holdout have tested that age, if the first fit failed it.
    oldest = [life, *takewhile(lambda span: ages[span].holds, ages)][-1]
    last = known_at(np.array([np.nanmax(learned)]), split.horizon)[0]
    months = set(learned[~np.isnan(learned)].astype("M8[s]").astype("M8[M]").astype(int) % 12)
    return Life(
        span=str(life),
        retrain_by=_day(moved(last, oldest)),
        by_age=tuple(ages.values()),
        tested=(_day(np.nanmin(times)), _day(np.nanmax(times))),
        fits=len(holdout.steps),
        # Dates that are months apart stand for the months between them.
        unseen_months=tuple(calendar.month_name[month + 1] for month in range(12) if month not in months)
        * bool(np.nanmax(learned) - np.nanmin(learned) < Span(11, "mo").seconds),
        form=plan.form.in_words if plan.form else "",
    )


def _at_age(span: Span, holdout: Holdout, rows: np.ndarray, chosen: Trial, objective: Objective) -> Age:
    """A step has fewer rows than the holdout, so a check fails only where it clearly does."""
    outcome, groups = holdout.first_fit.on(rows), holdout.rows.take(rows).groups
    names = list(dict.fromkeys([objective.metric, *(criterion.metric for criterion in objective.criteria)]))
    found = estimates(names, outcome, groups, seed=0)
    figure = found[objective.metric]
    good_end = figure.low if METRICS[objective.metric].is_loss else figure.high
    at_best = objective.figure(good_end, measure(objective.metric, holdout.without_model.on(rows)))
    level = RightLevel.of(outcome, objective.target, groups) if objective.needs_right_level else None
    skill = measure(objective.skill_metric, outcome)
    holds = (
        (skill is None or skill > objective.kind.chance)
        and (at_best is None or (chosen.validation or 0) - at_best <= objective.max_gap)
        and (level is None or level.passed)
        and all(
            rule.holds(found[rule.metric].low) or rule.holds(found[rule.metric].high) for rule in objective.criteria
        )
    )
    return Age(age=str(span), value=figure.value, level=_level(outcome), holds=holds)


def _level(outcome: Outcome) -> float | None:
    actual = outcome.mean(outcome.actual)
    if not outcome.kind.is_ranked or not actual or outcome.actual.min() < 0:
        return None
    return (outcome.mean(outcome.outputs[:, -1]) or 0) / actual


def _day(seconds: float) -> date:
    return np.datetime64(round(seconds), "s").astype("M8[D]").item()
