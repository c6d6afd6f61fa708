"""How far a predicted number lies from the actual one."""

from collections.abc import Iterator

from ...measures.outcome import ratio
from ...schemas.kinds import Number
from ..blocks import Block, Card, Grid, Heading, Local, TableBlock, Text
from ..charts import BLUE, GREY, ORANGE, Axis, Bars, Dots, Line, plot
from ..figures import count, decimal, number, short
from ..report_data import ReportData
from . import Phase, section

SIZE = (300, 180)


@section(Phase.EVALUATION, 50, Number)
def residuals(report: ReportData) -> Iterator[Block]:
    if (errors := report.evidence.residuals) is None:
        return
    target, sample = short(report.result.target, 40), errors.sample
    lean = (
        f" On average they are too {'low' if errors.mean > 0 else 'high'} by {number(abs(errors.mean))}."
        if errors.mean
        else ""
    )
    yield Heading("How far off it is")
    yield Text(
        f"Half of the predictions are within {number(errors.half_within)} of the actual {target}, and nine in ten "
        f"within {number(errors.most_within)}.{lean}"
    )
    values = [value for point in sample for value in point]
    across, up = Axis.over("Predicted", values), Axis.over(f"Actual {target}", values)
    perfect = Line([(across.low, across.low), (across.high, across.high)], GREY, "Perfect", dashed=True)
    groups = [(group.predicted, group.actual) for group in report.evidence.calibration]
    means = [Line(groups, ORANGE, "Mean")] if groups else []
    fit = plot(
        "Actual against predicted",
        across,
        up,
        [Dots(sample, BLUE, "Case", radius=2.2, opacity=0.5), perfect, *means],
        SIZE,
    )

    left = [(predicted, actual - predicted) for predicted, actual in sample]
    across = Axis.over("Predicted", (x for x, _ in left))
    zero = Line([(across.low, 0), (across.high, 0)], GREY, dashed=True)
    up = Axis.over("Actual less predicted", [0, *(y for _, y in left)])
    spread = plot("Residuals", across, up, [Dots(left, BLUE, radius=2.2, opacity=0.5), zero], SIZE)

    edges, counts = errors.histogram.edges, errors.histogram.counts
    across, up = Axis.over("Actual less predicted", edges), Axis.over("Cases", [0, 5, *counts])
    sizes = plot("Histogram of residuals", across, up, [Bars(edges, counts)], SIZE)
    shown = f"Shown are {len(sample):,} of the {count(report.result.rows.holdout, 'holdout case')}."
    cards = [
        Card("Actual against predicted", [fit], f"The nearer to the dashed line, the better. {shown}"),
        Card(
            "Residuals", [spread], "An even band around 0 is healthy. A funnel or a bend shows where it is less sure."
        ),
        Card("The sizes of the errors", [sizes], "The outermost bars also hold all larger errors."),
    ]
    yield Local([Grid(cards, 3)])


@section(Phase.EVALUATION, 48, Number)
def actual_against_expected(report: ReportData) -> Iterator[Block]:
    if not (groups := report.evidence.expected):
        return
    target, places = short(report.result.target, 40), [str(place) for place in range(1, len(groups) + 1)]
    if report.contract and (exposure := report.contract.named("exposure")):
        target += f" per unit of {short(exposure[0], 40)}"
    expected, actual = (
        list(enumerate(side)) for side in zip(*((group.predicted, group.actual) for group in groups), strict=True)
    )
    marks = [Line(expected, BLUE, "Expected"), Dots(actual, ORANGE, "Actual")]
    up = Axis.over("", [0, *(value for _, value in expected + actual)])
    chart = plot("Actual against expected", Axis.of_levels("Groups of cases, lowest expected first", places), up, marks)
    rows = [
        [
            place,
            f"{group.rows:,}",
            number(group.predicted),
            number(group.actual),
            decimal(float(ratio(group.actual, group.predicted)), 2),
        ]
        for place, group in zip(places, groups, strict=True)
    ]
    yield Heading("Actual against expected")
    yield Grid(
        [
            Card(
                f"Mean {target}",
                [chart],
                "Dots near the line mean that the level is right. A steep line tells cases apart.",
            ),
            Card("By group", [TableBlock(["Group", "Rows", "Expected", "Actual", "Actual ÷ expected"], rows)]),
        ]
    )
