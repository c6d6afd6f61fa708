"""How well the probabilities rank the cases, and whether they can be taken at face value."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import Agreement, Decile
from ...schemas.kinds import ManyClasses, TwoClasses
from ..blocks import Block, Card, Details, Grid, Heading, TableBlock, TableCell
from ..charts import BLUE, GREY, ORANGE, Axis, Bars, Dots, Line, Mark, Note, plot
from ..figures import decimal, format_figure, percent
from ..report_data import ReportData
from . import Phase, section

HEADING = Heading("How good its probabilities are")
BY_CHANCE = Line([(0, 0), (1, 1)], GREY, "At random", dashed=True)


@section(Phase.EVALUATION, 50, ManyClasses)
def calibration(report: ReportData) -> Iterator[Block]:
    if groups := report.evidence.calibration:
        yield HEADING
        yield Grid([_calibration(groups, "Probability of the likeliest class", "Actually that class")])


@section(Phase.EVALUATION, 50, TwoClasses)
def curves(report: ReportData) -> Iterator[Block]:
    evidence, yes = report.evidence, report.yes
    cards = [_gains(evidence.deciles, yes), _lift(evidence.deciles, yes)] if evidence.deciles else []
    if evidence.roc:
        cards.append(_roc(report, yes))
    if evidence.calibration:
        cards.append(_calibration(evidence.calibration, "Predicted probability", f"Actually {yes}"))
    if cards:
        yield from (HEADING, Grid(cards))
    if evidence.deciles:
        rows = [
            [
                str(place),
                TableCell(percent(decile.rate, 1), bar=decile.rate),
                decimal(decile.lift, 2),
                percent(decile.caught, 1),
            ]
            for place, decile in enumerate(evidence.deciles, 1)
        ]
        yield Details(
            "Gains and lift by decile", [TableBlock(["Decile", f"Share of {yes}", "Lift", "Caught so far"], rows, "lb")]
        )


def _shares(title: str, top: float = 1.0) -> Axis:
    return Axis.over(title, [0, top], shares=True)


def _gains(deciles: Sequence[Decile], yes: str) -> Card:
    points = [(0.0, 0.0), *((decile.reached, decile.caught) for decile in deciles)]
    marks = [Line(points, BLUE, "This model"), BY_CHANCE, Dots(points[1:], radius=3)]
    chart = plot("Gains by decile", _shares("Cases looked at, likeliest first"), _shares(f"{yes} cases caught"), marks)
    third = deciles[2]
    return Card(
        "Gains",
        [chart],
        f"The likeliest {percent(third.reached)} of cases hold {percent(third.caught)} of all the {yes} ones.",
    )


def _lift(deciles: Sequence[Decile], yes: str) -> Card:
    lifts = [decile.lift for decile in deciles]
    marks: list[Mark] = [
        Bars([place - 0.5 for place in range(len(lifts) + 1)], lifts, BLUE, "This model", gap=8),
        Line([(-0.5, 1), (len(lifts) - 0.5, 1)], GREY, "At random", dashed=True),
        *(Note((place, lift), decimal(lift, 1)) for place, lift in enumerate(lifts)),
    ]
    across = Axis.of_levels("Tenths of the cases, likeliest first", [str(place + 1) for place in range(len(lifts))])
    chart = plot("Lift by decile", across, Axis.over("Times the average rate", [0, 1.05 * max(lifts)]), marks)
    return Card(
        "Lift",
        [chart],
        f"In the likeliest tenth, {percent(deciles[0].rate)} are {yes}: {decimal(lifts[0], 1)} times the average.",
    )


def _roc(report: ReportData, yes: str) -> Card:
    figures, no = report.result.holdout, report.no
    chosen = (1 - (figures["specificity"].value or 0), figures["recall"].value or 0)
    marks = [Line(report.evidence.roc, BLUE, "This model"), BY_CHANCE, Dots([chosen], ORANGE, "Threshold", radius=5)]
    chart = plot("ROC curve", _shares(f"{no} cases wrongly flagged"), _shares(f"{yes} cases caught"), marks)
    area = format_figure("roc_auc", figures["roc_auc"].value)
    return Card("ROC curve", [chart], f"The nearer to the top left corner, the better. The area under it is {area}.")


def _calibration(groups: Sequence[Agreement], said: str, happened: str) -> Card:
    points = [(group.predicted, group.actual) for group in groups]
    top = max(max(point) for point in points)
    marks = [Dots(points, BLUE, "Similar cases"), Line([(0, 0), (1, 1)], GREY, "Perfect", dashed=True), Line(points)]
    chart = plot("Calibration", _shares(said, top), _shares(happened, top), marks)
    predicted, actual = points[-1]
    example = f"Where the model said about {percent(predicted)}, it came true {percent(actual)} of the time."
    return Card("Calibration", [chart], f"Near the dashed line, a probability can be taken at face value. {example}")
