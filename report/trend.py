"""Outcomes and performance over the latest checks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from ..measures.metrics import METRICS
from ..schemas.monitoring import LEAST_ROWS, RECENT_CHECKS, Level, MonitorResult
from ..schemas.secrets import hide_password
from .blocks import Block, Card, Chart, Grid, TableBlock, TableCell, Text, folded
from .charts import BLUE, GREY, ORANGE, Axis, Dots, Line, plot
from .charts.marks import Point, Shape
from .figures import class_name, format_figure, metric_title, short

LONGEST_ALERT = 500

Reading = Callable[[MonitorResult], float | None]


def moment(result: MonitorResult) -> str:
    return result.time[:16].replace("T", " ")


def level_title(level: Level, target: str) -> str:
    return f"Share of {class_name(target, level.label)}" if level.label else f"Mean {short(target, 40)}"


def describe_trend(history: Sequence[MonitorResult]) -> Iterator[Block]:
    if len(history) < 2:
        yield Text("This is the first check. The trend appears from the second.")
        return
    recent = history[-RECENT_CHECKS:]
    alerts = sum(check.status == "alert" for check in recent)
    yield Text(
        f"{alerts or 'None'} of the last {len(recent)} checks raised an alert. "
        "A line breaks where a check had too few outcomes, or the version changed."
    )
    cards = [Card("Performance", [_performance(recent)])]
    if any(_mean_prediction(check, recent[-1]) is not None for check in recent):
        cards.insert(
            0, Card("Mean prediction", [_predictions(recent)], "It needs no outcomes, so drift shows here first.")
        )
    if levelled := [check for check in recent if check.performance.level]:
        cards.append(Card("Predicted and actual", [_levels(recent, levelled[-1])]))
    yield Grid(cards)
    header = ["Check", "Batch", "Version", "Rows", "Inputs moved", "Measured", "Result"]
    table = TableBlock(header, [_row(check) for check in reversed(recent)], "llrrrrp", marked=0, style="stack")
    yield from folded(table, "checks", history[-1].number)


def _row(check: MonitorResult) -> list[str | TableCell]:
    metric, measured = check.performance.metric, _measured(check)
    if check.alerts:
        cause, *others = check.alerts
        more = f" And {len(others):,} more." if others else ""
        verdict = TableCell("alert", short(cause, LONGEST_ALERT) + more, "bad")
    else:
        verdict = TableCell("healthy", tone="good") if check.status == "healthy" else TableCell("too few to judge")
    return [
        TableCell(str(check.number), moment(check)),
        short(hide_password(check.batch), 40),
        str(check.version),
        f"{check.rows:,}",
        f"{sum(drift.state in ('wrong', 'moved', 'confirmed') for drift in check.drift):,}" if check.drift else "",
        "" if measured is None else TableCell(format_figure(metric, measured), metric_title(metric)),
        verdict,
    ]


def _measured(check: MonitorResult) -> float | None:
    return check.performance.realised if check.performance.labelled_rows >= LEAST_ROWS else None


def _mean_prediction(check: MonitorResult, latest: MonitorResult) -> float | None:
    return check.performance.mean_prediction if check.target == latest.target else None


def _predictions(checks: Sequence[MonitorResult]) -> Chart:
    target, read = checks[-1].target, partial(_mean_prediction, latest=checks[-1])
    alerts = [(place, y) for place, check in enumerate(checks) if check.alerts and (y := read(check)) is not None]
    marks = [*_series(checks, read, BLUE, "Predicted"), Dots(alerts, ORANGE, "Alert" * bool(alerts), "ring", radius=7)]
    title = f"Mean {short(target.kind.subject(target.name, target.positive), 50)}"
    up = Axis.over(title, [0, *_heights(marks)], shares=target.kind.has_classes)
    return plot("The mean prediction over the checks", _checks(checks), up, marks)


def _performance(checks: Sequence[MonitorResult]) -> Chart:
    metric, holdout = checks[-1].performance.metric, checks[-1].performance.holdout

    def alike(read: Reading) -> Reading:
        """An earlier version may have had another metric, which has no place on this scale."""
        return lambda check: read(check) if check.performance.metric == metric else None

    tested = _runs(checks, alike(lambda check: check.performance.holdout.value))
    steps = ([(x + side, y) for x, y in run for side in (-0.5, 0.5)] for run in tested)
    marks = [
        *_series(checks, alike(_measured), BLUE, "Measured"),
        _series(checks, alike(lambda check: check.performance.estimated), ORANGE, "Expected", "ring")[-1],
        *(Line(step, GREY, "" if place else "When tested", dashed=True) for place, step in enumerate(steps)),
    ]
    # The holdout's interval is in the range, so that noise within it does not fill the chart.
    values = [*(end for end in (holdout.low, holdout.high) if end is not None), *_heights(marks)]
    up = Axis.over(metric_title(metric), values, shares=METRICS[metric].unit == "share")
    return plot("Performance over the checks", _checks(checks), up, marks)


def _levels(checks: Sequence[MonitorResult], latest: MonitorResult) -> Chart:
    shown = latest.performance.level
    assert shown is not None

    def alike(read: Callable[[Level], float]) -> Reading:
        def reading(check: MonitorResult) -> float | None:
            level = check.performance.level
            return read(level) if level and (check.target, level.label) == (latest.target, shown.label) else None

        return reading

    marks = [
        *_series(checks, alike(lambda level: level.actual), BLUE, "Actual"),
        *_series(checks, alike(lambda level: level.predicted), ORANGE, "Predicted", "ring"),
    ]
    up = Axis.over(level_title(shown, latest.target.name), [0, *_heights(marks)], shares=shown.label is not None)
    return plot("Predicted and actual level over the checks", _checks(checks), up, marks)


def _heights(marks: Sequence[Line | Dots]) -> list[float]:
    return [y for mark in marks for _, y in mark.points]


def _checks(checks: Sequence[MonitorResult]) -> Axis:
    return Axis.of_levels("Check", [str(check.number) for check in checks])


def _runs(checks: Sequence[MonitorResult], read: Reading) -> list[list[Point]]:
    """Neighbouring checks of one version that all have the figure."""
    runs = groupby(range(len(checks)), key=lambda place: (checks[place].version, read(checks[place]) is None))
    return [[(place, read(checks[place]) or 0.0) for place in run] for (_, absent), run in runs if not absent]


def _series(
    checks: Sequence[MonitorResult], read: Reading, colour: str, label: str, shape: Shape = "dot"
) -> list[Line | Dots]:
    runs = _runs(checks, read)
    points = [point for run in runs for point in run]
    return [*(Line(run, colour) for run in runs if len(run) > 1), Dots(points, colour, label if points else "", shape)]
