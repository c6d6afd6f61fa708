"""The report of a monitoring check: is the model still healthy, and which way is it heading?"""

from collections.abc import Iterator, Sequence

from ..schemas.monitoring import Drift, MonitorResult
from ..schemas.secrets import hide_password
from .blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Card,
    Document,
    Grid,
    Section,
    TableBlock,
    TableCell,
    Text,
    Tile,
    Tiles,
    Verdict,
    folded,
)
from .figures import count, decimal, format_figure, interval, listed, metric_title, percent, short
from .findings import list_findings
from .html import to_html
from .markdown import to_markdown
from .trend import describe_trend, moment

MOST_ALERTS = 8
MOST_COMPARED = 5
MOST_BINS = 14
LONGEST_ALERT = 400


def monitor_html(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    """`history` is oldest first, and ends with `result`."""
    return to_html(_document(result, history))


def monitor_markdown(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    return to_markdown(_document(result, history))


def _document(result: MonitorResult, history: Sequence[MonitorResult]) -> Document:
    sections = [
        Section("Which way it is heading", list(describe_trend(history)), "Trend"),
        Section("What changed in the cases", list(_drift(result)), "Drift"),
        Section("How well the model does", list(_performance(result)), "Performance"),
    ]
    if result.findings:
        sections.append(Section("Cells that break the contract", list(list_findings(result.findings)), "Contract"))
    facts = [
        f"Version {result.version}",
        short(hide_password(result.batch)),
        count(result.rows, "row"),
        f"{moment(result)} UTC",
    ]
    return Document(
        f"{short(result.name)}: health check {result.number}", " · ".join(facts), list(_opening(result)), sections
    )


def _opening(result: MonitorResult) -> Iterator[Block]:
    if result.status == "healthy":
        blind = (
            " No outcomes are known yet, so it could still be wrong in new ways."
            if result.performance.realised is None
            else ""
        )
        yield Verdict("Healthy", "Keep using the model", f"Nothing in this batch raised an alert.{blind}", "good")
    else:
        advice = "Check first that the batch is the right file, in the usual units. If the change is real, retrain."
        yield Verdict("Alert", "This batch needs a look", advice, "bad")
        alerts = [Text(short(alert, LONGEST_ALERT), tone="bad") for alert in result.alerts[:MOST_ALERTS]]
        more = len(result.alerts) - len(alerts)
        yield Bullets([*alerts, *([Text(f"And {count(more, 'more alert')}.")] if more else [])])
    yield Tiles(list(_tiles(result)))


def _tiles(result: MonitorResult) -> Iterator[Tile]:
    performance, name = result.performance, result.performance.metric
    watched = [own for own in result.drift if own.alerts]
    drifted = [short(own.column, 30) for own in watched if own.drifted]
    text = f"{listed(drifted, 3)}." if drifted else "The cases look like those that the model learned from."
    if watched:
        yield Tile("Inputs that drifted", f"{len(drifted):,} of {len(watched):,}", text)
    if score := result.score_drift:
        text = f"They are spread {'differently than' if score.drifted else 'much as'} in training."
        yield Tile(
            "The model's scores",
            "Shifted" if score.drifted else "Steady",
            text,
            [TableCell(decimal(score.psi), "PSI"), TableCell(decimal(score.limit), "Limit")],
        )
    tested = [TableCell(format_figure(name, performance.holdout.value), "When tested")]
    if performance.estimated is not None:
        text = "Expected from the model's own probabilities."
        yield Tile(f"{metric_title(name)}, estimated", format_figure(name, performance.estimated), text, tested)
    text = f"Measured on {count(performance.labelled_rows, 'row')} with a known outcome."
    figure = "Unknown" if performance.realised is None else format_figure(name, performance.realised)
    yield Tile(
        f"{metric_title(name)}, realised",
        figure,
        "Too few outcomes are known." if performance.realised is None else text,
        tested,
    )


def _drift(result: MonitorResult) -> Iterator[Block]:
    if not result.drift:
        yield Text("No input of this batch could be compared.")
        return
    yield Text(
        "The population stability index (PSI) says how far an input has moved from the training rows: 0 is not at "
        "all. The limit allows for chance, so a small batch has a higher one."
    )
    shown = result.drift[:MOST_ROWS]
    top = max((max(own.psi, own.limit) for own in shown), default=0) or 1
    rows = [
        [
            short(own.column),
            TableCell(decimal(own.psi), tone=_state(own).tone, bar=own.psi / top),
            decimal(own.limit),
            _state(own),
        ]
        for own in shown
    ]
    yield from folded(TableBlock(["Input", "PSI", "Limit", "State"], rows, "lbrl"), "inputs", len(result.drift))
    moved = [own for own in result.drift if own.drifted and own.alerts][:MOST_COMPARED] or result.drift[:1]
    cards = [_comparison(short(own.column), own) for own in moved if own.bins]
    if result.score_drift and result.score_drift.bins:
        cards.append(_comparison("The model's scores", result.score_drift))
    yield Grid(cards)


def _state(drift: Drift) -> TableCell:
    if drift.drifted and not drift.alerts:
        return TableCell("moved", "dates never alert", "quiet")
    return TableCell("drifted", tone="bad") if drift.drifted else TableCell("steady")


def _comparison(title: str, drift: Drift) -> Card:
    bins = [own for own in drift.bins if own.training or own.batch]
    largest = sorted(bins, key=lambda own: -abs(own.batch - own.training))[:MOST_BINS]
    top = max((max(own.training, own.batch) for own in bins), default=1)
    rows = [
        [
            short(own.label, 40),
            TableCell(percent(own.training), tone="quiet", bar=own.training / top),
            TableCell(percent(own.batch), tone=_state(drift).tone, bar=own.batch / top),
        ]
        for own in bins
        if own in largest
    ]
    caption = f"The {MOST_BINS} of {len(bins):,} bins that changed most." if len(bins) > MOST_BINS else ""
    return Card(title, [TableBlock(["", "In training", "In this batch"], rows, "lbb")], caption)


def _performance(result: MonitorResult) -> Iterator[Block]:
    performance, name = result.performance, result.performance.metric
    yield Text(performance.note)
    rows = [
        [
            TableCell("When tested", "on the holdout, with its 95% interval"),
            format_figure(name, performance.holdout.value),
            interval(name, performance.holdout),
        ]
    ]
    if performance.estimated is not None:
        rows.append(
            [TableCell("Estimated", "from the probabilities alone"), format_figure(name, performance.estimated), ""]
        )
    if performance.realised is not None:
        span = " to ".join(format_figure(name, own) for own in (performance.low, performance.high) if own is not None)
        rows.append(
            [
                TableCell("Realised", "in this batch, with its 99% interval"),
                format_figure(name, performance.realised),
                span,
            ]
        )
    cards = [Card("Against the test", [TableBlock(["", metric_title(name), "Interval"], rows)])]
    if performance.figures:
        figures = [
            [metric_title(key), format_figure(key, own.value), interval(key, own)]
            for key, own in performance.figures.items()
        ]
        cards.append(Card("Every figure in this batch", [TableBlock(["Metric", "Realised", "Interval"], figures)]))
    yield Grid(cards)
