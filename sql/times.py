"""A time on the clock that the contract stores, whatever zone the connection is in."""

from functools import cache

import numpy as np

from ..schemas.contract import Column
from ..tables.typing import zones
from .dialects import FullDialect, Sqlite, case
from .query import Rows


def on_clock(rows: Rows, dialect: FullDialect, cell: str, column: Column) -> str:
    """Plain times stay as they are, and so do those on the clock of one of the column's other zones."""
    written, utc = _written_and_utc(rows, dialect, cell)
    if column.clock is None:
        return written
    ours, *others = (_in_zone(rows, dialect, utc, zone) for zone in (column.clock, *column.other_zones))
    stays = " OR ".join([f"{utc} IS NULL", *(f"{written} = {other}" for other in others)])
    return rows.let(case([(stays, written)], ours), "time")


def _written_and_utc(rows: Rows, dialect: FullDialect, cell: str) -> tuple[str, str]:
    """The time as the cell shows it and, where it has a zone, in UTC. A timestamptz shows UTC, as in `score`."""
    text = f"TRIM(CAST({cell} AS TEXT))"
    if not isinstance(dialect, Sqlite):
        text = case([(dialect.has_type(cell, "text", "varchar", "character varying"), text)])
    text = rows.let(text, "text")
    zone = rows.let(f"LTRIM(SUBSTR({text}, {len('2024-01-31 10:00') + 1}), ':.0123456789 ')", "zone")
    written = dialect.timestamp(f"NULLIF(SUBSTR({text}, 1, LENGTH({text}) - LENGTH({zone})), '')")
    if isinstance(dialect, Sqlite):
        minutes = f"(SUBSTR({zone}, 2, 2) * 60 + SUBSTR(REPLACE({zone}, ':', ''), 4, 2))"
        moved = dialect.timestamp(
            f"{written}, (CASE WHEN {zone} GLOB '-*' THEN 1 ELSE -1 END * {minutes}) || ' minutes'"
        )
        return rows.let(written, "time"), rows.let(case([(f"{zone} <> ''", moved)]), "utc")
    is_instant = dialect.has_type(cell, "timestamp with time zone")
    utc = f"(CAST({cell} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"
    written = case([(is_instant, utc), (f"{text} IS NULL", dialect.timestamp(cell))], written)
    return rows.let(written, "time"), rows.let(case([(f"{is_instant} OR {zone} <> ''", utc)]), "utc")


def _in_zone(rows: Rows, dialect: FullDialect, utc: str, zone: str) -> str:
    if zone == zones.UTC:
        return utc
    if not isinstance(dialect, Sqlite):
        return f"(({utc} AT TIME ZONE 'UTC') AT TIME ZONE {dialect.text(zone)})"
    seconds, (changes, last) = rows.let(dialect.seconds(utc), "seconds"), _offsets(zone)
    offset = case(((f"{seconds} < {until}", str(minutes)) for until, minutes in changes), str(last))
    return dialect.timestamp(f"{utc}, ({offset}) || ' minutes'")


@cache
def _offsets(zone: str) -> tuple[list[tuple[int, int]], int]:
    """SQLite knows no zones. Each of this one's offsets in minutes, with the second at which it ends; and the last."""

    def offsets(instants: np.ndarray) -> np.ndarray:
        return (zones.on_clock(instants, zone) - instants) // np.timedelta64(1, "m")

    first, last = zones.RULES_KNOWN
    days = first + np.arange((last - first) // np.timedelta64(1, "D")) * np.timedelta64(1, "D")
    by_day = offsets(days)
    changing = np.flatnonzero(np.diff(by_day))
    minutes = days[changing, None] + np.arange(24 * 60 + 1) * np.timedelta64(1, "m")
    has_changed = offsets(minutes.ravel()).reshape(minutes.shape) != by_day[changing, None]
    ends = minutes[np.arange(len(changing)), has_changed.argmax(axis=1)].astype("datetime64[s]").astype(int)
    return list(zip(ends.tolist(), by_day[changing].tolist(), strict=True)), int(by_day[-1])
