"""How the brief built the table: the related tables, what each row may know, and the derived columns."""

from collections.abc import Iterator

from ...schemas.brief import rough_days
from ...schemas.building import Building, Derived, Distance, Joined, Link, Measured, Summary
from ...schemas.contract import Contract
from ...schemas.spans import Span
from ..blocks import Block, Branch, Bullets, Card, Chart, Grid, Heading, TableBlock, TableCell, Text, folded
from ..charts import BLUE, GREY, ORANGE, Axis, Line, Mark, plot
from ..figures import count, listed, percent, short
from ..report_data import ReportData
from . import Phase, section

ROW_HEIGHT = 24
LONGEST_EXPRESSION = 300


@section(Phase.DATA_PREPARATION, 5)
def building(report: ReportData) -> Iterator[Block]:
    if (contract := report.contract) is None or (built := contract.building) is None:
        return
    links = {name: table.link for name, table in contract.related.items() if table.link}
    outcome = report.outcome
    yield Heading("How the table was built")
    if links:
        tables = [_table(name, link, contract, report) for name, link in links.items()]
        yield Branch("The rows to learn from", "", count(report.result.rows.read, "row"), children=tables)
    facts = Bullets([*_rows(built, outcome), *_limits(links)])
    if any(link.history for link in links.values()):
        horizon = outcome.within if outcome else report.brief.data.horizon
        date = "the as-of date" if outcome else short(built.time or "the row's time", 30)
        caption = f"No input reads an event at or after {date}."
        yield Grid(
            [Card("What each row may know", [_timeline(links, horizon, date)], caption), Card("The rules", [facts])]
        )
    else:
        yield facts
    yield from _derived(contract, report)
    yield Heading("How its columns were prepared")


def _table(name: str, link: Link, contract: Contract, report: ReportData) -> Branch:
    gave = [
        column.name
        for column in contract.columns
        if isinstance(column.built, Joined | Summary) and column.built.table == name
    ]
    if history := link.history:
        size = f"{count(link.rows, 'event')}, {history.first:%Y-%m-%d} to {history.last:%Y-%m-%d}"
        gift = count(len(gave), "summary", "summaries")
    else:
        size, gift = f"{count(link.rows, 'row')}, undated", count(len(gave), "column")
    used = len(set(gave) & set(report.result.inputs))
    detail = f"{size}. Matches {percent(link.matched)} of the rows. Gave {gift}, {used:,} used."
    return Branch(f"by {listed([short(key, 40) for key in link.key])}", short(name, 40), detail)


def _rows(built: Building, outcome: Measured | None) -> Iterator[Text]:
    if outcome:
        dates = f", from {built.dates[0]:%Y-%m-%d} to {built.dates[-1]:%Y-%m-%d}" if built.dates else ""
        active = f"in the {Span.parse(outcome.active).in_words} before it" if outcome.active else "before it"
        every = Span.parse(outcome.every).in_words
        yield Text(f"As-of dates {every} apart{dates}, with a row for each key that has an event {active}.", "Rows.")
        yield Text(f"It is {outcome_in_words(outcome)}.", "The outcome.")
    if built.unripe:
        yield Text(f"{count(built.unripe, 'row')} left out, as the outcome is not known yet.", "Too recent.")
    if built.where:
        kept = short(built.where.text, LONGEST_EXPRESSION)
        yield Text(f"Only rows where {kept} were learned from: {built.filtered:,} were left out.", "Filtered.")


def outcome_in_words(outcome: Measured) -> str:
    return short(str(outcome.aim), LONGEST_EXPRESSION)


def _limits(links: dict[str, Link]) -> Iterator[Text]:
    for name, link in links.items():
        if link.where:
            yield Text(f"Only its rows where {short(link.where.text, LONGEST_EXPRESSION)} count.", f"{short(name)}.")
        if link.history and link.history.delay:
            delay = Span.parse(link.history.delay).in_words
            yield Text(f"An event counts only {delay} after it happened, when it has arrived.", f"{short(name)}.")
    if undated := [short(name) for name, link in links.items() if link.history is None]:
        text = "A table with no time may hold today's state. Check that its columns were the same before the outcome."
        yield Text(text, f"Undated: {listed(undated)}.", "warn")


def _timeline(links: dict[str, Link], horizon: str | None, date: str) -> Chart:
    histories = {name: link.history for name, link in links.items() if link.history}
    longest = max(rough_days(span) for past in histories.values() for span in (*past.windows, past.delay, horizon))
    reach = 1.3 * longest or 30  # "all earlier" runs off the left edge
    across = Axis.over(f"Days from {date}", [-reach, rough_days(horizon) or reach / 5])
    bars = []
    for name, past in histories.items():
        end, title = -rough_days(past.delay), short(name, 14)
        bars.append((f"{title}: all earlier", across.low, end, BLUE))
        bars += [
            (f"{title}: {Span.parse(span).in_words}", min(end, -rough_days(span)), end, BLUE)
            for span in sorted(past.windows, key=rough_days, reverse=True)
        ]
    if horizon:
        bars.append((f"outcome: {Span.parse(horizon).in_words}", 0, rough_days(horizon), ORANGE))
    bars.reverse()
    marks: list[Mark] = [
        Line([(start, place), (end, place)], colour, width=12) for place, (_, start, end, colour) in enumerate(bars)
    ]
    marks.append(Line([(0, -0.5), (0, len(bars) - 0.5)], GREY, dashed=True))
    up = Axis.of_levels("", [title for title, *_ in bars])
    return plot(f"History, {date} and the outcome", across, up, marks, (390, ROW_HEIGHT * len(bars)))


def _derived(contract: Contract, report: ReportData) -> Iterator[Block]:
    rows = []
    for prefix, table in [("", contract), *((f"{name}: ", table) for name, table in contract.related.items())]:
        for column in table.columns:
            if isinstance(recipe := column.built, Derived):
                how = short(recipe.expression.text, LONGEST_EXPRESSION)
            elif isinstance(recipe, Distance) and column.name in report.result.inputs:
                start, end = (recipe.time, recipe.date) if recipe.ahead else (recipe.date, recipe.time)
                how = f"The days from {short(start)} to {short(end)}"
            else:
                continue
            rows.append([TableCell(short(prefix + column.name)), how])
    if rows:
        yield from folded(TableBlock(["Derived column", "Made as"], rows, "lp", style="stack"), "derived columns")
