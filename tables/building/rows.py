"""The rows that [outcome] makes in training, from events or from spells."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ...schemas.brief import LAST_END, LAST_START, OutcomeSettings, rough_days
from ...schemas.building import AS_OF, Building, Measured, Spells, Summary
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Question, answer
from .. import counted, name_key
from .columns import as_of_column, joined_columns, number_column
from .draft import Draft
from .expressions import check_expression
from .feed import as_time
from .joining import add_summaries, load_events, plan, record_link
from .keys import safe_to_ignore
from .learning import Learned
from .outcome import EventOutcome, as_of_dates
from .spells import SpellTable
from .summaries import noun_of
from .syntax import DAY

ENDS_MISSED = 7  # so many fail to happen by chance once in a thousand tables


def make_rows(draft: Draft) -> None:
    settings = draft.brief.outcome
    assert settings
    (_from_spells if settings.start else _from_events)(draft, settings)


def _from_events(draft: Draft, settings: OutcomeSettings) -> None:
    name, key, delay = settings.table, draft.brief.outcome_key, draft.brief.delay_of(settings.table)
    related, learned = draft.learner.learn(name, key, (), draft.zone)
    columns = related.contract.columns
    amount = settings.summed and check_expression(settings.summed, columns, "outcome.measure", "number")
    where = settings.where and check_expression(settings.where, columns, "outcome.where", "boolean")
    found = {"measure": "sum" if amount else settings.measure, "amount": amount or None, "where": where or None}
    events = load_events(draft, related, learned, recipe := _recipe(settings, related.link.key, **found))
    related.relink(ignores=safe_to_ignore(events.spellings(), key))
    events.match_keys(related.link.ignores)
    lives = EventOutcome(events, recipe, delay).settled(settings.ends)
    until = _until(settings, lives)
    if lives.recipe.ends and not settings.ends:
        message = (
            f"Nearly every key falls silent after {settings.where}, so that ends its life: it has no more rows unless "
            "it comes back. If that is wrong, set outcome.ends = false."
        )
        draft.note(Code.BUILT, "info", message)
    draft.outcome = lives
    width = len(plan(draft, events, until, delay)[1])
    _make(draft, lives, lives.recipe, learned.columns[learned.time or ""], events.feed.first, until, width)


def _from_spells(draft: Draft, settings: OutcomeSettings) -> None:
    (name,), data = draft.brief.keys_table, draft.brief.data
    if name not in draft.settings:
        raise BadInput("outcome.start and outcome.end are columns of data.source. Name the table of spells there.")
    written = [settings.start or "", settings.end or ""]
    related, learned = draft.learner.learn(name, settings.key, written, data.timezone)
    start, end = (learned.find(column, f"outcome.{it}") for column, it in zip(written, ("start", "end"), strict=True))
    if start == end:
        raise BadInput(f"outcome.start and outcome.end are both '{start}'. Name the column of each.")
    related.relink(ignores=safe_to_ignore(learned.head, learned.key))
    spells = SpellTable(related, start, end, settings.until == LAST_START)
    _ask_about_planned_ends(draft, settings, spells, start, end)
    until = _until(settings, spells)
    recipe = _recipe(settings, related.link.key, table=name, ends=True, means=settings.means or "leaves")
    if draft.underived.pop(data.target or "", None):
        draft.note(Code.BUILT, "info", f"[outcome] takes the place of derive.{data.target}, which can be removed.")
    first = _first_date(draft, spells, until)
    places = _make(draft, spells, recipe, learned.columns[start], first, until, len(learned.columns))
    hidden = {start, end, *_known_only_at_the_end(draft, spells, learned, until)}
    others = [column for column in learned.columns.values() if column.name not in learned.key]
    others = [column.updated(role="dropped") if column.name in hidden else column for column in others]
    times = draft.frame.loc[:, AS_OF]
    values = spells.columns(places, times, [column.name for column in others])
    draft.add(*zip(joined_columns(name, others, [*draft.columns, *draft.underived]), values, strict=True))
    summaries = [Summary(table=name, statistic=statistic) for statistic in ("age", "spells", "away")]
    figures = spells.summarise(places, times, summaries)
    has_returns = bool(figures[1].any())
    add_summaries(draft, *((summaries, figures) if has_returns else (summaries[:1], figures[:1])))
    extent = {"first": spells.feed.first, "last": until, "quiet_days": spells.feed.quiet_days()}
    related.relink(spells=Spells(start=start, end=end, planned_ends=spells.planned_ends, **extent))
    record_link(draft, spells, places)
    if spells.continued:
        message = (
            f"{counted(spells.continued, 'spell')} began by the day after another of the same key had ended. The key "
            "did not leave there."
        )
        draft.note(Code.BUILT, "info", message)


def _known_only_at_the_end(draft: Draft, spells: SpellTable, table: Learned, until: pd.Timestamp) -> Iterator[str]:
    """A column with the target's name, and any that says only whether or how a spell has ended."""
    data = draft.brief.data
    yield from (name for name in table.columns if name_key(name) == name_key(data.target or ""))
    settled = set(map(name_key, [*data.keep, *data.drop, data.target or ""]))
    for name in spells.filled_in_at_the_end(until.timestamp()):
        if name_key(name) not in settled:
            message = (
                f"{name} is the same in all spells that still run, so it tells only which have ended. It was left out."
            )
            draft.note(Code.LEAK, "warning", message, name)
            yield name


