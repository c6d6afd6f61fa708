"""Whether a new version takes the champion's place."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from ...measures.intervals import estimates, leads
from ...measures.metrics import METRICS, measure
from ...measures.outcome import Outcome
from ...schemas.errors import BadInput
from ...schemas.results import Contest, Decision, Estimate, Promotion
from ...selection.folds import prepare_training
from ...selection.identity import source_keys
from ...selection.splits import before, known_at
from ...selection.threads import workers_for
from ...store import Project
from ...store.bundle import read_bundle
from ...store.fingerprints import brief_digest, row_hashes
from ...store.model import StoredModel
from ...store.version_rows import VersionRows, read_old_hashes, read_version_rows
from ...tables import conform, quoted
from ...tables.building import Builder
from ...tables.names import joined
from .forfeits import broken_settings, refused_columns
from .pairing import NO_PLACES, held_by_both, in_classes_of, is_same_target, seen_by
from .raw_rows import related_sources
from .run import Run

LEAST_PAIRED_ROWS = 50  # for a paired test
AMPLE_ROWS = 200
STRETCHES = 3
MOST_EARLIER = 20  # champions that a challenger meets; of more, they are taken at even steps from the first


@dataclass(frozen=True, repr=False, eq=False)
class Champion:
    model: StoredModel
    folder: Path
    rows: VersionRows | None  # None if it stored no identities
    outcome: Outcome | None  # on the challenger's holdout; None if it cannot score that


def judge_promotion(project: Project, version: int, challenger: Run, fingerprint: str, decision: Decision) -> Promotion:
    if decision == "review":
        return Promotion(promoted=False, reason="While a question is open, a version is promoted only by force.")
    if decision == "no-go":
        return Promotion(promoted=False, reason="A no-go is stored, but never promoted unless forced.")
    override = f"“crispflow promote {version}” overrides this."
    if (earlier := project.repeat_of(fingerprint, brief_digest(challenger.brief))) is not None:
        return Promotion(promoted=False, reason=f"The data and the brief are those of version {earlier}. {override}")
    wins, reason, contest = _against_champion(project, challenger)
    if wins and (better := _clearly_better_before(project, challenger)):
        is_vacant = contest is None or bool(contest.forfeited or contest.broken)
        if is_vacant and challenger.brief.deployment.promote == "auto":  # the present champion may not stay either way
            restored = better[1].champion
            reason = f"{reason} {better[0]} So version {restored} is the champion again. {override}"
            return Promotion(promoted=False, reason=reason, contest=better[1], restored=restored)
        wins, reason, contest = False, f"{reason} {better[0]}", better[1]
    if wins and challenger.brief.deployment.promote == "manual":
        reason = f"{reason} Promotion is manual, so it waits for “crispflow promote {version}”."
        return Promotion(promoted=False, reason=reason, contest=contest)
    return Promotion(promoted=wins, reason=reason if wins else f"{reason} {override}", contest=contest)


def _against_champion(project: Project, challenger: Run) -> tuple[bool, str, Contest | None]:
    if (number := project.registry().champion) is None:
        return True, "It is a go, and there was no champion.", None
    title = f"the champion, version {number},"
    try:
        champion = _load(project.path_of(number), challenger)
    except BadInput:
        return True, f"It is a go, and {title} is damaged and cannot be loaded.", None
    if champion is None:
        return False, f"The target or its positive class differs from that of the champion, version {number}.", None
    contest, (columns, settings) = _paired(champion, challenger), _forfeits(champion, challenger)
    if columns or settings:
        causes = [f"it reads {quoted(columns)}, which this version may not use"] if columns else []
        causes += [f"it does not keep to the new brief's {joined(settings)}"] if settings else []
        contest = contest.model_copy(update={"forfeited": tuple(columns), "broken": tuple(settings)})
        return True, f"It is a go, and {title} forfeits: {', and '.join(causes)}.", contest
    if contest.champion_lead is None:
        wins, reason = _by_stored_figure(champion, challenger, contest)
        is_better = False
    else:
        lead = contest.champion_lead
        wins, is_better = not (lead.low or 0) > 0, (lead.high or 0) < 0
        standing = "clearly worse" if is_better else "not clearly better" if wins else "clearly better"
        reason = _standing(title, standing, contest)
    if wins and not is_better and _has_newer_data(champion, challenger):
        return False, f"{reason} A tie goes to the newer data, which is the champion's.", contest
    return wins, reason, contest


def _clearly_better_before(project: Project, challenger: Run) -> tuple[str, Contest] | None:
    """The latest earlier champion that still meets the brief and beats the challenger.

    Without this, each challenger could be a little worse than the last, and none clearly.
    """
    registry = project.registry()
    earlier = [number for number in dict.fromkeys(registry.succession()) if number != registry.champion]
    for number in reversed(earlier[:: max(1, ceil(len(earlier) / MOST_EARLIER))]):
        try:
            champion = _load(project.path_of(number), challenger)
        except BadInput:
            continue
        if champion is None or any(_forfeits(champion, challenger)):
            continue
        contest = _paired(champion, challenger)
        if contest.champion_lead and (contest.champion_lead.low or 0) > 0:
            reason = _standing(f"version {number}, an earlier champion,", "clearly better", contest)
            return reason, contest.model_copy(update={"is_earlier": True})
    return None


def _standing(title: str, standing: str, contest: Contest) -> str:
    theirs = contest.champion_figure or Estimate(value=None)
    return (
        f"On the {contest.paired_rows:,} holdout rows that neither was fitted on, {title} is {standing}: "
        f"{METRICS[contest.metric].in_text} {theirs.value or 0:,.4g} against {contest.challenger_figure or 0:,.4g}."
    )


def _load(folder: Path, challenger: Run) -> Champion | None:
    """None if it predicts something else."""
    model, rows = read_bundle(folder), read_version_rows(folder)
    if not is_same_target(model.target, challenger.objective.target):
        return None
    return Champion(model, folder, rows, _on_holdout(model, challenger))


def _forfeits(champion: Champion, challenger: Run) -> tuple[list[str], list[str]]:
    """The columns that it may no longer read, and the settings that it breaks."""
    return refused_columns(champion.model, challenger), broken_settings(champion.model, champion.outcome, challenger)


def _on_holdout(champion: StoredModel, challenger: Run) -> Outcome | None:
    rows, ours = challenger.evaluation.holdout.rows, challenger.evaluation.holdout.outcome
    built = [column.name for column in challenger.understanding.contract.columns if column.built]
    try:
        frame = rows.columns(name for name in rows.table if name not in built)
        sources = related_sources(challenger.brief, challenger.understanding)
        tables = {name: sources[name] for name in champion.brief.keys_table | champion.brief.tables if name in sources}
        frame = Builder(champion.contract, champion.brief, tables).conform(frame, champion.inputs).frame
    except BadInput:
        return None
    outputs = champion.predictor.outputs(frame)
    answers = champion.predictor.decide(frame, outputs)
    return ours.of_rival(*in_classes_of(champion.target, challenger.objective.target, outputs, answers, ours.actual))


def _paired(champion: Champion, challenger: Run) -> Contest:
    """On the rows that neither was fitted on. Where those are too few, each version's own holdout figure is given."""
    metric, ours, stored = challenger.objective.metric, challenger.evaluation.holdout.outcome, champion.rows
    fresh, are_later = _fresh_rows(champion, challenger)
    common, at = NO_PLACES
    # Its stored answers are those of an older fit, so under a time split they only make up for too few later rows.
    if stored and not (are_later and fresh.sum() >= AMPLE_ROWS):
        common, at = held_by_both(stored, champion.model.target, challenger.understanding)
        common, at = common[~fresh[common]], at[~fresh[common]]
    live = champion.outcome or ours
    outputs, answers = live.outputs.copy(), live.predicted.copy()
    if stored and len(common):
        targets, held = (champion.model.target, challenger.objective.target), (stored.outputs[at], stored.predicted[at])
        outputs[common], answers[common] = in_classes_of(*targets, *held, ours.actual[common])
    places = np.union1d(np.flatnonzero(fresh), common)
    theirs, ours = ours.of_rival(outputs, answers).on(places), ours.on(places)
    if len(places) < LEAST_PAIRED_ROWS or measure(metric, theirs) is None:
        return _unpaired(champion.model, challenger, int(fresh.sum()))
    groups, seed = challenger.evaluation.holdout.rows.take(places).groups, challenger.brief.modelling.seed
    lead = leads(metric, theirs, [ours], groups, seed)[0]
    if (lead.low or 0) > 0 and challenger.understanding.split.kind == "time" and not len(common):
        ours = _refitted(challenger, places, are_later)
        lead = leads(metric, theirs, [ours], groups, seed)[0]
    return Contest(
        champion=champion.model.version,
        metric=metric,
        fresh_rows=int(fresh.sum()),
        paired_rows=len(places),
        champion_figure=estimates([metric], theirs, groups, seed)[metric],
        challenger_figure=measure(metric, ours),
        champion_lead=lead,
    )


