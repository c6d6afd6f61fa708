"""One clock for the rows and their related tables, so that no later event is taken for history."""

import numpy as np
import pandas as pd

from ...schemas.findings import Code, Question, answer
from .. import counted
from ..typing.zones import UTC, on_clock
from .draft import Draft
from .events import Events
from .feed import has_times_of_day

EAST, WEST = pd.Timedelta(hours=14), pd.Timedelta(hours=12)  # the furthest that any clock is from UTC


def share_clock(draft: Draft, events: Events, time: str, places: np.ndarray, known: pd.Series) -> None:
    """Record the clock that batches are converted to, or ask for it. `known` is where each row's history ends."""
    ours, theirs = draft.columns[time], events.related.contract.by_name()[events.time or ""]
    if (
        draft.brief.data.timezone
        or (draft.outcome and events is draft.outcome.events)
        or not (ours.zone or theirs.zone)
    ):
        return
    if ours.zone and theirs.zone:  # the events were converted to our zone, so a batch's rows must all be too
        draft.columns[time] = ours.updated(other_zones=())
        return
    zone = ours.zone or theirs.zone
    assert zone
    if not ours.clock:
        draft.columns[time] = ours.updated(plain_zone=zone, other_zones=theirs.other_zones)
    if zone != UTC:
        in_doubt = _clocks_differ(draft, events, zone, known)
    elif ours.zone:  # times that are all midnight in UTC are dates
        in_doubt = has_times_of_day(draft.frame.loc[:, time])
    else:
        in_doubt = events.has_times_of_day(events.feed.last.timestamp() + 1)
    if not in_doubt:
        return
    before, after = (WEST, EAST) if ours.zone else (EAST, WEST)
    if rows := int(np.count_nonzero(events.between(places, known - before, known + after, None) > 0)):
        _ask(draft, events.related.name, time, bool(ours.zone), rows)


def _clocks_differ(draft: Draft, events: Events, zone: str, known: pd.Series) -> bool:
    """Whether earlier tables of events show another time than these, while both run."""
    for other in draft.related.values():
        history = other.link and other.link.history
        if history and (their_zone := other.by_name()[history.time].zone):
            shared = known.loc[
                known.between(max(history.first, events.feed.first), min(history.last, events.feed.last))
            ]
            if (on_clock(shared.to_numpy(), zone) != on_clock(shared.to_numpy(), their_zone)).any():
                return True
    return False


def _ask(draft: Draft, table: str, time: str, rows_are_zoned: bool, rows: int) -> None:
    plain, zoned = (table, time) if rows_are_zoned else (time, table)
    message = (
        f"The times of {plain} name no zone, and those of {zoned} are in UTC or in several zones. For "
        f"{counted(rows, 'row')}, which events came first depends on that. In which zone are the times of {plain}? "
        'Give its IANA name, such as data.timezone = "Europe/London".'
    )
    zones = dict.fromkeys(zone for zone in (draft.brief.schedule.timezone, UTC) if zone)
    choices = tuple(answer(f"They are in {zone}", f'data.timezone = "{zone}"') for zone in zones)
    if all(question.code != Code.TIME_ZONE for question in draft.questions):
        draft.questions.append(Question(code=Code.TIME_ZONE, column=time, message=message, choices=choices))
    note = f"{table} may be on another clock than {time}, and later events then count as history. Set data.timezone."
    draft.note(Code.TIME_ZONE, "warning", note, time)
