"""The points card, when it is the model."""

from collections.abc import Iterator
from itertools import groupby

from ...schemas.card import CardBin
from ..blocks import Block, Card, Grid, Heading, Local, TableBlock, TableCell, Text
from ..figures import LONGEST_TEXT, decimal, number, percent, short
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
