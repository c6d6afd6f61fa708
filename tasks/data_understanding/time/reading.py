"""Reading columns as time: dates, periods such as 202401 or 2024-Q1, and dates in parts."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ....schemas.errors import BadInput
from ....schemas.names import ATTRIBUTE_NAME, EPOCH_NAME, KEY_NAME, PERIOD_NAME, Unit, is_named, unit_named, words_of
from ..facts import Facts, facts_of
from ..statistics import MOST, SLIP_SHARE
from ..table import TimeAxis, TypedTable, in_expression

DAY = 86_400.0
YEAR = 365.25 * DAY
FIRST_YEAR, LAST_YEAR = 1900, 2100
READABLE_SHARE = 0.97
FAR_YEARS = 20  # so far from the other times, even many rows hold a placeholder
RECENT_YEAR, FEW_PERIODS = 2010, 6  # fewer and earlier ones may be product codes

IN_A_YEAR: dict[Unit, int] = {"half": 2, "quarter": 4, "month": 12, "week": 53}
MONTHS = {name.casefold(): at % 13 for at, name in enumerate([*calendar.month_name, *calendar.month_abbr]) if name}
COUNTED = re.compile(r"\D{0,3}(\d{1,4})")  # such as Q3 or FY2024
YEAR_FIRST = re.compile(r"(?:fy)?\W?(?P<year>\d{4})[\W_]*(?P<unit>[a-z]+)[\W_]*(?P<number>\d{1,2})")
YEAR_LAST = re.compile(r"(?P<unit>[a-z]+)[\W_]*(?P<number>\d{1,2})[\W_]+(?:fy)?(?P<year>\d{4})")
ANY_PERIOD = re.compile(r"\D*(\d{4})(?:\D*(\d{1,3}))?")


def time_axes(table: TypedTable, names: list[str]) -> list[TimeAxis]:
    """Every way in which these columns tell the time, plainest first."""
    dates = [TimeAxis(name, table.facts[name].values, "date") for name in names if table.columns[name].type == "date"]
    names = [
        name
        for name in names
        if table.columns[name].type != "date" and (is_named(name, PERIOD_NAME) or not is_named(name, KEY_NAME))
    ]
    periods = filter(None, (_periods(name, table.facts[name]) for name in names))
    return [*dates, *periods, *sorted(_years(table, names), key=lambda axis: axis.written_as == "year")]


def stated_axis(table: TypedTable, name: str) -> TimeAxis:
    """The column that data.time names, with the other parts of its date."""
    names = [other for other, column in table.columns.items() if other == name or column.role != "target"]
    for axis in time_axes(table, names):
        if name in (axis.column, *axis.parts):
            return replace(axis, column=name)
    facts = table.facts[name]
    if facts.levels is None:
        return TimeAxis(name, facts.values, "number")
    matches = [ANY_PERIOD.fullmatch(level) for level in facts.levels]
    times = np.array([*(int(each[1]) * 1000 + int(each[2] or 0) if each else np.nan for each in matches), np.nan])
    if not _is_readable(times[facts.values], facts):
        raise BadInput(
            f"data.time names '{name}', which holds text with no clear order. "
            "Name a column of dates, of numbers such as years, or of periods such as 2024-Q1."
        )
    return TimeAxis(name, times[facts.values], "number")


def stray_times(axis: TimeAxis) -> np.ndarray:
    """The rows that a wide, empty stretch parts from the rest: slips of the finger, or placeholders."""
    times = axis.times
    moments, rows = np.unique(times[~np.isnan(times)], return_counts=True)
    if axis.dated and len(moments) > 2:
        far = np.diff(moments) > FAR_YEARS * YEAR
        usual = slice(int(far[0]), len(moments) - int(far[-1]))
        moments, rows = moments[usual], rows[usual]
    if not len(moments):
        return np.zeros(len(times), dtype=bool)
    before, gaps = np.cumsum(rows)[:-1], np.diff(moments)
    first, last = np.searchsorted(before, [(1 - MOST) * rows.sum(), MOST * rows.sum()])
    wide = gaps > max((moments[last] - moments[first]) / 4, 3 * gaps[first:last].max(initial=0))
    few = np.minimum(before, rows.sum() - before) <= max(2, SLIP_SHARE * rows.sum())
    breaks = np.flatnonzero(wide & (few | (axis.dated & (gaps > FAR_YEARS * YEAR))))
    low, high = breaks[breaks < first].max(initial=-1) + 1, breaks[breaks >= last].min(initial=len(gaps))
    return (times < moments[low]) | (times > moments[high])


def _is_readable(times: np.ndarray, facts: Facts) -> bool:
    return 0 < READABLE_SHARE * facts.filled <= np.count_nonzero(~np.isnan(times))


def _within(values: np.ndarray, low: int, high: int) -> np.ndarray:
    return np.where((values >= low) & (values <= high) & (values == np.floor(values)), values, np.nan)


def _seconds(years: np.ndarray, unit: Unit, numbers: np.ndarray, days: np.ndarray | float = 1.0) -> np.ndarray:
    """The start of each period, and NaN where there is no such period."""
    passed = _within(numbers, 1, IN_A_YEAR[unit]) - 1
    months = 12 * (_within(years, FIRST_YEAR, LAST_YEAR) - 1970) + passed * (12 // IN_A_YEAR[unit])
    starts = np.nan_to_num(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[s]").astype(float)
    return np.where(np.isnan(months), np.nan, starts + DAY * (7 * passed if unit == "week" else days - 1))


def _formula(year: str, unit: Unit, number: str, day: str = "1") -> str | None:
    """`_seconds` as an expression. Weeks get none: counted from 1 January, their weekday would only label the year."""
    months = 12 // IN_A_YEAR[unit]
    return (
        f"make_date({year}, {number if months == 1 else f'{months} * ({number}) - {months - 1}'}, {day})"
        if months
        else None
    )


def _periods(name: str, facts: Facts) -> TimeAxis | None:
    readings = (_numbered_periods if facts.ordered else _written_periods)(name, facts)
    axes = (TimeAxis(name, times, "period", formula=formula) for times, formula in readings)
    return next((axis for axis in axes if _is_readable(axis.times, facts)), None)


def _numbered_periods(name: str, facts: Facts) -> Iterator[tuple[np.ndarray, str | None]]:
    """The readings that numbers of this size allow. Those that other numbers could pass for need a telling name."""
    values, has_name = facts.values, is_named(name, PERIOD_NAME)
    cell = in_expression(name)

    def digits(low: int, high: int) -> str:
        return f"floor({cell} / {low}) - {high // low} * floor({cell} / {high})"

    def has_year(scale: int) -> bool:
        return FIRST_YEAR <= facts.median // scale <= LAST_YEAR

    if has_year(10_000):
        formula = _formula(f"floor({cell} / 10000)", "month", digits(100, 10_000), digits(1, 100))
        yield _seconds(values // 10_000, "month", values // 100 % 100, _within(values % 100, 1, 31)), formula
    if has_year(100) and (has_name or facts.distinct >= FEW_PERIODS or facts.median // 100 >= RECENT_YEAR):
        yield _seconds(values // 100, "month", values % 100), _formula(f"floor({cell} / 100)", "month", digits(1, 100))
        if has_name or facts.high - facts.low > 100:
            yield _seconds(values // 100, "week", values % 100), None
    if not has_name:
        return
    if has_year(10):
        yield _seconds(values // 10, "quarter", values % 10), _formula(f"floor({cell} / 10)", "quarter", digits(1, 10))
    if has_year(1):
        yield _seconds(values // 1, "month", np.round(values % 1 * 100, 6)), None
    if facts.high < 10_000 and re.search(r"\byy ?mm\b", " ".join(words_of(name))):
        yield _seconds(2000 + values // 100, "month", values % 100), None
    for per_second in (1, 1000):
        if is_named(name, EPOCH_NAME) and 1e9 <= facts.median / per_second <= (LAST_YEAR - 1970) * YEAR:
            yield values / per_second, None


def _written_periods(name: str, facts: Facts) -> Iterator[tuple[np.ndarray, str | None]]:
    def match(level: str) -> re.Match[str] | None:
        return YEAR_FIRST.fullmatch(level.casefold()) or YEAR_LAST.fullmatch(level.casefold())

    units = [unit_named(found["unit"]) for found in map(match, facts.some_levels(most=20)) if found]
    unit = max(units, key=units.count, default=None)
    if unit is None or unit not in IN_A_YEAR or facts.levels is None:
        return
    pairs = [(found["year"], found["number"]) if found else (0, 0) for found in map(match, facts.levels)]
    years, numbers = np.array([*pairs, (0, 0)], dtype=float).T
    usual = next(filter(None, map(match, facts.some_levels(most=20))))
    year, number = (
        f"cast(substr({in_expression(name)}, {usual.start(part) + 1}, {len(usual[part])}) as integer)"
        for part in ("year", "number")
    )
    yield _seconds(years, unit, numbers)[facts.values], _formula(year, unit, number)


def _years(table: TypedTable, names: list[str]) -> Iterator[TimeAxis]:
    """Each column of years, with its month and day, or its quarter or week, where the table has them."""
    for name in names:
        facts, (unit, stem) = table.facts[name], _split_name(name)
        if unit == "year" and facts.levels is not None:
            facts = facts_of(pd.Series(_as_numbers(facts)))
        is_short = unit == "year" and 0 <= facts.median < 100
        if not is_short and not FIRST_YEAR <= facts.median <= LAST_YEAR:
            continue
        years = facts.values + is_short * np.where(facts.values < 50, 2000, 1900)
        whole_years = _seconds(years, "month", np.ones(table.rows))
        if not _is_readable(whole_years, facts):
            continue
        # Years of two digits could be anything, so their month must be named as one.
        beside = [] if is_short else [name]
        for finer in ("month", "week", "quarter"):
            if period := _part(table, names, finer, stem, beside):
                day = _part(table, names, "day", stem, [*beside, period[0]]) if finer == "month" else None
                parts = (name, period[0], *(day[:1] if day else ()))
                leading = next((part for part in parts if table.facts[part].distinct > 1), name)
                formula = _formula(in_expression(name), finer, *map(in_expression, parts[1:]))
                yield TimeAxis(
                    leading, _seconds(years, finer, period[1], day[1] if day else 1.0), "parts", parts, formula
                )
                break
        else:
            if not is_short:
                yield TimeAxis(name, whole_years, "year", formula=_formula(in_expression(name), "month", "1"))


def _as_numbers(facts: Facts) -> np.ndarray:
    """March, Q3 and 03 are all 3."""
    if facts.levels is None:
        return facts.values
    spelt = (level.casefold().rstrip(".") for level in facts.levels[: LAST_YEAR - FIRST_YEAR])
    numbers = [int(found[1]) if (found := COUNTED.fullmatch(level)) else MONTHS.get(level, np.nan) for level in spelt]
    return np.array([*numbers, np.nan])[np.minimum(facts.values, len(numbers), dtype=np.intp)]


def _split_name(name: str) -> tuple[Unit | None, list[str]]:
    """`Mo_Sold` is a month, of `sold`."""
    words = words_of(name)
    units: list[Unit] = [unit for unit in map(unit_named, words) if unit]
    stem = [word for word in words if not unit_named(word) and word not in ("of", "no", "num", "number")]
    return next(iter(units), None), stem


def _part(
    table: TypedTable, names: list[str], unit: Unit, stem: list[str], beside: list[str]
) -> tuple[str, np.ndarray] | None:
    """A column named as this part of the same date, or else one next to the other parts that has all its values."""
    most, order = IN_A_YEAR.get(unit, 31), list(table.columns)
    neighbours = {
        order[at] for part in beside for at in (order.index(part) - 1, order.index(part) + 1) if 0 <= at < len(order)
    }
    for name in names:
        facts, (named, named_stem) = table.facts[name], _split_name(name)
        is_part = named == unit and (named_stem == stem or not (named_stem or is_named(" ".join(stem), ATTRIBUTE_NAME)))
        if name in beside or not (is_part or (named is None and name in neighbours and unit in ("month", "day"))):
            continue
        values = _within(_as_numbers(facts), 1, most)
        if _is_readable(values, facts):
            rows = np.bincount(values[~np.isnan(values)].astype(int), minlength=most + 1)[1:]
            # A day of the week may be called "day" too.
            if (is_part and (unit != "day" or rows[7:].any())) or rows.min() >= rows.max() / 8:
                return name, values
    return None
