"""Where the mistakes lie: case by case, by period and by segment."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import Breakdown, CaseAxis, CaseMap
from ..blocks import Block, Bullets, Card, Cell, Grid, Heading, Local, Table, Text
from ..charts import BLUE, GREY, ORANGE, Axis, Dots, plot
from ..figures import count, format_figure, metric_title, quoted, short
from ..losses import TITLES, loss_text, weak_slices, weakness
from ..report_data import ReportData
from . import Phase, section

MOST_NAMED = 6
FEW_CASES = 100


@section(Phase.EVALUATION, 60)
def weak_spots(report: ReportData) -> Iterator[Block]:
    evidence = report.evidence
    cards: list[Card | Local] = [Local([_case_map(evidence.cases, report)])] if evidence.cases else []
    breakdowns = [*filter(None, [evidence.periods]), *evidence.segments]
    weak = [Text(weakness(evidence, *own), tone="warn") for own in weak_slices(evidence)]
    if not breakdowns:
        weak = [Text("The holdout is too small, or too uniform, to compare its segments.")]
    elif not weak:
        weak = [Text("No segment or period does worse than the rest by more than chance explains.", tone="good")]
    more = f" {len(weak) - MOST_NAMED} more are marked below." if len(weak) > MOST_NAMED else ""
    caption = f"A segment is weak when it does clearly worse than the rest, beyond sampling error.{more}"
    yield Heading("Where it goes wrong")
    yield Grid([*cards, Card("Weak spots", [Bullets(weak[:MOST_NAMED])], caption)])
    if breakdowns:
        top = max(own.loss for breakdown in breakdowns for own in breakdown.slices) or 1
        if evidence.periods:
            yield _breakdown(evidence.periods, report, top)
        yield Grid([_breakdown(own, report, top) for own in evidence.segments], 3)


def _breakdown(breakdown: Breakdown, report: ReportData, top: float) -> Card:
    evidence, metric = report.evidence, report.result.metric
    by_period = breakdown is evidence.periods
    # Within a band of a strong input the run's metric misleads, but periods can be compared by it.
    with_figure = by_period and metric != evidence.loss
    rows = [
        [
            Cell(short(own.label, 50), "weak" if own.weak else "", "warn" if own.weak else ""),
            f"{own.rows:,}",
            Cell(loss_text(evidence, own.loss), tone="warn" if own.weak else "", bar=own.loss / top),
            *([format_figure(metric, own.figure)] if with_figure else []),
        ]
        for own in breakdown.slices
    ]
    header = ["", "Cases", TITLES[evidence.loss], *([metric_title(metric)] if with_figure else [])]
    title = f"By period ({short(breakdown.column)})" if by_period else f"By {short(breakdown.column)}"
    return Card(title, [Table(header, rows, "lrb")])


def _case_map(cases: CaseMap, report: ReportData) -> Card:
    right, missed, alarm = {
        "binary": ("Right", f"Missed {quoted(short(report.result.positive or '', 16))}", "False alarm"),
        "multiclass": ("Right", "Wrong", ""),
        "regression": ("The closest nine in ten", "Far too low", "Far too high"),
    }[report.result.task]
    points = [*cases.right, *cases.missed, *cases.false_alarms]
    radius = 2.5 if len(points) > FEW_CASES else 3.5
    marks = [
        Dots(cases.right, GREY, right, radius=radius - 0.5, opacity=0.7),
        Dots(cases.false_alarms, BLUE, alarm, "ring", radius),
        Dots(cases.missed, ORANGE, missed, "cross", radius),
    ]
    across, up = _axis(cases.across, [x for x, _ in points]), _axis(cases.up, [y for _, y in points])
    chart = plot("Right and wrong cases on the strongest inputs", across, up, marks, (390, 230))
    notes = []
    if cases.not_shown:
        notes.append(f"Shown are {len(points):,} of the {count(len(points) + cases.not_shown, 'holdout case')}.")
    if cases.across.clipped or cases.up.clipped:
        notes.append("Extreme values are drawn at the edge.")
    return Card("The mistakes, on the strongest inputs", [chart], " ".join(notes))


def _axis(axis: CaseAxis, values: Sequence[float]) -> Axis:
    return Axis.of_levels(axis.column, axis.levels) if axis.levels else Axis.over(axis.column, values)