def _fresh_rows(champion: Champion, challenger: Run) -> tuple[np.ndarray, bool]:
    """The holdout rows that the champion never saw, and whether they all come after those that it did."""
    split, times = challenger.understanding.split, challenger.evaluation.holdout.rows.time
    nothing = np.zeros(len(split.holdout), dtype=bool)
    if champion.outcome is None:
        return nothing, False
    unseen = ~seen_by(champion.rows, challenger.understanding) if champion.rows else nothing
    if times is None or (until := _fitted_until(champion, challenger)) is None:
        return unseen, False
    clear_of_horizon = times >= known_at(np.array([max(until, 0.0)]), split.horizon)[0] if split.horizon else True
    for later in ((times > until) & clear_of_horizon, times > until):
        if later.sum() >= LEAST_PAIRED_ROWS:
            return later, True
    return unseen | (times > until), False


def _fitted_until(champion: Champion, challenger: Run) -> float | None:
    """The latest time that the champion learned from, by the challenger's time column."""
    model, rows = champion.model, challenger.understanding.split.all_rows
    if champion.rows:
        return champion.rows.keys.fitted_until if _has_same_time_column(champion.rows, challenger) else None
    # An earlier format has only hashes of whole rows, so the latest of them is looked for in the new table.
    columns = [*model.inputs, model.target.name]
    try:
        frame: pd.DataFrame = conform(rows.table, model.contract, columns).frame.loc[:, columns]
    except BadInput:
        return None
    assert rows.time is not None
    return float(np.nanmax(rows.time[np.isin(row_hashes(frame), read_old_hashes(champion.folder))], initial=-np.inf))


