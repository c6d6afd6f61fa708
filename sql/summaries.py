"""What events say at a time, as tables/building/history.py works it out.

Each key's events are cut at the times that rows ask about. The slices are summarised once and added up, and a window
is the difference between two running totals. So the work follows events plus rows, not events times rows.
"""

from collections.abc import Sequence

from ..schemas.building import Summary
from ..schemas.spans import Span
from ..tables.building.history import column_of, summarised_columns
from ..tables.building.syntax import DAY
from .dialects import FullDialect

Steps = dict[str, str]  # the name of each part of a WITH clause, and its query
NOW, YEAR_START, YEAR_END = "known", "year_start", "year_end"  # names of cuts
ORDERED = "OVER (PARTITION BY k ORDER BY {} ROWS BETWEEN UNBOUNDED PRECEDING AND {})"
SO_FAR = ORDERED.format("cut", "CURRENT ROW")


def summary_steps(
    summaries: Sequence[Summary], delay: str | None, rows: str, events: str, dialect: FullDialect, prefix: str
) -> Steps:
    """From `rows` (k, moment) and `events` (k, t in seconds, x0...) to a last step with k, moment and s0, s1..."""
    windows = list(dict.fromkeys(summary.window for summary in summaries if summary.window))
    starts = {window: f"w{place}" for place, window in enumerate(windows)}
    spans = {NOW: delay} | {name: window for window, name in starts.items()}
    cuts = {
        name: dialect.shifted("moment", Span.parse(span), "-") if span else "moment" for name, span in spans.items()
    }
    for outcome in filter(None, (summary.outcome for summary in summaries)):
        cuts[YEAR_START] = dialect.shifted("moment", Span.parse(outcome.year), "-")
        cuts[YEAR_END] = dialect.shifted(cuts[YEAR_START], Span.parse(outcome.within), "+")
    cells = {column: f"x{place}" for place, column in enumerate(summarised_columns(summaries))}
    measured = [_measured(summary, cells, dialect) for summary in summaries]
    values = {sql: f"v{place}" for place, sql in enumerate(dict.fromkeys(filter(None, measured)))}
    wanted = [
        (summary, values.get(sql, cells.get(summary.column or "", "")))
        for summary, sql in zip(summaries, measured, strict=True)
    ]
    valued = f"(SELECT {', '.join(['k', 't', *(f'{sql} AS {name}' for sql, name in values.items())])} FROM {events}) e"
    partials = {name: sql for summary, value in wanted for name, sql in _partials(summary, value, dialect).items()}
    asked, totals = f"{prefix}_asked", f"{prefix}_totals"
    times = _listed({name: dialect.seconds(moment) for name, moment in cuts.items()})
    steps = {
        asked: f"SELECT k, moment, {dialect.seconds('moment')} AS t, {times} "
        f"FROM (SELECT DISTINCT k, moment FROM {rows} WHERE k IS NOT NULL AND moment IS NOT NULL) pairs",
        **_running_totals(partials, list(values.values()), asked, list(cuts), valued, prefix),
    }
    # Every cut is there. With inner joins, DuckDB may pair each total with all the others of its key first.
    joins = [f"LEFT JOIN {totals} {name} ON {name}.k = asked.k AND {name}.cut = asked.{name}" for name in cuts]
    if lasts := [(summary, value) for summary, value in wanted if summary.statistic == "last"]:
        sums = {name: sql for summary, value in lasts for name, (sql, _) in _sums(summary, value, dialect).items()}
        ends = f"SELECT DISTINCT asked.k, last_t FROM {asked} asked {joins[0]}"
        steps[f"{prefix}_latest"] = (
            f"SELECT e.k, e.t, {_listed(sums)}\n  FROM {valued} "
            f"JOIN ({ends}) ends ON e.k = ends.k AND e.t = ends.last_t GROUP BY e.k, e.t"
        )
        joins.append(f"LEFT JOIN {prefix}_latest latest ON latest.k = asked.k AND latest.t = {NOW}.last_t")
    if counted := [cell for summary, cell in wanted if summary.statistic == "distinct"]:
        # A value is counted at its first event. All columns share one join, since SQLite allows only 64.
        firsts = " UNION ALL ".join(
            f"SELECT k, MIN(t) AS t, {place} AS which FROM {events} WHERE {cell} IS NOT NULL "
            f"GROUP BY k, {dialect.lower(f'CAST({cell} AS TEXT)')}"
            for place, cell in enumerate(counted)
        )
        counts = {cell: (f"COUNT(CASE WHEN which = {place} THEN 1 END)", "SUM") for place, cell in enumerate(counted)}
        steps |= _running_totals(counts, ["which"], asked, [NOW], f"({firsts}) firsts", f"{prefix}_values")
        joins.append(f"LEFT JOIN {prefix}_values_totals seen ON seen.k = asked.k AND seen.cut = asked.{NOW}")
    figures = {
        f"s{place}": f"CAST({_figure(summary, value, starts.get(summary.window or ''), dialect)} AS DOUBLE PRECISION)"
        for place, (summary, value) in enumerate(wanted)
    }
    steps[f"{prefix}_summaries"] = "\n  ".join(
        [f"SELECT asked.k, asked.moment, {_listed(figures)}", f"FROM {asked} asked", *joins]
    )
    return steps


def _measured(summary: Summary, cells: dict[str, str], dialect: FullDialect) -> str:
    """The number that each event brings to a summary, if any: its own, or 1 where it has the level."""
    if (column := column_of(summary)) is None or summary.statistic == "distinct":
        return ""
    cell = cells[column]
    number = cell if summary.level is None else f"CASE WHEN {cell} = {dialect.text(summary.level)} THEN 1 ELSE 0 END"
    return f"CAST({number} AS DOUBLE PRECISION)"


