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
        tables = [_table(name, contract, report) for name, link in links.items() if link.of not in links]
        yield Branch("The rows to learn from", "", count(report.result.rows.read, "row"), children=tables)
    facts = Bullets([*_rows(built, outcome, links), *_limits(links), *_undated(contract)])
    if any(link.history for link in links.values()):
        horizon = outcome.within if outcome else report.brief.data.horizon
        date = "the as-of date" if outcome else short(built.time or "the row's time", 30)
        caption = f"No input reads an event at or after {date}."
        yield Grid(
            [Card("What each row may know", [_timeline(links, horizon, date)], caption), Card("The rules", [facts])]
        )
    else:
        yield facts
    yield from _summaries(contract, report)
    yield from _derived(contract, report)
    yield Heading("How its columns were prepared")


def _table(name: str, contract: Contract, report: ReportData) -> Branch:
    """With its children, and the lookups that describe its rows."""
    table, link = contract.related[name], _link(contract.related[name])
    gave = [
        column.name
        for column in contract.columns
        if isinstance(column.built, Joined | Summary) and column.built.table == name
    ]
    if dated := link.history or link.spells:
        size = (
            f"{count(link.rows, 'event' if link.history else 'spell')}, {dated.first:%Y-%m-%d} to {dated.last:%Y-%m-%d}"
        )
    else:
        size = f"{count(link.rows, 'row')}, undated"
    gift = count(len(gave), "summary", "summaries") if link.history or link.summarised else count(len(gave), "column")
    used = f", {len(set(gave) & set(report.result.inputs)):,} used" if contract is report.contract else ""
    detail = f"{size}. Matches {percent(link.matched)} of the rows. Gave {gift}{used}."
    children = [_table(child, contract, report) for child, its in contract.related.items() if _link(its).of == name]
    children += [_table(lookup, table, report) for lookup in table.related if lookup != link.of]
    key = _link(table.related[link.of]).key if link.of else link.key
    by = f"by {listed([short(part, 40) for part in key])}"
    if children:  # only a leaf shows its outcome
        return Branch(f"{short(name, 40)}, {by}", "", detail, children=children)
    return Branch(by, short(name, 40), detail)


def _link(table: Contract) -> Link:
    assert table.link
    return table.link


def _rows(built: Building, outcome: Measured | None, links: dict[str, Link]) -> Iterator[Text]:
    if outcome:
        dates = f", from {built.dates[0]:%Y-%m-%d} to {built.dates[-1]:%Y-%m-%d}" if built.dates else ""
        every, who = Span.parse(outcome.every).in_words, short(outcome.aim.who)
        if spells := links[outcome.table].spells:
            which = f"is live then: after {short(spells.start)}, and not after {short(spells.end)}"
        else:
            recently = f"in the {Span.parse(outcome.active).in_words} " if outcome.active else ""
            which = f"has had {short(outcome.table)} {recently}before then" + ", and has not left" * outcome.ends
        yield Text(f"As-of dates {every} apart{dates}, with a row for each {who} that {which}.", "Rows.")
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
        if link.history and link.history.delay and not link.of:
            delay = Span.parse(link.history.delay).in_words
            yield Text(f"An event counts only {delay} after it happened, when it has arrived.", f"{short(name)}.")


def _undated(contract: Contract) -> Iterator[Text]:
    def names(table: Contract) -> Iterator[str]:
        for name, related in table.related.items():
            if name not in contract.related or (table is contract and _link(related).history is None):
                yield name
            yield from names(related)

    if undated := list(map(short, dict.fromkeys(names(contract)))):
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


def _summaries(contract: Contract, report: ReportData) -> Iterator[Block]:
    rows = [
        [TableCell(short(column.name, LONGEST_EXPRESSION)), short(column.built.description, LONGEST_EXPRESSION)]
        for column in contract.columns
        if isinstance(column.built, Summary) and column.name in report.result.inputs
    ]
    if rows:
        title = f"For each {short(report.outcome.aim.who)}" if report.outcome else "For each row"
        yield from folded(TableBlock(["Summary that the model reads", title], rows, "lp", style="stack"), "summaries")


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
