"""The report of a monitoring check: what moved, what that did to the predictions, and what to do."""

from collections.abc import Iterator, Sequence

from ..measures.metrics import METRICS
from ..schemas.findings import Code
from ..schemas.monitoring import LEAST_ROWS, MOST_NAMED, Drift, Effect, MonitorResult, State
from ..schemas.secrets import hide_password
from .blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Card,
    Details,
    Document,
    Grid,
    Section,
    TableBlock,
    TableCell,
    Text,
    Tile,
    Tiles,
    Tone,
    Verdict,
    folded,
)
from .figures import class_name, count, decimal, format_figure, interval, listed, metric_title, number, percent, short
from .findings import list_findings
from .html import to_html
from .markdown import to_markdown
from .sections.bounds import describe_bounds
from .sections.fairness import describe_groups
from .sections.grades import describe_grades
from .trend import LONGEST_ALERT, describe_trend, level_title, moment

STATES: dict[State | None, TableCell] = {
    "wrong": TableCell("looks wrong", "scoring rejects the batch", "bad"),
    "moved": TableCell("moved", "enough to matter", "bad"),
    "confirmed": TableCell("moved", "as the outcomes confirm"),
    "calendar": TableCell("moved", "with the calendar"),
    "minor": TableCell("moved", "with little effect"),
    "steady": TableCell("steady", tone="quiet"),
}