def _has_same_time_column(rows: VersionRows, challenger: Run) -> bool:
    time, contract = challenger.understanding.split.time_column, challenger.understanding.contract
    return time is not None and rows.keys.time == source_keys([contract.by_name()[time]])


def _has_newer_data(champion: Champion, challenger: Run) -> bool:
    if champion.rows is None or not _has_same_time_column(champion.rows, challenger):
        return False
    return (champion.rows.keys.latest or 0) > (challenger.understanding.split.latest or 0)


def _refitted(challenger: Run, places: np.ndarray, are_later: bool) -> Outcome:
    """The tested model stops where the holdout starts, and so lacks the newer rows that are the challenger's merit.

    Its setting is fitted afresh up to each stretch of the contest, and answers that stretch.
    """
    split, brief = challenger.understanding.split, challenger.brief
    tested, workers, ours = (
        split.holdout.take(places),
        workers_for(brief),
        challenger.evaluation.holdout.outcome.on(places),
    )
    assert tested.time is not None
    starts = np.quantile(tested.time, np.arange(STRETCHES if are_later else 1) / STRETCHES, method="lower")
    outputs, answers = ours.outputs.copy(), ours.predicted.copy()
    for start in np.unique(starts):
        others = split.all_rows.take(~np.isin(split.all_rows.rows, tested.rows))
        rows = before(split.all_rows, start, split.horizon) if are_later else others
        training = prepare_training(challenger.prepared.plan, rows, brief.modelling.seed, workers)
        predictor, ahead = challenger.evaluation.chosen.fit(training, workers), tested.time >= start
        frame = tested.take(ahead).columns(tested.table)
        outputs[ahead] = predictor.outputs(frame)
        answers[ahead] = predictor.decide(frame, outputs[ahead])
    return ours.of_rival(outputs, answers)


def _unpaired(champion: StoredModel, challenger: Run, fresh: int) -> Contest:
    stored, metric = champion.result.holdout, challenger.objective.metric
    metric = metric if metric in stored else champion.result.metric
    newer = challenger.evaluation.holdout.estimates.get(metric, Estimate(value=None)).value
    return Contest(
        champion=champion.version,
        metric=metric,
        fresh_rows=fresh,
        champion_figure=stored[metric],
        challenger_figure=newer,
    )


def _by_stored_figure(champion: Champion, challenger: Run, contest: Contest) -> tuple[bool, str]:
    stored, newer, metric = contest.champion_figure, contest.challenger_figure, METRICS[contest.metric]
    opening = (
        f"The champion, version {contest.champion}, could be tested on only {contest.fresh_rows} rows it never saw."
    )
    if champion.rows is None:
        opening = f"The champion, version {contest.champion}, is of an earlier format, which does not list its rows."
    if stored is None or newer is None or stored.low is None or stored.high is None:
        return True, f"{opening} It has no stored interval to compare with."
    is_worse = newer > stored.high if metric.is_loss else newer < stored.low
    reason = (
        f"{opening} This version's {metric.in_text}, {newer:,.4g}, is {'worse' if is_worse else 'no worse'} than the "
        f"champion's stored interval, {stored.low:,.4g} to {stored.high:,.4g}."
    )
    if is_worse and champion.outcome is not None:
        # Rows that it has seen can only flatter the champion, so a failure on them counts.
        holdout, seed = challenger.evaluation.holdout, challenger.brief.modelling.seed
        lead = leads(contest.metric, champion.outcome, [holdout.outcome], holdout.rows.groups, seed)[0]
        if not (lead.low or 0) > 0:
            return True, f"{reason} But on this holdout, rows it has seen included, the champion is not clearly better."
    return not is_worse, reason
