"""Bringing related tables to the rows in training, and recording how."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ...schemas.brief import Reading, TableSettings, rough_days
from ...schemas.building import AS_OF, Building, History, Joined, Measured, Summary
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ...schemas.findings import Code
from .. import counted, find_column, name_key, quoted
from ..formats.limits import check_size
from .columns import as_of_column, number_column, unused_name
from .draft import Draft
from .events import Events
from .feed import as_seconds, has_times_of_day
from .keys import lost_digits, safe_to_ignore
from .lineage import made_from, related_columns
from .lookups import Lookup
from .outcome import active_rows, as_of_dates, check_cells, check_outcome, earlier, measure
from .related import learn_table
from .summaries import choose_windows, in_words, plan_summaries, uses_of
from .timezones import rows_zone, share_clock

FEW_MATCHED = 0.5  # of rows with any event


def make_rows(draft: Draft) -> None:
    settings, data = draft.brief.outcome, draft.brief.data
    assert settings and data.target
    table = draft.settings[settings.table]
    events, recipe = _load_events(draft, settings.table, table.key, ())
    assert recipe
    events.related.relink(ignores=safe_to_ignore(events.spellings(), table.key))
    events.match_keys(events.related.link.ignores)
    feed = events.feed
    until = feed.last if settings.until is None else pd.to_datetime(settings.until)
    if until > feed.last + pd.Timedelta(days=feed.quiet_days()):
        raise BadInput(
            f"outcome.until is {until:%Y-%m-%d}, but {settings.table} stop on {feed.last:%Y-%m-%d}, so every key "
            "would look idle in between. Remove outcome.until, or add the missing events."
        )
    columns = len([*table.key, AS_OF, data.target]) + len(_plan(draft, events, until, table.delay)[1])
    dates = as_of_dates(feed.first, until, recipe.every)
    rows, places = active_rows(events, dates, recipe.active, table.delay, columns)
    outcomes = measure(events, recipe, places, rows.loc[:, AS_OF], until) if len(rows) else pd.Series(dtype=float)
    ripe = outcomes.notna()
    if not ripe.any():
        raise BadInput(
            f"No outcome is known yet: {settings.table} run from {feed.first:%Y-%m-%d} to {until:%Y-%m-%d}, which "
            f"leaves no date with events before it and {recipe.within} after it. "
            "Shorten outcome.within or outcome.every."
        )
    draft.frame, draft.label = rows.loc[ripe].reset_index(drop=True), events.related.link.label
    draft.columns = {name: Column(name=name, source_name=name, type="id") for name in table.key}
    draft.lines = np.arange(len(draft.frame)) + 1
    draft.columns[AS_OF] = as_of_column(events.related.contract.by_name()[events.time])
    name, values = (
        "outcome" if data.target in draft.underived else data.target,
        outcomes.loc[ripe].reset_index(drop=True),
    )
    draft.add((number_column(name, recipe, values), values))
    dates, unripe = tuple(draft.frame[AS_OF].drop_duplicates()), int((~ripe).sum())
    draft.building, draft.outcome_events = Building(time=AS_OF, dates=dates, unripe=unripe), events
    draft.note(
        Code.BUILT,
        "info",
        f"Made {counted(len(values), 'row')} at {counted(len(dates), 'date')}, from {dates[0]:%Y-%m-%d} to "
        f"{dates[-1]:%Y-%m-%d}. Left out {counted(unripe, 'later row')} whose outcome is not known by "
        f"{until:%Y-%m-%d}.",
    )


def join_lookup(draft: Draft, name: str) -> None:
    key, dated = _key(draft, name)
    related, frame = learn_table(
        name,
        _reading(draft, name),
        _frame_of(draft, name),
        key,
        dated,
        rows_zone(draft),
        name not in draft.brief.tables,
    )
    related.relink(ignores=safe_to_ignore(frame, related.link.key.values()))
    lookup = Lookup(related, related.link.ignores)
    places = lookup.places(draft.frame)
    columns = [column for column in related.contract.columns if column.name not in related.link.key.values()]
    for column in columns:
        taken = {name_key(known) for known in (*draft.columns, *draft.underived)}
        title = unused_name(f"{name}_{column.name}", draft.columns) if name_key(column.name) in taken else column.name
        draft.columns[title] = column.updated(
            name=title, source_name=title, built=Joined(table=name, column=column.name)
        )
    draft.fill(lookup.columns(places, [column.name for column in columns]))
    _record(draft, lookup, places)


def summarise_events(draft: Draft, name: str) -> None:
    settings, time = draft.settings[name], _time(draft, name)
    times = draft.frame.loc[:, time]
    if draft.outcome_events and draft.outcome_events.related.name == name:
        events = draft.outcome_events
    else:
        events, _ = _load_events(draft, name, *_key(draft, name))
        events.related.relink(ignores=safe_to_ignore(draft.frame, events.related.link.key))
        events.match_keys(events.related.link.ignores)
    related, feed, before = events.related, events.feed, float(np.nanmax(as_seconds(times)))
    if not times.max() > feed.first:
        raise BadInput(
            f"{name} begin on {feed.first:%Y-%m-%d}, and no row's {time} is later, so no row has a history. "
            f"Check data.time and tables.{name}.time."
        )
    delay = settings.delay or _delay_for_whole_days(draft, events, times, before)
    windows, summaries = _plan(draft, events, times.max(), delay)
    if draft.brief.outcome:
        check_cells(len(times), len(draft.columns) + len(summaries))
    check_size(8 * len(times) * len(summaries), f"{draft.label}, with {len(summaries):,} summaries of {name},")
    places = events.places(draft.frame)
    share_clock(draft, events, time, places, earlier(times, delay))
    figures = events.summarise(places, times, summaries, delay)
    for summary, values in zip(summaries, figures, strict=True):
        title = unused_name(in_words(summary), draft.columns)
        draft.columns[title] = number_column(title, summary, values)
    draft.fill(figures)
    history = History(
        time=events.time, delay=delay, windows=windows, first=feed.first, last=feed.last,
        quiet_days=_quiet_days(draft, events, earlier(times, delay)),
    )  # fmt: skip
    related.relink(history=history)
    _record(draft, events, places)
    used = made_from(related.contract, [*related_columns(draft.columns.values(), name), *related.link.columns])
    if unused := [
        column.name for column in related.contract.columns if column.name not in used and column.role != "dropped"
    ]:
        message = (
            f"Not summarised in {name}: {quoted(unused)}. To use one, such as another date or a reference, make a "
            f"number of it in tables.{name}.derive."
        )
        draft.note(Code.BUILT, "info", message)


def _plan(
    draft: Draft, events: Events, latest: pd.Timestamp, delay: str | None
) -> tuple[tuple[str, ...], list[Summary]]:
    """The windows and the summaries for rows up to the latest time."""
    name, before = events.related.name, latest.timestamp()
    windows = draft.settings[name].windows
    if windows is None:
        history_days = (latest - events.feed.first) / pd.Timedelta(days=1)
        windows = choose_windows(events.usual_gap_days(before), history_days, rough_days(delay))
    return windows, plan_summaries(events, draft.uses[name], windows, before)


def _load_events(
    draft: Draft, name: str, key: Mapping[str, str], dated: Iterable[str]
) -> tuple[Events, Measured | None]:
    settings, outcome = _reading(draft, name), draft.brief.outcome
    dated = [*dated, settings.time or ""]
    related, head = learn_table(name, settings, _frame_of(draft, name), dict(key), dated, rows_zone(draft))
    contract = related.contract
    time = find_column(settings.time or "", contract, related.link.label, f"tables.{name}.time")
    recipe = check_outcome(outcome, contract.columns, key) if outcome and outcome.table == name else None
    columns = [column for column in contract.columns if column.name not in related.link.key.values()]
    columns = [column for column in columns if not _is_late_outcome(draft, name, column)]
    draft.uses[name] = uses_of(columns, head, time)
    return Events(related, time, draft.uses[name], recipe), recipe


def _is_late_outcome(draft: Draft, table: str, column: Column) -> bool:
    """Whether it is the target of earlier rows, which the events hold from before it was known."""
    data, delay = draft.brief.data, draft.settings[table].delay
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


def _key(draft: Draft, name: str) -> tuple[dict[str, str], list[str]]:
    """Ours: theirs, and those of theirs that are dates."""
    written = draft.settings[name].key
    draft.derive(written)
    key = {draft.find(ours, f"tables.{name}.key"): theirs for ours, theirs in written.items()}
    return key, [theirs for ours, theirs in key.items() if draft.columns[ours].type == "date"]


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


def _record(draft: Draft, table: Lookup | Events, places: np.ndarray) -> None:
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
        fate = "They count as having had no event" if is_events else "Its columns are blank there"
        message = f"{name} lacks the {key} of {unmatched:,} of {rows:,} rows. {fate}."
        message += f" It has {counted(spare, 'key')} that no row has." * bool(spare)
        is_usual = is_events and unmatched < FEW_MATCHED * rows
        draft.note(Code.UNMATCHED_KEY, "info" if is_usual else "warning", message, next(iter(related.link.key)))


def _reading(draft: Draft, name: str) -> TableSettings:
    source = draft.sources[name]
    if isinstance(source, pd.DataFrame):
        return draft.settings[name]
    return draft.settings[name].model_copy(
        update={setting: getattr(source, setting) for setting in Reading.model_fields}
    )


def _frame_of(draft: Draft, name: str) -> pd.DataFrame | None:
    return source if isinstance(source := draft.sources[name], pd.DataFrame) else None
