"""A table of events, held by the engine and summarised as it stood at each row's time."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ...schemas.building import Leniency, Measured, Summary
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from .. import counted
from .engine import Engine
from .expressions import evaluate, holds
from .feed import Feed, as_seconds
from .history import summarised_columns, summary_steps
from .keys import key_sql, plain_keys
from .related import Related
from .syntax import DAY, ENGINE

OUTCOME = "\0outcome"  # what each event adds to it; no column can have this name
SPACING_KEYS = 20_000


class Events:
    """In the engine, `events` has the key's parts k0.., the time t, and the columns c0.. that can be summarised."""

    def __init__(self, related: Related, time: str, columns: Collection[str], outcome: Measured | None) -> None:
        self.related, self.time, self._engine = related, time, Engine()
        self._parts = [f"k{place}" for place in range(len(related.link.key))]
        self._stored: dict[str, str] = {}
        self._present: list[str] = []
        self._untimed = 0
        self.keys = pd.Index([])
        self._ignores: Collection[Leniency] = ()
        days = [self._store(chunk, time, columns, outcome) for chunk in related.chunks()]
        by_day = pd.concat(days).groupby(level=0).agg({"first_t": "min", "last_t": "max", "n": "sum"})
        self.feed = Feed.of(pd.DataFrame(by_day))
        if not len(by_day):
            chosen = f" and meets tables.{related.name}.where" if related.link.where else ""
            raise BadInput(f"No event of {related.name} has a time in {time}{chosen}.")
        self._note_untimed(time, self._untimed)
        self._engine.query(f"CREATE TABLE spellings AS SELECT DISTINCT {', '.join(self._parts)} FROM events")

    def spellings(self) -> pd.DataFrame:
        """Its keys as they were typed, under our names."""
        return self._engine.query("FROM spellings").set_axis(list(self.related.link.key), axis="columns")

    def match_keys(self, ignores: Collection[Leniency]) -> None:
        """Number the keys. This comes before any question about them."""
        plain = key_sql(self._parts, ignores)
        self._engine.query(
            f"CREATE TABLE keys AS SELECT *, CAST(DENSE_RANK() OVER (ORDER BY plain) - 1 AS INT) AS k "
            f"FROM (SELECT *, {plain} AS plain FROM spellings) WHERE plain IS NOT NULL"
        )
        self._engine.query(f"CREATE VIEW keyed AS FROM events JOIN keys USING ({', '.join(self._parts)})")
        self.keys = pd.Index(self._engine.query("SELECT DISTINCT k, plain FROM keys ORDER BY k")["plain"].astype("str"))
        self._ignores = ignores

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, the number of its key here, or -1."""
        return self.keys.get_indexer(pd.Index(plain_keys(rows, self.related.link.key, self._ignores)))

    def summarise(
        self, places: np.ndarray, times: pd.Series, summaries: Sequence[Summary], delay: str | None
    ) -> list[pd.Series]:
        """Each summary for each row. A row with no time has none."""
        columns = summarised_columns(summaries)
        self.related.need(set(columns) - {OUTCOME}, self._present)
        cells = ["k", "t", *(f"{self._stored[column]} AS x{place}" for place, column in enumerate(columns))]
        asks_few = len(pd.unique(places)) < len(self.keys) / 2  # otherwise picking them out costs more than it saves
        ours = f"(SELECT {', '.join(cells)} FROM keyed{' WHERE k IN (SELECT k FROM asking)' * asks_few})"
        steps = summary_steps(summaries, delay, "asking", ours, ENGINE, "past")
        clause = ", ".join(f"{name} AS ({sql})" for name, sql in steps.items())
        found = self._engine.query(
            f"WITH {clause} SELECT place, COLUMNS('^s\\d+$') FROM asking LEFT JOIN past_summaries USING (k, moment)",
            asking={"place": np.arange(len(times)), "k": places.astype(np.int32), "moment": times},
        )
        order = np.argsort(found.pop("place").to_numpy())
        return [pd.Series(found.pop(name).to_numpy(float)[order]) for name in list(found)]

    def between(self, places: np.ndarray, starts: pd.Series, ends: pd.Series, column: str | None) -> np.ndarray:
        """The count of events, or the sum of a column, from each start up to but not including its end."""
        summary = Summary(table=self.related.name, statistic="sum" if column else "count", column=column)
        (totals,) = self.summarise(np.tile(places, 2), pd.concat([starts, ends], ignore_index=True), [summary], None)
        before, after = np.split(totals.to_numpy(), 2)
        return (after - before).round(9)

    def lifetimes(self) -> pd.DataFrame:
        """For each key in order: its first_t and last_t, and its parts as they were typed."""
        spelt = [f"MIN({key_sql([part], ())}) AS {part}" for part in self._parts]
        return self._engine.query(
            "FROM (SELECT k, MIN(t) AS first_t, MAX(t) AS last_t FROM keyed GROUP BY k) "
            f"JOIN (SELECT k, {', '.join(spelt)} FROM (SELECT * FROM keys QUALIFY "
            f"ROW_NUMBER() OVER (PARTITION BY k ORDER BY {', '.join(self._parts)}) = 1) GROUP BY k) "
            "USING (k) ORDER BY k"
        )

    def usual_gap_days(self, before: float) -> float:
        """The median time from one of a key's days with events to its next; NaN if no key has two."""
        found = self._engine.query(
            "SELECT MEDIAN(gap) FROM (SELECT day - LAG(day) OVER (PARTITION BY k ORDER BY day) AS gap FROM "
            f"(SELECT DISTINCT k, FLOOR(t / {DAY}) AS day FROM keyed "
            f"WHERE t < {before!r} AND k % {1 + len(self.keys) // SPACING_KEYS} = 0))"
        )
        return float(found.to_numpy(float)[0, 0])

    def has_times_of_day(self, before: float) -> bool:
        return bool(len(self._engine.query(f"SELECT t FROM events WHERE t < {before!r} AND t % {DAY} <> 0 LIMIT 1")))

    def level_counts(self, column: str, before: float) -> pd.Series:
        """Commonest first."""
        found = self._engine.query(
            f"SELECT {self._stored[column]} AS level, COUNT(*) AS n FROM events "
            f"WHERE t < {before!r} AND level IS NOT NULL GROUP BY level ORDER BY n DESC, level"
        )
        return found.set_index("level").loc[:, "n"]

    def _store(
        self, frame: pd.DataFrame, time: str, columns: Collection[str], outcome: Measured | None
    ) -> pd.DataFrame:
        """Keep a chunk's events, and return its days."""
        link, is_first = self.related.link, not self._present
        self._present = list(frame)
        at = as_seconds(frame.loc[:, time])
        self._untimed += int(np.count_nonzero(np.isnan(at)))
        kept = ~np.isnan(at) & (holds(link.where, frame) if link.where else True)
        values = {name: frame[name] for name in columns if name in frame}
        if outcome and all(set(part.reads) <= set(frame) for part in (outcome.amount, outcome.where) if part):
            amount = (
                evaluate(outcome.amount, frame).to_numpy(float, na_value=np.nan) if outcome.amount else np.ones(len(at))
            )
            values[OUTCOME] = pd.Series(np.where(holds(outcome.where, frame), amount, 0) if outcome.where else amount)
        self._stored = {name: f"c{place}" for place, name in enumerate(values)}
        chunk = {part: frame[name] for part, name in zip(self._parts, link.key.values(), strict=True)}
        chunk |= {"t": at, "kept": kept} | {self._stored[name]: cells for name, cells in values.items()}
        action = "CREATE TABLE events AS" if is_first else "INSERT INTO events"
        self._engine.query(f"{action} SELECT * EXCLUDE (kept) FROM chunk WHERE kept", chunk=chunk)
        return pd.DataFrame(pd.Series(at[kept]).groupby(at[kept] // DAY).agg(first_t="min", last_t="max", n="size"))

    @property
    def has_outcome(self) -> bool:
        return OUTCOME in self._stored

    def _note_untimed(self, time: str, untimed: int) -> None:
        name, feed = self.related.name, self.feed
        notes = [
            f"{name} has {counted(untimed, 'event')} with no {time}, of {self.related.rows:,}. They were left out."
            * bool(untimed),
            f"{name} has {counted(feed.strays, 'event')} far outside the rest, which run from {feed.first:%Y-%m-%d} to "
            f"{feed.last:%Y-%m-%d}. Those dates were taken as where the events begin and end." * bool(feed.strays),
        ]
        self.related.findings += [
            Finding(code=Code.UNTIMED_EVENTS, severity="warning", column=time, message=note) for note in notes if note
        ]
