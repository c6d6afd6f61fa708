"""From the holdout's figures to the decision, with the comparisons that the business asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...measures.metrics import METRICS, default_metric
from ...measures.objective import Objective
from ...measures.uncertainty import LEAST_TEST_ROWS
from ...schemas.brief import Brief
from ...schemas.findings import Code, Finding, Question
from ...schemas.life import Life
from ...schemas.results import Check, Choice, Decision, Incumbent, Money, TimeComparison
from ...schemas.rivals import Rival
from ...selection.folds import TrainingPlan, prepare_folds
from ...selection.splits import Split
from ...selection.threads import workers_for
from ...selection.trial import Judge, Trial
from .checks import (
    AboveBaseline,
    ChangesOverTime,
    Eligible,
    EnoughRows,
    GoCheck,
    HoldsUp,
    MeetsCriterion,
    NoDearer,
    NoWorseThanToday,
)
from .fairness import UNAUDITED, Fairness, impact_checks
from .holdout import Holdout
from .usefulness import NoWorseThanRule, RightLevel, UsefulFlags

NEAR_PERFECT = 0.99


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    chosen: Trial
    choice: Choice
    holdout: Holdout
    time: TimeComparison | None
    money: Money | None
    incumbent: Incumbent | None
    checks: tuple[GoCheck, ...]
    questions: tuple[Question, ...]
    fairness: Fairness = UNAUDITED
    rivals: tuple[Rival, ...] = ()
    life: Life | None = None

    @property
    def decision(self) -> Decision:
        if not all(check.passed for check in self.checks):
            return "no-go"
        return "review" if self.questions else "go"

    @property
    def shown_checks(self) -> tuple[Check, ...]:
        return tuple(Check(passed=check.passed, sentence=str(check)) for check in self.checks)


def compare_with_in_time(
    brief: Brief, chosen: Trial, plan: TrainingPlan, split: Split, objective: Objective, holdout: float | None
) -> TimeComparison:
    """What a shuffled split would have claimed for the chosen setting."""
    if plan.form and plan.form.past:  # in shuffled folds, a row's past would hold its neighbours in time
        return TimeComparison(in_time=None, out_of_time=chosen.validation, holdout=holdout)
    folds = prepare_folds(plan, split.in_time_folds, brief.modelling.seed, workers_for(brief))
    in_time = Judge(folds, objective).cross_validate(chosen.model, chosen.settings, workers_for(brief))
    return TimeComparison(in_time=in_time.validation, out_of_time=chosen.validation, holdout=holdout)


def run_checks(
    chosen: Trial,
    holdout: Holdout,
    objective: Objective,
    split: Split,
    time: TimeComparison | None,
    money: Money | None,
    incumbent: Incumbent | None,
    questions: Sequence[Question],
    fairness: Fairness = UNAUDITED,
    rivals: Sequence[Rival] = (),
) -> tuple[GoCheck, ...]:
    scarcer = None
    if objective.kind.has_positive:
        rows = np.bincount(holdout.rows.y, minlength=2)
        scarcer = int(rows.min()), objective.target.labels[rows.argmin()]
    name, skill = objective.metric, objective.skill_metric
    # A baseline from earlier rows can be worse than chance, and flagging at random can beat it on some metrics.
    chance = _above(holdout, skill, objective.kind.chance, "chance, which is")
    against_rules = [NoWorseThanRule(rival, holdout.estimates[rival.metric].value) for rival in rivals]
    checks: list[GoCheck] = [
        EnoughRows(len(split.all_rows), len(holdout.rows), scarcer),
        Eligible(chosen.model, chosen.objections),
        *([_above(holdout, name, holdout.baseline[name] or 0.0, "the baseline's")] if name != skill else []),
        chance,
        HoldsUp(chosen.validation, holdout.figure, holdout.at_best, objective.max_gap),
        *(MeetsCriterion(criterion, holdout.estimates[criterion.metric].value) for criterion in objective.criteria),
        *_against_other_ways(holdout, money, incumbent),
        *sorted(against_rules, key=lambda check: check.passed)[:1],
        *_unusable_answers(holdout, objective),
    ]
    if time is not None and time.in_time is not None and not all(check.passed for check in checks):
        later = min((figure for figure in (time.out_of_time, time.holdout) if figure is not None), default=np.inf)
        if time.in_time - later > objective.max_gap:
            unripe = any(question.code == Code.IMMATURE for question in questions)
            checks.insert(1, ChangesOverTime(split.time_column, time.in_time, later, unripe))
    if fairness.audit:
        checks += impact_checks(fairness.audit, fairness.groups, objective.other_criteria)
    return tuple(checks)


def _above(holdout: Holdout, metric: str, floor: float, rival: str) -> AboveBaseline:
    """A yearly peak makes the figure differ widely from period to period, and that is no doubt about the skill."""
    checks = [AboveBaseline(metric, holdout.estimates[metric], floor, rival)]
    checks += [
        AboveBaseline(metric, each[metric], floor, rival, "for these dates alone") for each in holdout.of_these_rows
    ]
    return next((check for check in checks if check.passed), checks[0])


def _against_other_ways(holdout: Holdout, money: Money | None, incumbent: Incumbent | None) -> Iterator[GoCheck]:
    pays = False
    if money:
        blankets = [policy for policy in money.policies if policy.kind == "blanket" and not policy.over_capacity]
        today = [policy for policy in money.policies if policy.kind == "incumbent"]
        yield from (NoDearer(policy, money.cost.value) for policy in (*blankets[:1], *today))
        pays = any((policy.saving.low or 0) > 0 for policy in today)
    # A model that is clearly cheaper has rightly given up a metric such as accuracy.
    if incumbent and not pays and not METRICS[incumbent.metric].needs_costs:
        yield NoWorseThanToday(incumbent, holdout.estimates[incumbent.metric].value)


def _unusable_answers(holdout: Holdout, objective: Objective) -> Iterator[GoCheck]:
    """Nearly every model passes these, so they are listed only where they fail."""
    if objective.kind.has_positive and not (flags := UsefulFlags.of(holdout.outcome)).passed:
        yield flags
    level = (
        RightLevel.of(holdout.outcome, objective.target, holdout.rows.groups) if objective.needs_right_level else None
    )
    if level and not level.passed:
        yield level


def model_findings(failures: dict[str, str], holdout: Holdout, objective: Objective) -> Iterator[Finding]:
    for model, cause in failures.items():
        message = f"{model} failed, and the other candidates went on. {cause}"
        yield Finding(code=Code.CANDIDATE_FAILED, severity="warning", message=message)
    name = default_metric(objective.target.task)
    if (value := holdout.estimates[name].value or 0.0) >= NEAR_PERFECT and len(holdout.rows) >= LEAST_TEST_ROWS:
        yield Finding(
            code=Code.SUSPICIOUS,
            severity="warning",
            message=f"The model is nearly perfect ({METRICS[name].in_text} {value:.3f} on the holdout). "
            "It was kept, but check that each of its strongest inputs is known before the outcome.",
        )
