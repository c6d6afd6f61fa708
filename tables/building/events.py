"""A table of events, held by the engine and summarised as it stood at each row's time."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ...schemas.building import Leniency, Measured, Summary
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from .. import counted
from .engine import Engine
from .expressions import evaluate, holds
from .feed import Feed, as_seconds, by_day
from .history import OUTCOME, SortedEvents, column_of, summarised_columns
from .keys import key_sql, plain_keys
from .related import Related
from .syntax import DAY

OUTCOME_TIME = "\0time of outcome"  # of each event that counts as one
AFTER_UNDATED = np.datetime64("1970-01-02", "us")  # rows with no time are events of the day before
SAMPLED_KEYS = 20_000
CELLS_IN_MEMORY = 8_000_000  # a larger table is summarised a block of keys at a time


class Events:
    """In the engine, `events` has the key's parts k0.., the time t, and the columns c0.. that can be summarised.

    With no `time`, every row of the table counts as history.
    """

    def __init__(self, related: Related, time: str | None, columns: Collection[str], outcome: Measured | None) -> None:
        self.related, self.time, self._engine = related, time, Engine()
        self._parts = [f"k{place}" for place in range(len(related.link.key))]
        self._stored: dict[str, str] = {}
        self._present: list[str] = []
        self._untimed = 0
        self.keys, self._sizes = pd.Index([]), np.empty(0, int)
        self._ignores: Collection[Leniency] = ()
        days = [self._store(chunk, columns, outcome) for chunk in related.chunks()]
        whole = pd.concat(days).groupby(level=0).agg({"first_t": "min", "last_t": "max", "n": "sum"})
        self.feed = Feed.of(pd.DataFrame(whole))
        if not len(whole):
            tests = [f"has a time in {time}"] * bool(time) + [f"meets tables.{related.name}.where"] * bool(
                related.link.where
            )
            raise BadInput(f"No {'event' if time else 'row'} of {related.name} {' and '.join(tests)}.")
        self._note_untimed()
        self._engine.query(f"CREATE TABLE spellings AS SELECT DISTINCT {', '.join(self._parts)} FROM events")

    def spellings(self) -> pd.DataFrame:
        """Its keys as they were typed, under our names."""
        return self._engine.query("FROM spellings").set_axis(list(self.related.link.key), axis="columns")

    def match_keys(self, ignores: Collection[Leniency]) -> None:
        """Number the keys. This comes before any question about them."""
        plain, parts = key_sql(self._parts, ignores), ", ".join(self._parts)
        self._engine.query(
            f"CREATE TABLE keys AS SELECT *, CAST(DENSE_RANK() OVER (ORDER BY plain) - 1 AS INT) AS k "
            f"FROM (SELECT *, {plain} AS plain FROM spellings) WHERE plain IS NOT NULL"
        )
        cells = ", ".join(["k", "t", *self._stored.values()])
        self._engine.query(f"CREATE TABLE keyed AS SELECT {cells} FROM events JOIN keys USING ({parts}) ORDER BY k, t")
        found = self._engine.query(
            "FROM (SELECT DISTINCT k, plain FROM keys) JOIN (SELECT k, COUNT(*) AS n FROM keyed GROUP BY k) "
            "USING (k) ORDER BY k"
        )
        self.keys, self._sizes, self._ignores = pd.Index(found["plain"].astype("str")), found["n"].to_numpy(), ignores

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, the number of its key here, or -1."""
        return self.keys.get_indexer(pd.Index(plain_keys(rows, self.related.link.key, self._ignores)))

    def summarise(
        self, places: np.ndarray, times: pd.Series | None, summaries: Sequence[Summary], delay: str | None
    ) -> np.ndarray:
        """Summaries by rows. A row whose time is blank has none."""
        self.need([name for summary in summaries for name in summary.reads])
        moments = pd.Series(np.full(len(places), AFTER_UNDATED)) if times is None else times
        return self._by_block(
            places,
            summarised_columns(summaries),
            len({(column_of(summary), summary.level) for summary in summaries}),
            lambda events, rows: events.summarise(places[rows], moments.iloc[rows], summaries, delay),
        )

    def between(self, places: np.ndarray, starts: pd.Series, ends: pd.Series, column: str | None) -> np.ndarray:
        """The count of events, or the sum of a column, from each start up to but not including its end."""
        low, high = as_seconds(starts), as_seconds(ends)
        return self._by_block(
            places,
            [column] if column else [],
            1,
            lambda events, rows: events.between(places[rows], low[rows], high[rows], column),
        )

    def need(self, columns: Collection[str]) -> None:
        self.related.need([name for name in columns if name not in self._stored], self._present)

    def lifetimes(self) -> pd.DataFrame:
        """For each key in order: its first_t and last_t, and its parts as they were typed."""
        spelt = [f"MIN({key_sql([part], ())}) AS {part}" for part in self._parts]
        return self._engine.query(
            "FROM (SELECT k, MIN(t) AS first_t, MAX(t) AS last_t FROM keyed GROUP BY k) "
            f"JOIN (SELECT k, {', '.join(spelt)} FROM (SELECT * FROM keys QUALIFY "
            f"ROW_NUMBER() OVER (PARTITION BY k ORDER BY {', '.join(self._parts)}) = 1) GROUP BY k) "
            "USING (k) ORDER BY k"
        )

    def outcome_events(self) -> pd.DataFrame:
        """The k and t of those that count as the outcome, for a sample of the keys."""
        return self._engine.query(f"SELECT k, t FROM keyed WHERE {self._stored[OUTCOME]} > 0 AND {self._sampled}")

    def usual_gap_days(self, before: float) -> float:
        """The median time from one of a key's days with events to its next; NaN if no key has two."""
        found = self._engine.query(
            "SELECT MEDIAN(gap) FROM (SELECT day - LAG(day) OVER (PARTITION BY k ORDER BY day) AS gap FROM "
            f"(SELECT DISTINCT k, FLOOR(t / {DAY}) AS day FROM keyed WHERE t < {before!r} AND {self._sampled}))"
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

    @property
    def has_outcome(self) -> bool:
        return OUTCOME in self._stored

    @property
    def _sampled(self) -> str:
        return f"k % {1 + len(self.keys) // SAMPLED_KEYS} = 0"

    def _by_block(
        self,
        places: np.ndarray,
        columns: Sequence[str],
        width: int,
        work: Callable[[SortedEvents, np.ndarray | slice], np.ndarray],
    ) -> np.ndarray:
        """What `work` makes of all rows, along its last axis. It keeps `width` running totals for each event."""
        if self._sizes.sum() * max(width, len(self._stored)) <= CELLS_IN_MEMORY or not len(places):
            return work(self._whole, slice(None))
        order = np.argsort(places, kind="stable")
        asked, firsts = np.unique(places[order], return_index=True)
        blocks = np.append(self._sizes, 0)[asked].cumsum() * width // CELLS_IN_MEMORY
        edges = np.flatnonzero(np.diff(blocks)) + 1
        parts = [
            work(self._fetched(columns, keys), rows)
            for keys, rows in zip(np.split(asked, edges), np.split(order, firsts[edges]), strict=True)
        ]
        return np.concatenate(parts, axis=-1)[..., np.argsort(order)]

    @cached_property
    def _whole(self) -> SortedEvents:
        return self._fetched(list(self._stored), None)

    def _fetched(self, columns: Sequence[str], keys: np.ndarray | None) -> SortedEvents:
        select = f"SELECT {', '.join(['k', 't', *(self._stored[name] for name in columns)])} FROM keyed"
        if keys is None:
            found = self._engine.arrow(select)
        else:
            chosen = f"k BETWEEN {keys[0]} AND {keys[-1]} AND k IN (FROM asking)"
            found = self._engine.arrow(f"{select} WHERE {chosen} ORDER BY k, t", asking={"k": keys})
        return SortedEvents(
            found["k"].to_numpy(), found["t"].to_numpy(), dict(zip(columns, found.columns[2:], strict=True))
        )

    def _store(self, frame: pd.DataFrame, columns: Collection[str], outcome: Measured | None) -> pd.DataFrame:
        """Keep a chunk's events, and return its days."""
        link, is_first = self.related.link, not self._present
        self._present = list(frame)
        at = as_seconds(frame.loc[:, self.time]) if self.time else np.zeros(len(frame))
        # A child's row that has no owner was left out with its parent, or has none.
        counts = frame.loc[:, list(link.key.values())].notna().to_numpy().all(axis=1) if link.of else True
        self._untimed += int(np.count_nonzero(np.isnan(at) & counts))
        kept = ~np.isnan(at) & counts & (holds(link.where, frame) if link.where else True)
        values = {name: frame[name] for name in columns if name in frame}
        if outcome and set(outcome.reads) <= set(frame):
            amount = (
                evaluate(outcome.amount, frame).to_numpy(float, na_value=np.nan) if outcome.amount else np.ones(len(at))
            )
            values[OUTCOME] = pd.Series(np.where(holds(outcome.where, frame), amount, 0) if outcome.where else amount)
            if outcome.may_end:
                values[OUTCOME_TIME] = pd.Series(at).where(values[OUTCOME] > 0)
        self._stored = {name: f"c{place}" for place, name in enumerate(values)}
        chunk = {part: frame[name] for part, name in zip(self._parts, link.key.values(), strict=True)}
        chunk |= {"t": at, "kept": kept} | {self._stored[name]: cells for name, cells in values.items()}
        action = "CREATE TABLE events AS" if is_first else "INSERT INTO events"
        self._engine.query(f"{action} SELECT * EXCLUDE (kept) FROM chunk WHERE kept", chunk=chunk)
        return by_day(at[kept])

    def _note_untimed(self) -> None:
        name, feed, time, untimed = self.related.name, self.feed, self.time, self._untimed
        notes = [
            f"{name} has {counted(untimed, 'event')} with no {time}, of {self.related.rows:,}. They were left out."
            * bool(untimed),
            f"{name} has {counted(feed.strays, 'event')} far outside the rest, which run from {feed.first:%Y-%m-%d} to "
            f"{feed.last:%Y-%m-%d}. Those dates were taken as where the events begin and end." * bool(feed.strays),
        ]
        self.related.findings += [
            Finding(code=Code.UNTIMED_EVENTS, severity="warning", column=time, message=note) for note in notes if note
        ]
