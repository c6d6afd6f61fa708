"""Which inputs of a batch moved, what that did to the predictions, and whether it calls for an alert."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...judging.bins import count_rows
from ...judging.effects import MOST_MEASURED, Restored, amount
from ...judging.faults import find_faults, find_oddities
from ...judging.tally import Tally
from ...judging.usual import SHIFT_ALLOWANCE, UsualInput
from ...learners.features import columns_of, is_of_time
from ...measures.drift import compare, score_of
from ...measures.periods import displaced
from ...schemas.kinds import Kind
from ...schemas.monitoring import FALSE_ALARMS, Drift, Effect, State
from ...store.model import StoredModel
from .scored import ScoredRows

ALERTING_EFFECT = 0.25
LEAST_SCORE_SHIFT = 0.15  # the share of predictions that stand in other bins
CARRIED_ALONG = 0.7  # the rank correlation at which an input moves with one that follows the calendar
GRAVITY: tuple[State, ...] = ("wrong", "moved", "confirmed", "calendar", "minor", "steady")


@dataclass(frozen=True, repr=False)
class Changes:
    inputs: tuple[Drift, ...]  # the gravest first
    score: Drift | None


def find_changes(model: StoredModel, tally: Tally, scored: ScoredRows | None, outcomes_held: bool) -> Changes:
    """`scored` is None where an input is missing. Only outcomes that raised no alert can bear a change out."""
    sample, columns, compared = tally.sample, len(model.reference.inputs) + 1, []
    for bins in (bins for bins in model.reference.inputs if bins.column in sample):
        rows = model.usual[bins.column].count(sample.loc[:, bins.column], bins)
        drift = compare(bins, rows, columns)
        if bins.unknown and rows[0] / rows.sum() > bins.rows[0] / sum(bins.rows):  # to know more is no drift
            drift = drift.model_copy(update={"drifted": False})
        compared.append((bins, drift))
    oddities = {oddity.column: oddity for oddity in find_oddities(model.expectations, tally)}
    for bins in (bins for bins in model.reference.context if bins.column in oddities):  # shown only when it is odd
        compared.append((bins, compare(bins, model.usual[bins.column].count(sample.loc[:, bins.column]), columns)))
    drifted = {bins.column for bins, drift in compared if drift.drifted}
    changed = [name for name in model.usual if name in drifted or name in oddities]
    calendar = _following_calendar(model, sample, changed, set(oddities))
    states: dict[str, State] = {name: "calendar" if name in calendar else "minor" for name in changed}
    effects: dict[str, Effect] = {}
    score = None
    if scored is not None:
        known = scored.actual[tally.places] if outcomes_held else None
        # The time, its trend and a key's past are meant to move the predictions.
        of_time = [
            name for each in model.predictor.preparation.features if is_of_time(each) for name in columns_of(each)
        ]
        context = [name for name in dict.fromkeys(of_time) if name in model.usual and name not in changed]
        for name in context:
            states[name] = "calendar"
        restored = Restored(model.expectations, tally, [*changed, *context])
        for name in changed[:MOST_MEASURED]:
            effect = effects[name] = restored.effect([name])
            odd = name in oddities and oddities[name].matters(effect)
            if name not in calendar and (odd or effect.size >= ALERTING_EFFECT):
                states[name] = (
                    "confirmed"
                    if _borne_out(model.target.kind, known, restored.outputs_with([name]), restored.outputs)
                    else "moved"
                )
        for fault, effect in find_faults(model.expectations, oddities.values(), tally):
            states[fault.column], effects[fault.column], oddities[fault.column] = "wrong", effect, fault
        score = _score_drift(model, scored.outputs[tally.places], restored, states, known)
    inputs = []
    for bins, drift in compared:
        name, judged = bins.column, {"state": "steady"}
        if drift.drifted or name in oddities:
            change = (
                oddities[name].sentence if name in oddities else _change(drift, model.usual[name], sample.loc[:, name])
            )
            judged = {"state": states[name], "change": change, "effect": effects.get(name)}
        inputs.append(drift.model_copy(update=judged))
    inputs.sort(key=lambda drift: (GRAVITY.index(drift.state), -(drift.effect.size if drift.effect else 0), -drift.psi))
    return Changes(tuple(inputs), score)


def _following_calendar(model: StoredModel, sample: pd.DataFrame, names: list[str], odd: set[str]) -> set[str]:
    """With those that a growing input carries along, as tenure does the total that a customer has paid."""
    calendar = {name for name in names if name not in odd and model.usual[name].follows_calendar(sample.loc[:, name])}
    numbers = [name for name in names[:MOST_MEASURED] if model.usual[name].profile.values]
    if not (growing := [name for name in numbers if name in calendar and model.usual[name].growth]):
        return calendar
    correlations = sample.filter(numbers).rank().corr()
    # In deviations, so that a small step of one cannot excuse a leap of the other.
    steps = pd.Series(
        {name: model.usual[name].shift(sample.loc[:, name]) / model.usual[name].deviation for name in numbers}
    )
    for name in growing:
        expected = correlations[name] * steps[name]
        along = (correlations[name].abs() >= CARRIED_ALONG) & (steps / expected).between(0, 2)
        calendar.update(along.loc[along].index)
    return calendar


def _borne_out(kind: Kind, actual: np.ndarray | None, as_it_is: np.ndarray, restored: np.ndarray) -> bool:
    """Whether the outcomes clearly side with the predictions as they are: then the change is real, and handled."""
    if actual is None or (known := ~np.isnan(actual := actual[: len(restored)])).sum() < 2:
        return False
    truth = kind.as_outputs(actual[known])
    gains = ((truth - restored[known]) ** 2 - (truth - as_it_is[known]) ** 2).sum(axis=1)
    return bool(gains.mean() * np.sqrt(len(gains)) > stdtrit(len(gains) - 1, 1 - FALSE_ALARMS) * gains.std(ddof=1))


def _score_drift(
    model: StoredModel, outputs: np.ndarray, restored: Restored, states: dict[str, State], actual: np.ndarray | None
) -> Drift:
    """Small moves of many inputs may add up. That is what is left with the inputs that were judged put back."""
    bins, columns = model.reference.score, len(model.reference.inputs) + 1
    drift = compare(bins, count_rows(bins, score_of(outputs)), columns, shares=model.target.kind.has_classes)
    if not drift.drifted:
        return drift.model_copy(update={"state": "steady"})
    rest = count_rows(bins, score_of(restored.outputs_with([name for name in states if states[name] == "minor"])))
    usual = max(LEAST_SCORE_SHIFT, SHIFT_ALLOWANCE * model.reference.score_period_shift)
    state = GRAVITY[min(map(GRAVITY.index, states.values()), default=GRAVITY.index("calendar"))]
    if GRAVITY.index(state) > GRAVITY.index("moved"):
        if compare(bins, rest, columns).drifted and displaced(np.array(bins.rows), rest) > usual:
            state = "moved" if actual is None or np.isnan(actual).mean() > 0.5 else "confirmed"
        elif not states and not model.reference.score_period_shift:
            state = "minor"
    return drift.model_copy(update={"state": state, "change": _bin_change("The predictions have shifted", drift)})


def _change(drift: Drift, usual: UsualInput, values: pd.Series) -> str:
    middle = np.array([0.15, 0.85])
    if (
        drift.column == usual.column.name
        and usual.profile.values
        and values.notna().any()
        and abs(usual.shift(values)) >= usual.deviation / 5
    ):
        now, then = (
            " to ".join(dict.fromkeys(map(amount, ends)))
            for ends in (np.nanquantile(values, middle, method="inverted_cdf"), usual.quantiles(middle))
        )
        if now != then:
            return f"{drift.column} has drifted: most rows hold {now}, against {then} in training."
    return _bin_change(f"{drift.column} has drifted", drift)


def _bin_change(opening: str, drift: Drift) -> str:
    moved = max(drift.bins, key=lambda share: share.batch - share.training)
    return f"{opening}: '{moved.label}' holds {moved.batch:.0%} of the rows, against {moved.training:.0%} in training."
