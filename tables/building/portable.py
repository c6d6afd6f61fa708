"""Times and keys in SQL that DuckDB, PostgreSQL and SQLite all work out alike."""

from collections.abc import Collection, Sequence
from typing import Literal

from ...schemas.building import Leniency
from ...schemas.spans import Span

Dialect = Literal["duckdb", "postgres", "sqlite"]
DAY = 86_400
HOURS = {"h": 1, "d": 24, "w": 168}
DIGITS = "0123456789"


def seconds(time: str, dialect: Dialect) -> str:
    """Since 1970."""
    if dialect == "sqlite":
        return f"(ROUND((JULIANDAY({time}) - 2440587.5) * 86400000) / 1000.0)"
    return f"CAST(EXTRACT(EPOCH FROM {time}) AS DOUBLE PRECISION)"


def shifted(time: str, span: str | None, dialect: Dialect, sign: Literal["+", "-"] = "-") -> str:
    """A month before 31 March is the last of February."""
    if span is None:
        return time
    parsed = Span.parse(span)
    if parsed.unit in HOURS:
        step = f"{parsed.count * HOURS[parsed.unit]} hours"
    else:
        step = f"{parsed.count * (12 if parsed.unit == 'y' else 1)} months"
    if dialect != "sqlite":
        return f"({time} {sign} INTERVAL '{step}')"
    moved = sqlite_time(f"{time}, '{sign}{step}'")
    if parsed.unit in HOURS:
        return moved
    day = f"STRFTIME('%d', {moved})"  # SQLite runs on into the next month
    back = sqlite_time(f"{moved}, '-' || {day} || ' days'")
    return f"CASE WHEN {day} = STRFTIME('%d', {time}) THEN {moved} ELSE {back} END"


def text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def floor(number: str) -> str:
    """SQLAlchemy replaces SQLite's FLOOR with one that fails on a blank."""
    return f"(-CEIL(-({number})))"


def sqlite_time(arguments: str) -> str:
    """SQLite holds times as text, which compares rightly only when all have one form."""
    return f"STRFTIME('%Y-%m-%d %H:%M:%f', {arguments})"


def key_sql(parts: Sequence[str], ignores: Collection[Leniency]) -> str:
    """One text for a key however it was typed, such as 17850, 17850.0 or 017850. Blank if any part is."""
    return " || '|~|' || ".join(_key_part(part, ignores) for part in parts)


def _key_part(part: str, ignores: Collection[Leniency]) -> str:
    typed = f"NULLIF(TRIM(CAST({part} AS TEXT)), '')"
    tail = f"LTRIM({typed}, '-{DIGITS}')"
    digits = f"LTRIM({typed}, '0')" if "zeros" in ignores else typed
    return (
        f"CASE WHEN {tail} = '' THEN {digits} "
        f"WHEN RTRIM({tail}, '0') = '.' OR {tail} IN (',0', ',00') THEN RTRIM(RTRIM({digits}, '0'), '.,') "
        f"ELSE {f'LOWER({typed})' if 'case' in ignores else typed} END"
    )
