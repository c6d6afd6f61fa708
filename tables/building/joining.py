"""Bringing related tables to the rows in training, and recording how."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import tomlkit

from ...schemas.brief import rough_days
from ...schemas.building import Derived, History, Joined, Measured, Summary
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Question, answer
from .. import counted, name_key, quoted
from ..formats.limits import check_size
from .columns import joined_columns, number_column, unused_name
from .draft import Draft
from .events import Events
from .feed import as_seconds, earlier, has_times_of_day
from .keys import lost_digits, safe_to_ignore
from .learning import Learned
from .lineage import made_from, related_columns
from .lookups import Lookup
from .opening import Opened
from .outcome import check_cells
from .related import Related
from .summaries import choose_windows, plan_summaries, uses_of
from .syntax import DAY
from .timezones import share_clock

FEW_MATCHED = 0.5  # of rows with any event


def join_lookup(draft: Draft, name: str) -> None:
    related, learned = draft.learner.learn(name, *_key(draft, name), draft.zone)
    related.relink(ignores=safe_to_ignore(learned.head, learned.key))
    lookup = Lookup(related, related.link.ignores)
    places = lookup.places(draft.frame)
    columns = [column for column in related.contract.columns if column.name not in learned.key]
    values = lookup.columns(places, [column.name for column in columns])
    draft.add(*zip(joined_columns(name, columns, [*draft.columns, *draft.underived]), values, strict=True))
    record_link(draft, lookup, places)


def summarise_table(draft: Draft, name: str) -> None:
    time = _time(draft, name) if draft.brief.is_dated(name) else None
    if draft.outcome and draft.outcome.related.name == name:
        events = draft.outcome.events
    else:
        events = load_events(draft, *draft.learner.learn(name, *_key(draft, name), draft.zone), None)
        events.related.relink(ignores=safe_to_ignore(draft.frame, events.related.link.key))
        events.match_keys(events.related.link.ignores)
    related, places = events.related, events.places(draft.frame)
    if time:
        _summarise_history(draft, events, places, time)
    else:
        summaries = plan_summaries(events, draft.uses[name], (), DAY)
        _check_room(draft, name, summaries)
        add_summaries(draft, summaries, events.summarise(places, None, summaries, None))
        related.relink(summarised=True)
    record_link(draft, events, places)
    used = made_from(related.contract, [*related_columns(draft.columns.values(), name), *related.link.columns])
    used += [key for table in draft.settings.values() if table.of == name for key in table.key]
    if unused := [
        column.name for column in related.contract.columns if column.name not in used and column.role != "dropped"
    ]:
        message = (
            f"Not summarised in {name}: {quoted(unused)}. To use one, such as another date or a reference, make a "
            f"number of it in tables.{name}.derive."
        )
        draft.note(Code.BUILT, "info", message)


def _summarise_history(draft: Draft, events: Events, places: np.ndarray, time: str) -> None:
    name, feed, times = events.related.name, events.feed, draft.frame.loc[:, time]
    if not times.max() > feed.first:
        raise BadInput(
            f"{name} begin on {feed.first:%Y-%m-%d}, and no row's {time} is later, so no row has a history. "
            f"Check data.time and tables.{name}.time."
        )
    delay = draft.brief.delay_of(name) or _delay_for_whole_days(
        draft, events, times, float(np.nanmax(as_seconds(times)))
    )
    windows, summaries = plan(draft, events, times.max(), delay)
    _check_room(draft, name, summaries)
    share_clock(draft, events, time, places, earlier(times, delay))
    add_summaries(draft, summaries, events.summarise(places, times, summaries, delay))
    history = History(
        time=events.time or "", delay=delay, windows=windows, first=feed.first, last=feed.last,
        quiet_days=_quiet_days(draft, events, earlier(times, delay)),
    )  # fmt: skip
    events.related.relink(history=history)


def _check_room(draft: Draft, name: str, summaries: Sequence[Summary]) -> None:
    if draft.brief.outcome:
        check_cells(len(draft.frame), len(draft.columns) + len(summaries))
    check_size(8 * len(draft.frame) * len(summaries), f"{draft.label}, with {len(summaries):,} summaries of {name},")


def add_summaries(draft: Draft, summaries: Sequence[Summary], figures: np.ndarray) -> None:
    titles = list[str]()
    for summary, values in zip(summaries, figures, strict=True):
        titles.append(title := unused_name(summary.title, draft.columns))
        draft.columns[title] = number_column(title, summary, values)
    block = pd.DataFrame(figures.T, draft.frame.index, pd.Index(titles), copy=False)
    draft.frame = pd.concat([draft.frame, block], axis="columns")


def plan(
    draft: Draft, events: Events, latest: pd.Timestamp, delay: str | None
) -> tuple[tuple[str, ...], list[Summary]]:
    """The windows and the summaries for rows up to the latest time."""
    name, before = events.related.name, latest.timestamp()
    stated = (draft.settings[each].windows for each in draft.brief.ancestry(name))
    windows = next((windows for windows in stated if windows is not None), None)
    if windows is None:
        history_days = (before - events.feed.first.timestamp()) / DAY
        windows = choose_windows(events.usual_gap_days(before), history_days, rough_days(delay))
    windows = tuple(window for window in windows if rough_days(window) > rough_days(delay))
    summaries = plan_summaries(events, draft.uses[name], windows, before)
    outcome = draft.outcome.recipe if draft.outcome and draft.outcome.events is events else None
    if outcome and not outcome.ends and _is_known_a_year_before(outcome, delay, events.feed.first, latest):
        summaries.append(Summary(table=name, statistic="sum", outcome=outcome))
    return windows, summaries


def _is_known_a_year_before(outcome: Measured, delay: str | None, first: pd.Timestamp, latest: pd.Timestamp) -> bool:
    """With a month to spare, since months differ in length."""
    is_over = rough_days(outcome.within) + rough_days(delay) <= rough_days("11mo")
    return is_over and first < earlier(pd.Series([latest]), outcome.year).iloc[0]


def load_events(draft: Draft, related: Related, learned: Learned, outcome: Measured | None) -> Events:
    name = related.name
    # A key to a child only numbers the table's own rows. One to a lookup is worth counting the values of.
    children = (table for child, table in draft.settings.items() if child not in learned.lookups)
    keys = {
        *map(name_key, learned.key),
        *(name_key(key) for table in children if table.of == name for key in table.key),
    }
    columns = [column for column in related.contract.columns if name_key(column.name) not in keys]
    columns = [column for column in columns if not _is_late_outcome(draft, name, column)]
    draft.uses[name] = uses_of(columns, learned.head, learned.time)
    _ask_about_dates(draft, learned, columns)
    return Events(related, learned.time, draft.uses[name], outcome)


def _ask_about_dates(draft: Draft, table: Learned, columns: Sequence[Column]) -> None:
    """A table with no time of its own may have one, before which its rows were not known."""
    if draft.settings[table.name].time is not None:
        return
    name, head = table.name, table.head
    dates = [
        column.name
        for column in columns
        if column.type == "date" and column.role != "dropped" and not isinstance(column.built, Joined | Derived)
    ]
    if table.time:
        dates = [
            date for date in dates if (head[date].dt.normalize() > head[table.time]).sum() > head[date].count() / 2
        ]
    if not dates:
        return
    counted_when = f"from the time of their {table.of}" if table.time else "whenever they arose"
    message = (
        f"The rows of {name} count {counted_when}, but they have a date of their own in {quoted(dates)}. Does it say "
        "when each row became known? If so, a model has seen the future."
    )
    setting = f"tables.{tomlkit.key(name).as_string()}.time"
    choices = [
        answer(f"Yes, a row is known from {date}", f"{setting} = {tomlkit.item(date).as_string()}") for date in dates
    ]
    choices.append(answer("No, the rows are known beforehand", f"{setting} = false"))
    draft.questions.append(Question(code=Code.TIME_COLUMN, column=None, message=message, choices=tuple(choices)))


def _is_late_outcome(draft: Draft, table: str, column: Column) -> bool:
    """Whether it is the target of earlier rows, which the events hold from before it was known."""
    data, delay = draft.brief.data, draft.brief.delay_of(table)
    if (
        draft.brief.outcome
        or name_key(column.name) != name_key(data.target or "")
        or rough_days(data.horizon) <= rough_days(delay)
    ):
        return False
    message = (
        f"{table} hold {column.name}, which is known only {data.horizon} after each event, so it was not summarised. "
        f'To use it, set tables.{table}.delay = "{data.horizon}".'
    )
    draft.note(Code.BUILT, "info", message)
    return True


def _key(draft: Draft, name: str) -> tuple[list[str], list[str]]:
    """Our columns that the table, or the one that it is of, is joined by; and those of theirs that are dates."""
    root = draft.brief.ancestry(name)[-1]
    written = draft.settings[root].key
    draft.derive(written)
    try:
        ours = [draft.find(column, f"tables.{root}.key") for column in written]
    except BadInput:
        if (parent := draft.learner.having(written, root)) is None:
            raise
        raise BadInput(
            f"tables.{root}.key names {quoted(list(written))}, which the rows do not have, but {parent} does. To join "
            f'{root} to {parent}, set tables.{root}.of = "{parent}".'
        ) from None
    return ours, [
        theirs for our, theirs in zip(ours, written.values(), strict=True) if draft.columns[our].type == "date"
    ]


def _time(draft: Draft, table: str) -> str:
    written = draft.brief.data.time
    if not written:
        dates = [name for name, column in draft.columns.items() if column.type == "date"]
        example = f", such as {quoted(dates, 'or')}" if dates else ""
        raise BadInput(
            f"{table} are events, and each row may see only those before its own time. Name that column in "
            f"data.time{example}, or let [outcome] make the rows and their dates."
        )
    draft.derive([written])
    time = draft.find(written, "data.time")
    if draft.columns[time].type != "date":
        raise BadInput(
            f"data.time is '{time}', which holds no dates, so {table} cannot be set against it. "
            'Make a date of it under [derive], such as day = "make_date(year, month, 1)".'
        )
    if draft.frame.loc[:, time].isna().all():
        raise BadInput(f"data.time is '{time}', which is blank in every row, so {table} cannot be set against it.")
    draft.building = draft.building.model_copy(update={"time": time})
    return time


def _delay_for_whole_days(draft: Draft, events: Events, times: pd.Series, before: float) -> str | None:
    if not has_times_of_day(times) or events.has_times_of_day(before):
        return None
    name = events.related.name
    message = (
        f"{name} have dates but no times of day, so those of a row's own day may have come after it, and were not "
        f'counted. If they are known from midnight, set tables.{name}.delay = "0d".'
    )
    draft.note(Code.BUILT, "info", message)
    return "1d"


def _quiet_days(draft: Draft, events: Events, known: pd.Series) -> float:
    """The longest silence that is nothing new."""
    silences, quiet, name = events.feed.silent_days(known), events.feed.quiet_days(), events.related.name
    silences = silences[np.isfinite(silences)]
    if stale := int(np.count_nonzero(silences > quiet)):
        message = (
            f"{name} stop on {events.feed.last:%Y-%m-%d}, long before the time of {counted(stale, 'row')}, whose "
            f"keys therefore look idle. Add the missing events or, if they come that late, set tables.{name}.delay."
        )
        draft.note(Code.STALE_EVENTS, "warning", message)
    return quiet + float(np.median(silences)) if stale > len(silences) / 2 else quiet


def record_link(draft: Draft, table: Opened, places: np.ndarray) -> None:
    related, keys, is_events = table.related, len(table.keys), isinstance(table, Events)
    name, key, rows = related.name, quoted(list(related.link.key)), len(places)
    if broken := [finding for finding in related.findings if finding.code == Code.RULE_BROKEN]:
        raise BadInput("\n".join(finding.message for finding in broken), broken)
    unmatched, spare = int(np.count_nonzero(places < 0)), keys - len(np.unique(places[places >= 0]))
    if loss := lost_digits(draft.frame, places, table.keys, related.link, draft.label):
        if loss.breaks_join:
            raise BadInput(loss.message)
        draft.note(Code.UNMATCHED_KEY, "warning", loss.message, next(iter(related.link.key)))
    if unmatched == rows:
        kept = f", once tables.{name}.where is applied" if related.link.where else ""
        raise BadInput(f"No row's {key} is among the {keys:,} keys of {name}{kept}. Check tables.{name}.key.")
    related.relink(rows=related.rows, matched=1 - unmatched / rows, digest=related.digest)
    draft.related[name] = related.contract
    draft.findings += related.findings
    if unmatched:
        nothing = "had no event" if related.link.history else "none"
        fate = f"They count as having {nothing}" if is_events else "Its columns are blank there"
        message = f"{name} lacks the {key} of {unmatched:,} of {rows:,} rows. {fate}."
        message += f" It has {counted(spare, 'key')} that no row has." * bool(spare)
        is_usual = is_events and unmatched < FEW_MATCHED * rows
        draft.note(Code.UNMATCHED_KEY, "info" if is_usual else "warning", message, next(iter(related.link.key)))
