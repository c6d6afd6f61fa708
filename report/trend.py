"""Performance and drift over the batches checked so far."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ..measures.metrics import METRICS
from ..schemas.monitoring import Drift, MonitorResult
from ..schemas.secrets import hide_password
from .blocks import Block, Card, Chart, Grid, TableBlock, TableCell, Text, folded
from .charts import BLUE, GREY, ORANGE, Axis, Dots, Line, plot
from .charts.marks import Shape
from .figures import decimal, format_figure, metric_title, short

MOST_CHECKS = 40

Reading = Callable[[MonitorResult], float | None]


def moment(result: MonitorResult) -> str:
    return result.time[:16].replace("T", " ")


def describe_trend(history: Sequence[MonitorResult]) -> Iterator[Block]:
    if len(history) < 2:
        yield Text("This is the first check. The trend appears from the second.")
        return
    recent = history[-MOST_CHECKS:]
    alerts = sum(own.status == "alert" for own in recent)
    versions = " A line breaks where the version changed." if len({own.version for own in recent}) > 1 else ""
    yield Text(f"{alerts or 'None'} of the last {len(recent)} checks raised an alert.{versions}")
    yield Grid([Card("Performance", [_performance(recent)]), Card("Drift", [_drift(recent)])])
    header = ["Check", "Batch", "Version", "Rows", "Drifted inputs", "Worst PSI", "Estimated", "Realised", "Status"]
    rows = [_row(own) for own in reversed(recent)]
    yield from folded(TableBlock(header, rows, "llrrrrrrl", marked=0, style="stack"), "checks", len(history))


def _row(check: MonitorResult) -> list[str | TableCell]:
    performance = check.performance
    return [
        TableCell(str(check.number), moment(check)),
        short(hide_password(check.batch), 40),
        str(check.version),
        f"{check.rows:,}",
        f"{sum(own.drifted and own.alerts for own in check.drift):,}",
        decimal(_psi(_worst(check))),
        *(format_figure(performance.metric, own) for own in (performance.estimated, performance.realised)),
        TableCell(check.status, tone="bad" if check.status == "alert" else "good"),
    ]


def _worst(check: MonitorResult) -> Drift | None:
    return max((own for own in check.drift if own.alerts), key=lambda own: own.psi, default=None)


def _psi(drift: Drift | None) -> float | None:
    return None if drift is None else drift.psi


def _performance(checks: Sequence[MonitorResult]) -> Chart:
    metric = checks[-1].performance.metric

    def alike(read: Reading) -> Reading:
        """An earlier version may have had another metric, which has no place on this scale."""
        return lambda check: read(check) if check.performance.metric == metric else None

    marks = [
        *_series(checks, alike(lambda own: own.performance.realised), BLUE, "Realised"),
        *_series(checks, alike(lambda own: own.performance.estimated), ORANGE, "Estimated", "ring"),
        *_level(checks, alike(lambda own: own.performance.holdout.value), "When tested"),
    ]
    # The holdout's interval is in the range, so that noise within it does not fill the chart.
    holdout = checks[-1].performance.holdout
    values = [own for own in (holdout.low, holdout.high) if own is not None]
    up = Axis.over(
        metric_title(metric),
        [*values, *(y for own in marks for _, y in own.points)],
        shares=METRICS[metric].unit == "share",
    )
    return plot("Performance over the checks", _checks(checks), up, marks)


def _drift(checks: Sequence[MonitorResult]) -> Chart:
    marks = [
        *_series(checks, lambda own: _psi(_worst(own)), BLUE, "Worst input"),
        *_series(checks, lambda own: _psi(own.score_drift), ORANGE, "Scores", "ring"),
        *_level(checks, lambda own: worst.limit if (worst := _worst(own)) else None, "Limit"),
    ]
    up = Axis.over("PSI", [0, *(y for own in marks for _, y in own.points)])
    return plot("Drift over the checks", _checks(checks), up, marks)


def _checks(checks: Sequence[MonitorResult]) -> Axis:
    return Axis.of_levels("Check", [str(own.number) for own in checks])


def _by_version(checks: Sequence[MonitorResult], read: Reading) -> list[list[tuple[float, float]]]:
    runs = groupby(enumerate(checks), key=lambda own: own[1].version)
    return [[(place, value) for place, check in run if (value := read(check)) is not None] for _, run in runs]


def _series(
    checks: Sequence[MonitorResult], read: Reading, colour: str, label: str, shape: Shape = "dot"
) -> list[Line | Dots]:
    runs = _by_version(checks, read)
    points = [point for run in runs for point in run]
    return [*(Line(run, colour) for run in runs if run), Dots(points, colour, label if points else "", shape)]


def _level(checks: Sequence[MonitorResult], read: Reading, label: str) -> list[Line]:
    steps = [[(x + side, y) for x, y in run for side in (-0.5, 0.5)] for run in _by_version(checks, read) if run]
    return [Line(own, GREY, "" if place else label, dashed=True) for place, own in enumerate(steps)]
