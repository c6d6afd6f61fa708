"""Where the mistakes lie: case by case, by period and by segment."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import Breakdown, CaseAxis, CaseMap, Evidence, Slice
from ..blocks import FIRST_CARDS, Block, Bullets, Card, Grid, Heading, Local, TableBlock, TableCell, Text
from ..charts import BLUE, GREY, ORANGE, Axis, Dots, plot
from ..figures import count, format_figure, metric_title, number, percent, short
from ..report_data import ReportData
from . import Phase, section

CASES = 1000
TITLES = {"misclassification": "Wrong", "cost": "Cost per 1,000", "mae": "Mean error"}


@section(Phase.EVALUATION, 60)
def weak_spots(report: ReportData) -> Iterator[Block]:
    evidence = report.evidence
    cards: list[Card | Local] = [Local([_case_map(evidence.cases, report)])] if evidence.cases else []
    breakdowns = [*filter(None, [evidence.by_key, evidence.periods]), *evidence.segments]
    weak = [Text(weakness(evidence, *pair), tone="warn") for pair in weak_slices(evidence)]
    if not breakdowns:
        weak = [Text("The holdout is too small, or too uniform, to compare its segments.")]
    elif not weak:
        weak = [Text("No segment or period does worse than the rest by more than chance explains.", tone="good")]
    more = f" {len(weak) - FIRST_CARDS} more are marked below." if len(weak) > FIRST_CARDS else ""
    caption = f"A segment is weak when it does clearly worse than the rest, beyond sampling error.{more}"
    yield Heading("Where it goes wrong")
    yield Grid([*cards, Card("Weak spots", [Bullets(weak[:FIRST_CARDS])], caption)])
    if breakdowns:
        top = max(part.loss for breakdown in breakdowns for part in breakdown.slices) or 1
        yield from (
            _breakdown(breakdown, report, top) for breakdown in (evidence.by_key, evidence.periods) if breakdown
        )
        yield Grid([_breakdown(breakdown, report, top) for breakdown in evidence.segments], 3)


def _breakdown(breakdown: Breakdown, report: ReportData, top: float) -> Card:
    evidence, metric = report.evidence, report.result.metric
    by_period = breakdown is evidence.periods
    # Within a band of a strong input the run's metric misleads, but periods and keys can be compared by it.
    with_figure = (by_period or breakdown is evidence.by_key) and metric != evidence.loss
    rows = [
        [
            TableCell(short(part.label, 50), "weak" if part.weak else "", "warn" if part.weak else ""),
            f"{part.rows:,}",
            TableCell(_loss_text(evidence, part.loss), tone="warn" if part.weak else "", bar=part.loss / top),
            *([format_figure(metric, part.figure)] if with_figure else []),
        ]
        for part in breakdown.slices
    ]
    header = ["", "Cases", TITLES[evidence.loss], *([metric_title(metric)] if with_figure else [])]
    title = f"By period ({short(breakdown.column)})" if by_period else f"By {short(breakdown.column)}"
    return Card(title, [TableBlock(header, rows, "lrb")])


def _case_map(cases: CaseMap, report: ReportData) -> Card:
    right, missed, alarm = {
        "binary": ("Right", f"Missed {report.yes}", "False alarm"),
        "multiclass": ("Right", "Wrong", ""),
        "regression": ("The closest nine in ten", "Far too low", "Far too high"),
    }[report.result.task]
    points = [*cases.right, *cases.missed, *cases.false_alarms]
    marks = [
        Dots(cases.right, GREY, right, radius=2, opacity=0.7),
        Dots(cases.false_alarms, BLUE, alarm, "ring", radius=2.5),
        Dots(cases.missed, ORANGE, missed, "cross", radius=2.5),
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


def _loss_text(evidence: Evidence, loss: float | None) -> str:
    if evidence.loss == "misclassification":
        return percent(loss)
    return number(CASES * loss if evidence.loss == "cost" and loss is not None else loss)


def weak_slices(evidence: Evidence) -> list[tuple[Breakdown, Slice]]:
    """The one with the most excess loss first."""
    breakdowns = [*filter(None, [evidence.by_key, evidence.periods]), *evidence.segments]
    weak = [(breakdown, part) for breakdown in breakdowns for part in breakdown.slices if part.weak]
    return sorted(weak, key=lambda pair: -pair[1].rows * (pair[1].loss - (pair[1].loss_in_rest or 0)))


def weakness(evidence: Evidence, breakdown: Breakdown, weak: Slice) -> str:
    loss, rest = _loss_text(evidence, weak.loss), _loss_text(evidence, weak.loss_in_rest)
    effect = {
        "misclassification": f"it is wrong {loss} of the time",
        "cost": f"its decisions cost {loss} per 1,000",
        "mae": f"it is off by {loss} on average",
    }[evidence.loss]
    where = f"{short(breakdown.column)} is {short(weak.label)} ({count(weak.rows, 'row')})"
    return f"Where {where}, {effect}, against {rest} elsewhere."