def _running_totals(
    partials: dict[str, tuple[str, str]], values: list[str], asked: str, cuts: list[str], events: str, prefix: str
) -> Steps:
    partials = {"n": ("COUNT(t)", "SUM"), "first_t": ("MIN(t)", "MIN"), "last_t": ("MAX(t)", "MAX"), **partials}
    blank = "CAST(NULL AS DOUBLE PRECISION)"
    every_cut = " UNION ".join(f"SELECT DISTINCT k, {name} AS cut FROM {asked}" for name in cuts)
    totals = {name: f"{combine}({name}) {SO_FAR}" for name, (_, combine) in partials.items()}
    # Going back in time, an event is met before a cut at the same instant, and so belongs to the cut after that.
    next_cut = f"MIN(CASE WHEN is_cut = 1 THEN instant END) {ORDERED.format('instant DESC, is_cut', 'CURRENT ROW')}"
    placed = ["k", "CASE WHEN is_cut = 0 THEN instant END AS t", *values, f"{next_cut} AS cut"]
    if "days" in partials:  # a day is counted at its last event
        following = (
            f"MIN(CASE WHEN is_cut = 0 THEN instant END) {ORDERED.format('instant DESC, is_cut', '1 PRECEDING')}"
        )
        placed.append(f"{following} AS next_t")
        partials["next_t"], totals["next_t"] = ("MAX(CASE WHEN t IS NULL THEN next_t END)", ""), "next_t"
    return {
        f"{prefix}_slices": f"SELECT k, cut, {_listed({name: sql for name, (sql, _) in partials.items()})}\n"
        f"  FROM (SELECT {', '.join(placed)} FROM (\n"
        f"    SELECT {', '.join(['k', 't AS instant', '0 AS is_cut', *values])} FROM {events}\n"
        f"    UNION ALL SELECT {', '.join(['k', 'cut', '1', *[blank] * len(values)])} FROM ({every_cut}) cuts\n"
        "  ) stream) placed WHERE cut IS NOT NULL GROUP BY k, cut",
        f"{prefix}_totals": f"SELECT k, cut, {_listed(totals)}\n  FROM {prefix}_slices",
    }


def _partials(summary: Summary, value: str, dialect: FullDialect) -> dict[str, tuple[str, str]]:
    """By name: what is taken of each slice, and the function that combines slices."""
    match summary.statistic:
        case "days" | "pace" | "gap" | "overdue":
            return {
                "days": (
                    f"COUNT(t) - COUNT(CASE WHEN {_day('t', dialect)} = {_day('next_t', dialect)} THEN 1 END)",
                    "SUM",
                )
            }
        case "sum" | "mean":
            return _sums(summary, value, dialect)
        case "min" | "max":
            function = summary.statistic.upper()
            return {f"{value}_{summary.statistic}": (f"{function}({value})", function)}
    return {}


def _sums(summary: Summary, value: str, dialect: FullDialect) -> dict[str, tuple[str, str]]:
    """Whole units and billionths are added apart. Both sums are exact, so the order of the events cannot show."""
    sums = {f"{value}_n": f"COUNT({value})"} if summary.statistic != "sum" else {}
    sums[f"{value}_units"] = f"COALESCE(SUM({dialect.floor(value) if summary.level is None else value}), 0)"
    if summary.level is None:
        billionths = dialect.floor(f"({value} - {dialect.floor(value)}) * 1e9 + 0.5")
        sums[f"{value}_parts"] = f"COALESCE(SUM({billionths}), 0)"
    return {name: (sql, "SUM") for name, sql in sums.items()}


def _figure(summary: Summary, value: str, start: str | None, dialect: FullDialect) -> str:
    def day(time: str) -> str:
        return _day(time, dialect)

    def total(name: str) -> str:
        if summary.statistic == "last":
            return f"latest.{name}"
        if summary.outcome:
            return f"CASE WHEN {YEAR_START}.n > 0 THEN {YEAR_END}.{name} - {YEAR_START}.{name} END"
        return f"({NOW}.{name} - {start}.{name})" if start else f"{NOW}.{name}"

    # A day that runs on past the cut is not in the total yet. So later events cancel out.
    days = f"({NOW}.days + CASE WHEN {day(f'{NOW}.last_t')} = {day(f'{NOW}.next_t')} THEN 1 ELSE 0 END)"
    match summary.statistic:
        case "count":
            return total("n")
        case "days":
            return f"CASE WHEN {total('n')} = 0 THEN 0 ELSE {days} - {start}.days END" if start else days
        case "since_first" | "since_last":
            return f"(asked.t - {NOW}.{summary.statistic.removeprefix('since_')}_t) / {DAY}"
        case "pace":
            return f"{days} / ({day('asked.t')} - {day(f'{NOW}.first_t')} + 1)"
        case "gap" | "overdue":
            gap = f"(({day(f'{NOW}.last_t')} - {day(f'{NOW}.first_t')}) / NULLIF({days} - 1, 0))"
            return gap if summary.statistic == "gap" else f"(asked.t - {NOW}.last_t) / {DAY} / {gap}"
        case "distinct":
            return f"seen.{value}"
        case "min" | "max":
            return f"{NOW}.{value}_{summary.statistic}"
    amount = total(f"{value}_units")
    if summary.level is None:
        amount = f"({amount} * 1e9 + {total(f'{value}_parts')}) / 1e9"
    return amount if summary.statistic == "sum" else f"{amount} / NULLIF({total(f'{value}_n')}, 0)"


def _day(time: str, dialect: FullDialect) -> str:
    return dialect.floor(f"{time} / {DAY}")


def _listed(columns: dict[str, str]) -> str:
    return ",\n    ".join(f"{sql} AS {name}" for name, sql in columns.items())
