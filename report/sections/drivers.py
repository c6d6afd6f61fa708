"""What drives the stored model, and in which direction."""

from collections.abc import Iterator, Sequence

from ...schemas.explanation import Driver
from ..blocks import FIRST_CARDS, MOST_ROWS, Block, Card, Grid, Heading, Local, TableBlock, TableCell, Text, folded
from ..charts import GREY, SMALL, Axis, Dots, Line, plot
from ..figures import LONGEST_TEXT, class_name, listed, number, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.DEPLOYMENT, 10)
def drivers(report: ReportData) -> Iterator[Block]:
    found, release = report.explanation.drivers, report.result.release
    yield Text(
        "The tested model was stored as it is. The drivers, rules and tree here describe it."
        if release and release.fit == "tested"
        else "After the test, the model was fitted once more on all rows and stored. The drivers, rules and tree here "
        "describe that refit. Every performance figure in this report comes from the holdout, before the refit."
    )
    yield Heading("What drives it")
    if not found:
        yield Text("No input moves the model's answer.")
        return
    rows = [
        [
            short(driver.column),
            TableCell(percent(driver.share), bar=driver.share / (found[0].share or 1)),
            short(driver.sentence, LONGEST_TEXT),
        ]
        for driver in found[:MOST_ROWS]
    ]
    header = ["Input", "Share of the effect", "Direction"]
    table = TableBlock(header, rows, "lbp", style="stack", local=int(report.reads_keys))
    yield from folded(table, "inputs", len(found))
    if strongest := listed(report.unproven[:FIRST_CARDS], FIRST_CARDS):
        text = (
            f"The strongest: {strongest}. One that is recorded or changed afterwards makes a model look better than "
            "it will be, and no test can tell. If there is one, add it to data.drop in the brief and run again."
        )
        yield Text(text, "Is each of these inputs known before the outcome?", "warn")
    if drawn := [driver for driver in report.strongest[:FIRST_CARDS] if driver.points]:
        reading = "The model's mean answer when every case is given that value. It shows a pattern, not a cause."
        yield Local(
            [
                Heading("The strongest, one at a time"),
                Text(reading),
                Grid([_effect(other, drawn, report.result.target) for other in drawn], 3),
            ]
        )


def _effect(driver: Driver, drawn: Sequence[Driver], target: str) -> Card:
    """All share one scale, so that a steeper line is a stronger effect."""
    outputs = [output for other in drawn for output in other.outputs]
    is_share = driver.label is not None
    title = f"Probability of {class_name(target, driver.label)}" if is_share else f"Predicted {short(target, 40)}"
    scale = Axis.over(title, [0, *outputs] if is_share else outputs, shares=is_share)
    if driver.direction == "levels":
        rows = [
            [short(level, 40), TableCell(percent(output) if is_share else number(output), bar=scale.share(output))]
            for level, output in zip(driver.points, driver.outputs, strict=True)
        ]
        return Card(short(driver.column), [TableBlock([title, ""], rows, "lb")])
    points = list(zip(driver.positions, driver.outputs, strict=False))
    across, marks = Axis.over("", driver.positions), [Line(points), Dots(points, radius=2.5)]
    for blank in driver.outputs[len(points) :]:  # it has no place among the values
        marks.insert(0, Line([(across.low, blank), (across.high, blank)], GREY, "When blank", dashed=True))
    return Card(short(driver.column), [plot(f"The effect of {short(driver.column)}", across, scale, marks, SMALL)])