def monitor_html(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    """`history` holds the latest checks, oldest first, and ends with `result`."""
    return to_html(_document(result, history))


def monitor_markdown(result: MonitorResult, history: Sequence[MonitorResult]) -> str:
    return to_markdown(_document(result, history))


def _document(result: MonitorResult, history: Sequence[MonitorResult]) -> Document:
    sections = [
        Section("What changed in the cases", list(_inputs(result)), "Inputs"),
        Section("How well the model does", list(_performance(result)), "Outcomes"),
        Section("Which way it is heading", list(describe_trend(history)), "Earlier checks"),
    ]
    if result.audit and result.fairness:
        groups = describe_groups(result.audit, result.fairness, result.target)
        sections.append(Section("How it treats each group", list(groups), "Fairness"))
    if result.findings:
        sections.append(Section("Odd cells and columns", list(list_findings(result.findings)), "Cells"))
    batch = short(hide_password(result.batch))
    facts = [f"Version {result.version}", batch, count(result.rows, "row"), f"{moment(result)} UTC"]
    title = f"{short(result.name)}: health check {result.number}"
    return Document(title, " · ".join(facts), list(_opening(result)), sections)


def _opening(result: MonitorResult) -> Iterator[Block]:
    if result.status == "too_few":
        yield Verdict("Too few", f"{count(result.rows, 'row is', 'rows are')} too few to judge", result.advice, "warn")
        return
    alerts = [Text(short(alert, LONGEST_ALERT), tone="bad") for alert in result.alerts[:MOST_NAMED]]
    if more := len(result.alerts) - len(alerts):
        alerts.append(Text(f"And {count(more, 'more alert')}."))
    if result.status == "healthy":
        blind = "Without outcomes, it could still be wrong in new ways. " * (result.performance.level is None)
        tone = "warn" if result.cautions else "good"
        yield Verdict("Healthy", "Nothing has moved that matters", f"{blind}{result.advice}", tone)
    else:
        yield Verdict("Alert", "These predictions may not be reliable", result.advice, "bad")
    if said := [*alerts, *(Text(caution, tone="warn") for caution in result.cautions)]:
        yield Bullets(said)
    yield Tiles(list(_tiles(result)))


def _tiles(result: MonitorResult) -> Iterator[Tile]:
    performance, name = result.performance, result.performance.metric
    if missing := [found.column for found in result.findings if found.code == Code.LAYOUT and found.column]:
        yield Tile(
            "Columns missing",
            f"{len(missing):,}",
            f"No row can be scored without {listed([short(name, 30) for name in missing], 3)}.",
        )
    elif result.drift:
        moved = [drift for drift in result.drift if drift.state != "steady"]
        yield Tile("Inputs that moved", f"{len(moved):,} of {len(result.drift):,}", _who_moved(moved))
    if level := performance.level:
        text = "Outcomes have left the predicted level." if level.departed else "Outcomes are near the predicted level."
        beside = [TableCell(level_figure(level.label, level.predicted), "Predicted")]
        yield Tile(level_title(level, result.target.name), level_figure(level.label, level.actual), text, beside)
    tested = [TableCell(format_figure(name, performance.holdout.value), "When tested")]
    if performance.realised is not None and performance.labelled_rows >= LEAST_ROWS:
        figure = format_figure(name, performance.realised)
        yield Tile(metric_title(name), figure, _meaning(result, name, performance.realised), tested)
    elif performance.estimated is not None:
        text = f"{_meaning(result, name, performance.estimated)} That is an estimate, until outcomes are known."
        yield Tile(f"{metric_title(name)}, expected", format_figure(name, performance.estimated), text, tested)
    else:
        unusable = any(drift.state == "wrong" for drift in result.drift) or performance.mean_prediction is None
        when = "the batch is mended and its" if unusable and result.alerts else "enough"
        yield Tile(metric_title(name), "Unknown", f"It is measured once {when} outcomes are known.", tested)


def _who_moved(moved: list[Drift]) -> str:
    groups = {
        "Cause of the alert": ("wrong", "moved"),
        "Borne out by the outcomes": ("confirmed",),
        "With the calendar": ("calendar",),
        "With little effect": ("minor",),
    }
    named = {
        title: listed([short(drift.column, 30) for drift in moved if drift.state in states], 3)
        for title, states in groups.items()
    }
    said = " ".join(f"{title}: {names}." for title, names in named.items() if names)
    return said or "The cases look like those that the model learned from."


def level_figure(label: str | None, value: float) -> str:
    return percent(value, 1) if label else number(value)


def _meaning(result: MonitorResult, name: str, value: float) -> str:
    metric, two = METRICS[name], result.target.kind.has_positive
    no, yes = (class_name(result.target.name, label) for label in (result.target.labels if two else ("", "")))
    sentence = metric.meaning if two else metric.meaning_of_many or metric.meaning
    share = percent(max(0.0, value))
    return sentence.format(share=share, amount=number(value), target=short(result.target.name), yes=yes, no=no)


def effect_text(effect: Effect | None) -> str:
    """The batch's mean prediction with only this input put back, and as it is."""
    if effect is None or effect.before is None:
        return ""
    return f"{level_figure(effect.label, effect.before)} → {level_figure(effect.label, effect.after)}"


def _inputs(result: MonitorResult) -> Iterator[Block]:
    if not result.drift:
        yield Text("No input of this batch could be compared.")
        return
    yield Text(
        "Each input is compared with the rows that the model learned from. Where one has moved, the batch is scored "
        "again with that input put back. The arrow runs from that mean prediction to the real one."
    )
    rows = [
        [
            TableCell(short(drift.column), short(drift.change, LONGEST_ALERT)),
            STATES[drift.state],
            TableCell(effect_text(drift.effect), _subject(drift.effect, result.target.name)),
            TableCell(decimal(drift.psi, 2), f"limit {decimal(drift.limit, 2)}", "quiet"),
        ]
        for drift in result.drift[:MOST_ROWS]
    ]
    note = "The shift is the population stability index (PSI): 0 is none, and past the limit it is more than chance."
    table = TableBlock(["Input", "State", "Mean prediction", "Shift"], rows, "plrr", note=note, style="stack")
    yield from folded(table, "inputs", len(result.drift))
    moved = [drift for drift in result.drift if drift.state != "steady"][:MOST_NAMED]
    cards = [_comparison(short(drift.column), drift) for drift in moved]
    if result.score_drift:
        cards.append(_comparison(_score_title(result), result.score_drift))
    yield Grid(cards)


def _subject(effect: Effect | None, target: str) -> str:
    return (
        ""
        if effect is None or effect.before is None
        else f"chance of {class_name(target, effect.label)}"
        if effect.label
        else short(target, 30)
    )


def _score_title(result: MonitorResult) -> str:
    target = result.target
    if not target.kind.is_ranked:
        return "The chance of the likeliest class"
    return f"The {short(target.kind.subject(target.name, target.positive), 100)}"


def _comparison(title: str, drift: Drift) -> Card:
    bins = [share for share in drift.bins if share.training or share.batch]
    top = max((max(share.training, share.batch) for share in bins), default=1)
    tone: Tone = "bad" if drift.state in ("wrong", "moved") else ""
    rows = [
        [
            short(share.label, 40),
            TableCell(percent(share.training), tone="quiet", bar=share.training / top),
            TableCell(percent(share.batch), tone=tone, bar=share.batch / top),
        ]
        for share in bins
    ]
    return Card(title, [TableBlock(["Share of rows", "In training", "In this batch"], rows, "lbb")])


def _performance(result: MonitorResult) -> Iterator[Block]:
    performance, name = result.performance, result.performance.metric
    if performance.note:
        yield Text(performance.note)
    tested = TableCell("When tested", "on rows that it had not seen")
    rows = [[tested, format_figure(name, performance.holdout.value), interval(name, performance.holdout)]]
    if performance.estimated is not None:
        expected = TableCell("Expected", "estimated from its probabilities")
        rows.append([expected, format_figure(name, performance.estimated), ""])
    if realised := performance.figures.get(name):
        measured = TableCell("Measured", f"on {count(performance.labelled_rows, 'outcome')} of this batch")
        rows.append([measured, format_figure(name, realised.value), interval(name, realised)])
    header = ["", metric_title(name), "Range by chance"]
    cards = [Card("Against the test", [TableBlock(header, rows)], _tested_meaning(result))]
    if level := performance.level:
        predicted, actual, low, high = (
            level_figure(level.label, value) for value in (level.predicted, level.actual, level.low, level.high)
        )
        header = ["", level_title(level, result.target.name), "Range by chance"]
        table = TableBlock(header, [["Predicted", predicted, ""], ["Actual", actual, f"{low} to {high}"]])
        cards.append(Card("Predicted and actual", [table], "A gap that is large, and more than chance, is an alert."))
    yield Grid(cards)
    if result.interval:
        yield from describe_bounds(result.interval)
    if result.grades:
        yield from describe_grades(result.grades, class_name(result.target.name, result.target.labels[1]))
    if performance.level is not None:
        figures = [
            [
                TableCell(metric_title(key), _meaning(result, key, figure.value or 0)),
                format_figure(key, figure.value),
                interval(key, figure),
            ]
            for key, figure in performance.figures.items()
        ]
        yield Details(
            "Every figure in this batch", [TableBlock(["Figure", "Measured", "Range by chance"], figures, "prr")]
        )


def _tested_meaning(result: MonitorResult) -> str:
    value = result.performance.holdout.value
    return "" if value is None else f"When tested: {_meaning(result, result.performance.metric, value)}"
