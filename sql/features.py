"""The features that a model reads, as SQL over a table's cells."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..learners.features import Feature, Lookup, columns_of
from ..learners.time.past import Past
from ..learners.time.years import FIRST_YEAR, YEAR_SECONDS
from .building import Table
from .cells import Cell
from .dialects import case, literal

DATE_PARTS = {"month": ("MONTH", 1), "weekday": ("ISODOW", 1), "hour": ("HOUR", 0)}  # SQL's name, and its first value


def features_sql(table: Table, features: Sequence[Feature]) -> list[str]:
    """All that are looked up by the same columns share one table of figures."""
    groups = defaultdict[tuple[str, ...], dict[int, Lookup]](dict)
    for at, feature in enumerate(features):
        if "lookup" in feature:
            groups[tuple(columns_of(feature))][at] = feature["lookup"]
    found: dict[int, str] = {}
    for group in groups.values():
        found |= zip(group, _looked_up(table, list(group.values())), strict=True)
    return [found.get(at) or feature_sql(table, feature) for at, feature in enumerate(features)]


def feature_sql(table: Table, feature: Feature) -> str:
    cell, levels, fill = table.cell(feature["column"]), feature["levels"], feature["fill"]
    if "codes" in feature:
        number = cell.number(keep_codes=True)
        tests = ((f"{number} = {literal(code)}", str(place)) for place, code in enumerate(feature["codes"]))
        return table.rows.let(case(tests, str(len(feature["codes"]))), "feature")
    if "curve" in feature:
        value = _on_curve(_years(table, feature["column"]), *feature["curve"])
    elif "past" in feature:
        value = _of_past(table, feature["past"], _years(table, feature["column"]), fill or 0)
    elif feature["part"] is not None:
        name, first = DATE_PARTS[feature["part"]]
        value = f"{table.rows.dialect.date_part(name, cell.date())} - {first}"
    elif levels is None:
        value = cell.number()
    else:
        return _place(table, cell, levels, "NULL" if fill is None else str(int(fill)), str(len(levels)))
    return table.rows.let(value if fill is None else f"COALESCE({value}, {literal(fill)})", "feature")


def _place(table: Table, cell: Cell, values: Sequence[str | float], blank: str, other: str) -> str:
    """The cell's place among the values."""
    places = {value: str(at) for at, value in enumerate(values)}
    if cell.kind in ("category", "boolean") and set(values) <= set(cell.column.levels):
        return cell.level([places.get(level, other) for level in cell.column.levels], blank, other)
    rows, value = table.rows, cell.value()
    if places:
        pairs = [(rows.dialect.value(known), place) for known, place in places.items()]
        listing, join = rows.listed("values", [value], ["place"], pairs)
        other = rows.let(f"COALESCE({listing}.place, {other})", "place", join)
    return rows.let(case([(f"{value} IS NULL", blank)], other), "place")


def _looked_up(table: Table, lookups: Sequence[Lookup]) -> list[str]:
    """The counts and rates of a column's value, or of a pair of them."""
    rows, levels = table.rows, lookups[0]["levels"]
    places = [
        _place(table, table.cell(name), values.tolist(), str(len(values)), "-1")
        for name, values in zip(levels["columns"], levels["values"], strict=True)
    ]
    key = places[0]
    for place, values in zip(places[1:], levels["values"][1:], strict=True):
        paired = f"{rows.dialect.cast(key, 'bigint')} * {len(values) + 1} + {place}"
        key = rows.let(case([(f"{key} >= 0 AND {place} >= 0", paired)], "-1"), "pair")
    names, figures = [f"v{at}" for at in range(len(lookups))], np.column_stack([each["figures"] for each in lookups])
    *known, new = (list(map(literal, row)) for row in np.nan_to_num(figures))
    listed = ((str(number), *row) for number, row in zip([*levels["keys"], -1], [*known, new], strict=True))
    listing, join = rows.listed("rates", [key], names, listed)
    return [
        rows.let(rows.dialect.cast(f"COALESCE({listing}.{name}, {figure})", "double"), "rate", join)
        for name, figure in zip(names, new, strict=True)
    ]


def _years(table: Table, column: str) -> str:
    seconds = table.rows.dialect.whole_seconds(table.cell(column).date())
    return table.rows.let(f"{FIRST_YEAR} + {seconds} / {literal(YEAR_SECONDS)}", "years")


def _on_curve(years: str, knots: list[float], heights: list[float]) -> str:
    pieces = [
        (
            f"{years} < {literal(right)}",
            f"{literal((end - start) / (right - left))} * ({years} - {literal(left)}) + {literal(start)}",
        )
        for (left, start), (right, end) in pairwise(zip(knots, heights, strict=True))
        if left < right
    ]
    before, after = (f"{years} < {literal(knots[0])}", literal(heights[0])), f"{years} >= {literal(knots[-1])}"
    return case([before, *pieces, (after, literal(heights[-1]))])


def _of_past(table: Table, past: Past, years: str, fill: float) -> str:
    """A key's figures are one text of fixed widths. As a row each, they would take a database minutes to parse."""
    rows, dialect, year = table.rows, table.rows.dialect, literal(past["year"])
    laps = dialect.floor(f"({years} - {literal(past['end'])}) / {year} + 1")
    years = rows.let(case([(f"{laps} > 0", f"{years} - {year} * {laps}")], years), "years")
    tests = ((f"{years} < {literal(edge)}", str(place)) for place, edge in enumerate(past["edges"]))
    period = rows.let(case(tests, str(len(past["edges"]))), "period")
    written = [list(map(literal, figures)) for figures in np.where(np.isnan(past["usual"]), fill, past["usual"])]
    width = max(len(figure) for figures in written for figure in figures)
    *own, other = (f"'{''.join(figure.rjust(width) for figure in figures)}'" for figures in written)
    keys = [table.cell(name) for name in past["keys"]]
    members = [(*map(dialect.value, member), figures) for member, figures in zip(past["members"], own, strict=True)]
    listing, join = rows.listed("past", [cell.value() for cell in keys], ["figures"], members)
    figure = f"TRIM(SUBSTRING(COALESCE({listing}.figures, {other}), 1 + {width} * {period}, {width}))"
    return rows.let(dialect.cast(figure, "double"), "past", join)
