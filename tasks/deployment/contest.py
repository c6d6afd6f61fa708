"""Whether a new version takes the champion's place."""

from dataclasses import dataclass

import numpy as np

from ...measures.intervals import estimates, leads
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.brief import Brief
from ...schemas.errors import BadInput
from ...schemas.results import Contest, Decision, Estimate, Promotion
from ...selection.folds import TrainingPlan
from ...selection.trial import Trial
from ...store import Project
from ...store.bundle import read_bundle
from ...store.fingerprints import brief_digest, row_hashes
from ...store.model import StoredModel
from ...tables import conform
from ..data_understanding.records import Understanding
from ..evaluation.holdout import Holdout

LEAST_FRESH_ROWS = 50


@dataclass(frozen=True, repr=False, eq=False)
class Challenger:
    brief: Brief
    objective: Objective
    understanding: Understanding
    chosen: Trial
    plan: TrainingPlan
    holdout: Holdout
    fingerprint: str
    decision: Decision


def judge_promotion(project: Project, version: int, challenger: Challenger) -> Promotion:
    if challenger.decision == "review":
        return Promotion(promoted=False, reason="While a question is open, a version is promoted only by force.")
    if challenger.decision == "no-go":
        return Promotion(promoted=False, reason="A no-go is stored, but never promoted unless forced.")
    override = f"“crispflow promote {version}” overrides this."
    if (earlier := project.repeat_of(challenger.fingerprint, brief_digest(challenger.brief))) is not None:
        return Promotion(promoted=False, reason=f"The data and the brief are those of version {earlier}. {override}")
    wins, reason, contest = _against_champion(project, challenger)
    if wins and challenger.brief.deployment.promote == "manual":
        reason = f"{reason} Promotion is manual, so it waits for “crispflow promote {version}”."
        return Promotion(promoted=False, reason=reason, contest=contest)
    return Promotion(promoted=wins, reason=reason if wins else f"{reason} {override}", contest=contest)


def _against_champion(project: Project, challenger: Challenger) -> tuple[bool, str, Contest | None]:
    if (number := project.registry().champion) is None:
        return True, "It is a go, and there was no champion.", None
    try:
        champion = read_bundle(project.path_of(number))
    except BadInput:
        return True, f"It is a go, and the champion, version {number}, is damaged and cannot be loaded.", None
    old, new = champion.target, challenger.objective.target
    if (old.name, old.task, (old.positive or "").casefold()) != (new.name, new.task, (new.positive or "").casefold()):
        return False, f"The target or its positive class differs from that of the champion, version {number}.", None
    metric, holdout, seed = challenger.objective.metric, challenger.holdout, challenger.brief.modelling.seed
    fresh, theirs = _on_fresh_rows(champion, challenger)
    if theirs is not None and len(fresh) >= LEAST_FRESH_ROWS and measure(metric, theirs) is not None:
        ours, groups = holdout.outcome.on(fresh), holdout.rows.take(fresh).groups
        lead, figure = leads(metric, theirs, [ours], groups, seed)[0], estimates([metric], theirs, groups, seed)[metric]
        beaten = lead.low is not None and lead.low > 0
        newer = measure(metric, ours)
        reason = (
            f"On the {len(fresh):,} holdout rows it never saw, the champion, version {number}, is "
            f"{'' if beaten else 'not '}clearly better: "
            f"{METRICS[metric].in_text} {figure.value:,.4g} against {newer or 0:,.4g}."
        )
        return (
            not beaten,
            reason,
            Contest(
                champion=number,
                metric=metric,
                fresh_rows=len(fresh),
                champion_figure=figure,
                challenger_figure=newer,
                champion_lead=lead,
            ),
        )
    return _against_stored_interval(champion, challenger, len(fresh))


def _against_stored_interval(champion: StoredModel, challenger: Challenger, fresh: int) -> tuple[bool, str, Contest]:
    metric = (
        challenger.objective.metric
        if challenger.objective.metric in champion.result.holdout
        else champion.result.metric
    )
    stored, newer = (
        champion.result.holdout[metric],
        challenger.holdout.estimates.get(metric, Estimate(value=None)).value,
    )
    contest = Contest(
        champion=champion.version, metric=metric, fresh_rows=fresh, champion_figure=stored, challenger_figure=newer
    )
    opening = f"The champion, version {champion.version}, could be tested on only {fresh} rows it never saw."
    if newer is None or stored.low is None or stored.high is None:
        return True, f"{opening} It has no stored interval to compare with.", contest
    worse = newer > stored.high if METRICS[metric].is_loss else newer < stored.low
    reason = (
        f"{opening} This version's {METRICS[metric].in_text}, {newer:,.4g}, is "
        f"{'worse' if worse else 'no worse'} than the champion's stored interval, "
        f"{stored.low:,.4g} to {stored.high:,.4g}."
    )
    if worse and set(champion.inputs) - set(challenger.holdout.predictor.preparation.columns):
        reason += " If an input was dropped because it leaked, the lower figure is the honest one."
    return not worse, reason, contest


def _on_fresh_rows(champion: StoredModel, challenger: Challenger) -> tuple[np.ndarray, Outcome | None]:
    """The holdout rows that the champion never saw, and its outcome on them in the challenger's class codes."""
    rows, outcome = challenger.holdout.rows, challenger.holdout.outcome
    columns = [*champion.inputs, champion.target.name]
    try:
        frame = conform(rows.columns(rows.table), champion.contract, columns).frame
    except BadInput:  # it needs a column that the table no longer has
        return np.empty(0, dtype=np.intp), None
    fresh = np.flatnonzero(~np.isin(row_hashes(frame.loc[:, columns]), champion.row_hashes))
    if not len(fresh):
        return fresh, None
    outputs = champion.predictor.outputs(frame.iloc[fresh])
    predicted = champion.predictor.rule.decide(outputs)
    if labels := [label.casefold() for label in challenger.objective.target.labels]:
        same = np.array([[old.casefold() == new for new in labels] for old in champion.target.labels], dtype=float)
        same = np.eye(2) if len(labels) == 2 else same
        outputs = outputs @ same
        # A class that no longer exists is a wrong answer, whichever it is counted as.
        wrong = (outcome.actual[fresh] + 1) % len(labels)
        predicted = np.where(same[predicted].sum(axis=1) > 0, same.argmax(axis=1)[predicted], wrong)
    return fresh, Outcome(outcome.actual[fresh], outputs, predicted, outcome.costs)
