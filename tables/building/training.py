"""Building the table to learn from, a step at a time, and recording how."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, ColumnRules, Reading, TableSettings, rough_days
from ...schemas.building import AS_OF, Building, History, Joined, Measured, Summary
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding, Severity
from .. import Table, counted, find_column, name_key, quoted, read_table
from .columns import derived_column, narrowed, number_column, sql_name, unused_name
from .events import Events
from .expressions import check_expression, holds
from .feed import as_seconds
from .keys import safe_to_ignore
from .lineage import descendants, kin_of_target, made_from, parents, related_columns
from .lookups import Lookup
from .outcome import active_rows, as_of_dates, check_outcome, earlier, measure
from .related import Related, learn_table
from .sources import Sources, stand_ins
from .summaries import MOST_LEVELS, Use, choose_windows, in_words, plan_summaries, uses_of

STAKES = {"false_positive": "cost of a false alarm", "false_negative": "cost of a miss"}
FEW_MATCHED = 0.5  # of rows with any event


def build_table(brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> Table:
    """The brief's table, with all that it builds. `frame` and `tables` stand in for their sources."""
    draft = Draft(brief, frame, tables)
    for step in draft.steps().values():
        step()
    return draft.table()


class Draft:
    """A table that is being built. A step that fails while it reads can be taken again."""

    def __init__(self, brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> None:
        self._brief, self._given = brief, frame
        self._settings = brief.related if frame is None else brief.keys_table | brief.tables
        self._sources = stand_ins(self._settings, tables)
        if frame is not None:
            self._sources |= dict.fromkeys(brief.keys_table, frame)
        self._frame, self._label = pd.DataFrame(), ""
        self._contract = Contract(columns=())
        self._columns: dict[str, Column] = {}
        self._related: dict[str, Contract] = {}
        self._findings: list[Finding] = []
        self._building = Building()
        self._underived = dict(brief.derive)
        self._lines = np.empty(0, int)
        self._kept: np.ndarray | None = None
        self._uses: dict[str, dict[str, Use]] = {}
        self._outcome_events: Events | None = None

    def steps(self) -> dict[str, Callable[[], None]]:
        """In order, by title."""
        brief, tables = self._brief, self._settings
        steps = {"Make rows and outcomes": self._make_rows} if brief.outcome else {"Read table": self._read}
        steps |= {f"Join {name}": partial(self._join, name) for name in tables if not tables[name].time}
        steps |= {f"Summarise {name}": partial(self._summarise, name) for name in tables if tables[name].time}
        steps |= {"Derive columns": partial(self._derive, brief.derive)} if brief.derive else {}
        steps |= {"Filter rows": self._filter} if brief.data.where else {}
        return steps | ({"Price mistakes": self._price} if brief.evaluation.costs_by_row else {})

    def table(self) -> Table:
        if not self._brief.builds:
            return Table(self._frame, self._contract, tuple(self._findings), self._label, self._lines)
        for name in self._brief.data.columns:
            recipe = self._columns[self._find(name, "data.columns")].built
            if recipe and recipe.kind != "derived" and not self._brief.outcome:
                raise BadInput(
                    f"data.columns names '{name}', which is not read here. Give its rules under its own table."
                )
        self._keep_target_out()
        self._keep_protected_out()
        related = {name: self._without_unused_levels(name, contract) for name, contract in self._related.items()}
        contract = self._so_far().model_copy(update={"related": related})
        return Table(self._frame, contract, tuple(self._findings), self._label, self._lines, self._kept)

    def _read(self) -> None:
        if self._given is None and not self._brief.data.source:
            raise BadInput("data.source is required. Name the table's file or database there.")
        table = read_table(self._brief.data, self._given, partial=self._brief.builds)
        self._frame, self._contract, self._label = table.frame, table.contract, table.label
        self._columns, self._findings, self._lines = table.contract.by_name(), list(table.findings), table.lines

    def _make_rows(self) -> None:
        settings, data = self._brief.outcome, self._brief.data
        assert settings and data.target
        table = self._settings[settings.table]
        events, recipe = self._load_events(settings.table, table.key, ())
        assert recipe
        self._link(events.related, ignores=safe_to_ignore(events.spellings(), table.key))
        events.match_keys(events.related.link.ignores)
        feed = events.feed
        until = feed.last if settings.until is None else pd.to_datetime(settings.until)
        if until > feed.last + pd.Timedelta(days=feed.quiet_days()):
            raise BadInput(
                f"outcome.until is {until:%Y-%m-%d}, but {settings.table} stop on {feed.last:%Y-%m-%d}, so every key "
                "would look idle in between. Remove outcome.until, or add the missing events."
            )
        rows, places = active_rows(events, as_of_dates(feed.first, until, recipe.every), recipe.active, table.delay)
        outcomes = measure(events, recipe, places, rows.loc[:, AS_OF], until) if len(rows) else pd.Series(dtype=float)
        ripe = outcomes.notna()
        if not ripe.any():
            raise BadInput(
                f"No outcome is known yet: {settings.table} run from {feed.first:%Y-%m-%d} to {until:%Y-%m-%d}, which "
                f"leaves no date with events before it and {recipe.within} after it. "
                "Shorten outcome.within or outcome.every."
            )
        self._frame, self._label = rows.loc[ripe].reset_index(drop=True), events.related.link.label
        self._columns = {name: Column(name=name, source_name=name, type="id") for name in table.key}
        self._lines = np.arange(len(self._frame)) + 1
        self._columns[AS_OF] = Column(name=AS_OF, source_name=AS_OF, type="date")
        name, values = (
            "outcome" if data.target in self._underived else data.target,
            outcomes.loc[ripe].reset_index(drop=True),
        )
        self._add(number_column(name, recipe, values), values)
        dates, unripe = tuple(self._frame[AS_OF].drop_duplicates()), int((~ripe).sum())
        self._building, self._outcome_events = Building(time=AS_OF, dates=dates, unripe=unripe), events
        self._note(
            Code.BUILT,
            "info",
            f"Made {counted(len(values), 'row')} at {counted(len(dates), 'date')}, from {dates[0]:%Y-%m-%d} to "
            f"{dates[-1]:%Y-%m-%d}. Left out {counted(unripe, 'later row')} whose outcome is not known by "
            f"{until:%Y-%m-%d}.",
        )

    def _join(self, name: str) -> None:
        key, dated = self._key(name)
        related, frame = learn_table(
            name, self._reading(name), self._frame_of(name), key, dated, name not in self._brief.tables
        )
        self._link(related, ignores=safe_to_ignore(frame, related.link.key.values()))
        lookup = Lookup(related, related.link.ignores)
        places = lookup.places(self._frame)
        columns = [column for column in related.contract.columns if column.name not in related.link.key.values()]
        for column, values in zip(columns, lookup.columns(places, [column.name for column in columns]), strict=True):
            taken = {name_key(known) for known in (*self._columns, *self._underived)}
            title = (
                unused_name(f"{name}_{column.name}", self._columns) if name_key(column.name) in taken else column.name
            )
            recipe = Joined(table=name, column=column.name)
            self._add(
                column.model_copy(update={"name": title, "source_name": sql_name(title), "built": recipe}), values
            )
        self._record(related, places, lookup.keys, is_events=False)

    def _summarise(self, name: str) -> None:
        settings, time = self._settings[name], self._time(name)
        times = self._frame.loc[:, time]
        if self._outcome_events and self._outcome_events.related.name == name:
            events = self._outcome_events
        else:
            events, _ = self._load_events(name, *self._key(name))
            self._link(events.related, ignores=safe_to_ignore(self._frame, events.related.link.key))
            events.match_keys(events.related.link.ignores)
        related, feed, before = events.related, events.feed, float(np.nanmax(as_seconds(times)))
        if not times.max() > feed.first:
            raise BadInput(
                f"{name} begin on {feed.first:%Y-%m-%d}, and no row's {time} is later, so no row has a history. "
                f"Check data.time and tables.{name}.time."
            )
        delay = settings.delay or self._delay_for_whole_days(events, times, before)
        history_days = (times.max() - feed.first) / pd.Timedelta(days=1)
        windows = settings.windows
        if windows is None:
            windows = choose_windows(events.usual_gap_days(before), history_days, rough_days(delay))
        summaries, places = plan_summaries(events, self._uses[name], windows, before), events.places(self._frame)
        for summary, values in zip(summaries, events.summarise(places, times, summaries, delay), strict=True):
            self._add(number_column(unused_name(in_words(summary), self._columns), summary, values), values)
        history = History(
            time=events.time, delay=delay, windows=windows, first=feed.first, last=feed.last,
            quiet_days=self._quiet_days(events, earlier(times, delay)),
        )  # fmt: skip
        self._link(related, history=history)
        self._record(related, places, events.keys, is_events=True)
        used = made_from(
            related.contract, [*related_columns(self._columns.values(), name), *related.link.key.values(), events.time]
        )
        used += related.link.where.reads if related.link.where else []
        if unused := [
            column.name for column in related.contract.columns if column.name not in used and column.role != "dropped"
        ]:
            message = (
                f"Not summarised in {name}: {quoted(unused)}. Other dates, and values that each event has to itself, "
                f"are not. To use one, make a number of it in tables.{name}.derive."
            )
            self._note(Code.BUILT, "info", message)

    def _derive(self, names: Iterable[str]) -> None:
        """As far as the last of these. A key or the time may be derived, and is then needed before the joins."""
        wanted = set(map(name_key, names))
        while wanted.intersection(map(name_key, self._underived)):
            name, text = next(iter(self._underived.items()))
            self._add(*derived_column(name, text, self._frame, self._columns, self._brief.data.columns, "derive"))
            del self._underived[name]

    def _filter(self) -> None:
        where = check_expression(self._brief.data.where or "", self._columns.values(), "data.where", "boolean")
        kept, rows = np.flatnonzero(holds(where, self._frame)), len(self._frame)
        if not len(kept):
            raise BadInput(f"data.where is true of none of the {rows:,} rows: {where.text}")
        self._frame, self._lines, self._kept = self._frame.iloc[kept].reset_index(drop=True), self._lines[kept], kept
        for column in list(self._columns.values()):
            self._add(*narrowed(column, self._frame.loc[:, column.name]))
        self._building = self._building.model_copy(update={"where": where, "filtered": rows - len(kept)})
        self._note(Code.BUILT, "info", f"data.where kept {len(kept):,} of {rows:,} rows to learn from.")

    def _load_events(self, name: str, key: Mapping[str, str], dated: Iterable[str]) -> tuple[Events, Measured | None]:
        settings, outcome = self._reading(name), self._brief.outcome
        related, head = learn_table(name, settings, self._frame_of(name), dict(key), [*dated, settings.time or ""])
        contract = related.contract
        time = find_column(settings.time or "", contract, related.link.label, f"tables.{name}.time")
        recipe = check_outcome(outcome, contract.columns) if outcome and outcome.table == name else None
        columns = [column for column in contract.columns if column.name not in related.link.key.values()]
        self._uses[name] = uses_of(columns, head, time)
        return Events(related, time, self._uses[name], recipe), recipe

    def _key(self, name: str) -> tuple[dict[str, str], list[str]]:
        """Ours: theirs, and those of theirs that are dates."""
        written = self._settings[name].key
        self._derive(written)
        key = {self._find(ours, f"tables.{name}.key"): theirs for ours, theirs in written.items()}
        return key, [theirs for ours, theirs in key.items() if self._columns[ours].type == "date"]

    def _time(self, table: str) -> str:
        written = self._brief.data.time
        if not written:
            dates = [name for name, column in self._columns.items() if column.type == "date"]
            example = f", such as {quoted(dates, 'or')}" if dates else ""
            raise BadInput(
                f"{table} are events, and each row may see only those before its own time. Name that column in "
                f"data.time{example}, or let [outcome] make the rows and their dates."
            )
        self._derive([written])
        time = self._find(written, "data.time")
        if self._columns[time].type != "date":
            raise BadInput(
                f"data.time is '{time}', which holds no dates, so {table} cannot be set against it. "
                'Make a date of it under [derive], such as day = "make_date(year, month, 1)".'
            )
        self._building = self._building.model_copy(update={"time": time})
        return time

    def _delay_for_whole_days(self, events: Events, times: pd.Series, before: float) -> str | None:
        if (times.dropna() == times.dropna().dt.normalize()).all() or events.has_times_of_day(before):
            return None
        name = events.related.name
        message = (
            f"{name} have dates but no times of day, so those of a row's own day may have come after it, and were not "
            f'counted. If they are known from midnight, set tables.{name}.delay = "0d".'
        )
        self._note(Code.BUILT, "info", message)
        return "1d"

    def _quiet_days(self, events: Events, known: pd.Series) -> float:
        """The longest silence that is nothing new."""
        silences, quiet, name = events.feed.silent_days(known), events.feed.quiet_days(), events.related.name
        silences = silences[np.isfinite(silences)]
        if stale := int(np.count_nonzero(silences > quiet)):
            message = (
                f"{name} stop on {events.feed.last:%Y-%m-%d}, long before the time of {counted(stale, 'row')}, whose "
                f"keys therefore look idle. Add the missing events or, if they come that late, set tables.{name}.delay."
            )
            self._note(Code.STALE_EVENTS, "warning", message)
        return quiet + float(np.median(silences)) if stale > len(silences) / 2 else quiet

    def _record(self, related: Related, places: np.ndarray, keys: int, is_events: bool) -> None:
        name, key, rows = related.name, quoted(list(related.link.key)), len(places)
        if broken := [finding for finding in related.findings if finding.code == Code.RULE_BROKEN]:
            raise BadInput("\n".join(finding.message for finding in broken), broken)
        unmatched, spare = int(np.count_nonzero(places < 0)), keys - len(np.unique(places[places >= 0]))
        if unmatched == rows:
            kept = f", once tables.{name}.where is applied" if related.link.where else ""
            raise BadInput(f"No row's {key} is among the {keys:,} keys of {name}{kept}. Check tables.{name}.key.")
        self._link(related, rows=related.rows, matched=1 - unmatched / rows, digest=related.digest)
        self._related[name] = related.contract
        self._findings += related.findings
        if unmatched:
            fate = "They count as having had no event" if is_events else "Its columns are blank there"
            message = f"{name} lacks the {key} of {unmatched:,} of {rows:,} rows. {fate}."
            message += f" It has {counted(spare, 'key')} that no row has." * bool(spare)
            is_usual = is_events and unmatched < FEW_MATCHED * rows
            self._note(Code.UNMATCHED_KEY, "info" if is_usual else "warning", message, next(iter(related.link.key)))

    def _price(self) -> None:
        for setting, name in STAKES.items():
            text, section = str((self._brief.evaluation.costs or {})[setting]), "evaluation.costs"
            check_expression(text, self._columns.values(), f"{section}.{setting}", "number")
            rules = {setting: ColumnRules(type="number")}
            column, values = derived_column(setting, text, self._frame, self._columns, rules, section, name)
            if (values < 0).any() or not (values > 0).any():
                raise BadInput(
                    f"{section}.{setting} is below 0 in {counted(int((values < 0).sum()), 'row')}, or never above it: "
                    f"{text}. A mistake must cost something: write greatest(..., 0) around it, or correct it."
                )
            self._add(column.model_copy(update={"role": "stake"}), values)

    def _keep_target_out(self) -> None:
        data = self._brief.data
        if not data.target:
            return
        target = self._find(data.target, "data.target")
        if not (kin := kin_of_target(self._so_far(), target)):
            return
        if kept := [name for name in data.keep if self._find(name, "data.keep") in kin]:
            raise BadInput(
                f"data.keep names '{kept[0]}', which is bound up with the target {target}, and cannot be an input."
            )
        if any(self._columns[name].role == "stake" for name in kin):
            raise BadInput(
                f"evaluation.costs reads what {target} is made from, which is not known when a case is decided."
            )
        for name in kin:
            self._columns[name] = self._columns[name].model_copy(update={"role": "dropped"})
        message = f"Never inputs, since the target {target} is made from them or they from it: {quoted(kin)}."
        self._note(Code.BUILT, "info", message, target)

    def _keep_protected_out(self) -> None:
        protected = [self._find(name, "data.protected") for name in self._brief.data.protected]
        kin = [name for name in descendants(self._so_far(), protected) if name not in protected]
        if target := self._brief.data.target:
            kin = [name for name in kin if name != self._find(target, "data.target")]
        if kin:
            self._columns |= {name: self._columns[name].updated(role="dropped") for name in kin}
            self._note(Code.BUILT, "info", f"Never inputs, since they are made from a protected column: {quoted(kin)}.")

    def _without_unused_levels(self, name: str, contract: Contract) -> Contract:
        """Names and free text have no place in a stored file. A joined column has its own levels."""
        assert contract.link
        recipes = [column.built for column in self._columns.values()]
        counted_levels = {
            (made.column, made.level) for made in recipes if isinstance(made, Summary) and made.table == name
        }
        measured = [column for column in self._columns.values() if isinstance(column.built, Measured)]
        read = {*related_columns(measured, name), *(contract.link.where.reads if contract.link.where else ())}
        read.update(source for column in contract.columns for source in parents(contract, column))

        def trimmed(column: Column) -> Column:
            if column.name in read or len(column.levels) <= MOST_LEVELS:
                return column
            return column.updated(
                levels=tuple(level for level in column.levels if (column.name, level) in counted_levels)
            )

        return contract.model_copy(update={"columns": tuple(map(trimmed, contract.columns))})

    def _so_far(self) -> Contract:
        update = {"columns": tuple(self._columns.values()), "related": self._related, "building": self._building}
        return self._contract.model_copy(update=update)

    def _reading(self, name: str) -> TableSettings:
        source = self._sources[name]
        if isinstance(source, pd.DataFrame):
            return self._settings[name]
        return self._settings[name].model_copy(
            update={setting: getattr(source, setting) for setting in Reading.model_fields}
        )

    def _frame_of(self, name: str) -> pd.DataFrame | None:
        return source if isinstance(source := self._sources[name], pd.DataFrame) else None

    def _find(self, name: str, setting: str) -> str:
        return find_column(name, self._so_far(), self._label, setting)

    def _add(self, column: Column, values: pd.Series) -> None:
        self._columns[column.name] = column
        self._frame = pd.DataFrame({**dict(self._frame.items()), column.name: values}, copy=False)

    def _note(self, code: Code, severity: Severity, message: str, column: str | None = None) -> None:
        self._findings.append(Finding(code=code, severity=severity, column=column, message=message))

    @staticmethod
    def _link(related: Related, **fields: object) -> None:
        related.contract = related.contract.model_copy(update={"link": related.link.model_copy(update=fields)})