def _make(
    draft: Draft,
    lives: EventOutcome | SpellTable,
    recipe: Measured,
    clock: Column,
    first: pd.Timestamp,
    until: pd.Timestamp,
    width: int,
) -> np.ndarray:
    """The rows whose outcome is known, and the numbers of their keys. They will get `width` more columns."""
    link, target = lives.related.link, draft.brief.data.target or ""
    rows, places = lives.rows(as_of_dates(first, until, recipe.every), len([*link.key, AS_OF, target]) + width)
    outcomes = lives.outcomes(recipe, places, rows.loc[:, AS_OF], until)
    ripe = outcomes.notna().to_numpy()
    if not ripe.any():
        raise BadInput(
            f"No outcome is known yet: {recipe.table} run from {first:%Y-%m-%d} to {until:%Y-%m-%d}, which leaves no "
            f"date with {'a live key' if recipe.ends else 'events before it'} and {recipe.within} after it. "
            "Shorten outcome.within or outcome.every."
        )
    draft.frame, draft.label = rows.loc[ripe].reset_index(drop=True), link.label
    draft.columns = {name: Column(name=name, source_name=name, type="id") for name in link.key}
    draft.columns[AS_OF], draft.lines = as_of_column(clock), np.arange(len(draft.frame)) + 1
    name, values = "outcome" if target in draft.underived else target, outcomes.loc[ripe].reset_index(drop=True)
    draft.add((number_column(name, recipe, values), values))
    dates, unripe = tuple(draft.frame[AS_OF].drop_duplicates()), int((~ripe).sum())
    draft.building = Building(time=AS_OF, dates=dates, unripe=unripe)
    draft.note(
        Code.BUILT,
        "info",
        f"Made {counted(len(values), 'row')} at {counted(len(dates), 'date')}, from {dates[0]:%Y-%m-%d} to "
        f"{dates[-1]:%Y-%m-%d}. Left out {counted(unripe, 'later row')} whose outcome is not known by "
        f"{until:%Y-%m-%d}.",
    )
    return places[ripe]


def _recipe(settings: OutcomeSettings, key: Mapping[str, str], **found: object) -> Measured:
    days = rough_days(settings.within)
    every = settings.every or ("1mo" if days >= 28 else "1w" if days >= 7 else "1d")
    stated = settings.model_dump(include={"table", "measure", "within", "active", "means"})
    return Measured.model_validate(stated | {"every": every, "who": _one_of(key)} | found)


def _one_of(key: Mapping[str, str]) -> str | None:
    """What a key stands for, such as "customer" for CustomerID. `key` has its names in both tables."""
    parts = [noun_of(ours) or noun_of(theirs) for ours, theirs in key.items()]
    return " and ".join(parts) + " pair" * (len(parts) == 2) if all(parts) and len(parts) < 3 else None


def _until(settings: OutcomeSettings, lives: EventOutcome | SpellTable) -> pd.Timestamp:
    table, feed = lives.related.name, lives.feed
    if settings.until is None or settings.until in (LAST_START, LAST_END):
        return lives.known_until
    until = as_time(datetime.fromisoformat(settings.until).replace(tzinfo=UTC).timestamp())
    if until > feed.last + pd.Timedelta(days=feed.quiet_days()):
        raise BadInput(
            f"outcome.until is {until:%Y-%m-%d}, but {table} stop on {feed.last:%Y-%m-%d}, so every key "
            "would look idle in between. Remove outcome.until, or add the missing events."
        )
    return until


def _ask_about_planned_ends(draft: Draft, settings: OutcomeSettings, spells: SpellTable, start: str, end: str) -> None:
    """Ends long after the last start may have been agreed in advance, or the keys may be a closed cohort."""
    starts, last_end = spells.starts, spells.feed.last
    could_learn = starts.last - starts.first > pd.Timedelta(days=rough_days(settings.within))
    if settings.until or not could_learn or last_end <= starts.last + pd.Timedelta(days=starts.quiet_days()):
        return
    spells.planned_ends = True  # the safe reading, under which no outcome is taken as known too early
    message = (
        f"The last {start} is on {starts.last:%Y-%m-%d}, but {end} goes on until {last_end:%Y-%m-%d}. Were those later "
        "ends still to come when the table was exported?"
    )
    choices = (
        answer("Yes, they are planned, or notice has been given", f'outcome.until = "{LAST_START}"'),
        answer("No, they have happened, and no new spell has begun since", f'outcome.until = "{LAST_END}"'),
    )
    draft.questions.append(Question(code=Code.IMMATURE, column=None, message=message, choices=choices))


def _first_date(draft: Draft, spells: SpellTable, until: pd.Timestamp) -> pd.Timestamp:
    """An export may hold only the spells that were still running on some date. Before it, nobody seems to leave."""
    expected, first_end = spells.ends_expected_before_the_first(until.timestamp())
    if expected < ENDS_MISSED:
        return spells.starts.first
    message = (
        f"No spell ends before {as_time(first_end):%Y-%m-%d}, though about {expected:,.0f} would have at the usual "
        "rate. The table may lack those that did, so the rows begin then."
    )
    draft.note(Code.BUILT, "info", message)
    return as_time((first_end // DAY - 1) * DAY)
