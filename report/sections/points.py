"""The points card, when it is the model."""

import math
from collections.abc import Iterator
from itertools import groupby

from ...schemas.card import CardBin, PointsCard
from ..blocks import Block, Card, Grid, Heading, Local, TableBlock, TableCell, Text
from ..figures import LONGEST_CLASS, LONGEST_TEXT, decimal, number, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.DEPLOYMENT, 15)
def points(report: ReportData) -> Iterator[Block]:
    if (card := report.explanation.card) is None:
        return
    inputs = [(name, list(bins)) for name, bins in groupby(card.bins, key=lambda part: part.input)]
    blocks = [
        Heading("The points card"),
        Text(
            "The card is the model. A case falls in one bin of each input, and its score is the sum of their points. "
            f"{number(card.base, 6)} points stand for odds of {number(card.odds, 6)} to 1 against {report.yes}, and "
            f"every {number(card.double, 6)} more double those odds."
        ),
        *_limits(card, report),
        Grid([_input(name, bins) for name, bins in inputs]),
        Text(
            f"The rate is the share of {report.yes} cases. Weight of evidence (WoE) is above 0 where they are rarer "
            "than overall. Information value (IV) says how well an input parts the classes on its own: under 0.02 is "
            "little, and over 0.3 is much. Points are fitted together, so they need not follow the WoE. "
            "“crispflow export --format points” prints the card as CSV.",
            tone="quiet",
        ),
    ]
    yield from [Local(blocks)] if report.reads_keys else blocks


def _limits(card: PointsCard, report: ReportData) -> Iterator[Block]:
    """The threshold and the grades in points, so that a case can be decided with the card alone."""
    if (cut := report.chosen_cut) and cut.threshold is not None and 0 < cut.threshold < 1:
        most = math.floor(_points_at(cut.threshold, card))
        text = (
            f"Flag a case as {report.yes} at {most:,} points or fewer: a chance of {percent(cut.threshold, 1)} or more."
        )
        yield Text(text, "The cut-off.")
    elif cut and cut.threshold is None:
        yield Text("There is none in points, since each case is decided by its own costs.", "The cut-off.")
    if not (grades := report.result.grades):
        return
    least = [math.ceil(_points_at(grade.up_to, card)) if grade.up_to < 1 else None for grade in grades]
    rows = [
        [short(grade.grade, LONGEST_CLASS), _range(low, above), f"{number(100 * grade.up_to)}%"]
        for grade, low, above in zip(grades, least, [None, *least], strict=False)
    ]
    yield TableBlock(["Grade", "Points", "Highest chance"], rows)


def _points_at(chance: float, card: PointsCard) -> float:
    return round(card.base + card.double * math.log2((1 - chance) / chance / card.odds), 9)


def _range(least: int | None, above: int | None) -> str:
    """`above` is where the next better grade begins."""
    if above is None:
        return "any" if least is None else f"{least:,} or more"
    if least is None:
        return f"{above - 1:,} or fewer"
    return f"{least:,} to {above - 1:,}" if least < above else "none"


def _input(name: str, bins: list[CardBin]) -> Card:
    rows = [
        [
            short(part.bin, LONGEST_TEXT),
            f"{part.rows:,}",
            percent(part.rate, 1),
            decimal(part.woe, 2),
            decimal(part.iv),
            TableCell(str(part.points), heat=0.2),
        ]
        for part in bins
    ]
    table = TableBlock(["Bin", "Rows", "Rate", "WoE", "IV", "Points"], rows)
    return Card(f"{short(name)} (information value {decimal(sum(part.iv for part in bins))})", [table])
