"""The strongest words and levels each way. They are cells of the user's table, so only report.html has them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ...schemas.evidence import Strongest
from ..blocks import FIRST_CARDS, Block, Card, Grid, Heading, Local, TableBlock, TableCell, Text, folded
from ..figures import LONGEST_CLASS, class_name, number, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.DEPLOYMENT, 12)
def strongest(report: ReportData) -> Iterator[Block]:
    places = {driver.column: place for place, driver in enumerate(report.explanation.drivers)}
    inputs: dict[tuple[str, bool], list[Strongest]] = {}
    for found in sorted(report.evidence.strongest, key=lambda found: places.get(found.input, len(places))):
        if found.up or found.down:
            inputs.setdefault((found.input, found.are_words), []).append(found)
    cards = [
        Card(f"{'Words in' if are_words else 'Values of'} {short(name)}", list(_table(found, report)))
        for (name, are_words), found in list(inputs.items())[:FIRST_CARDS]
    ]
    if cards:
        reading = "As the last tested fit learned them, the strongest first. They show a pattern, not a cause."
        if any(found.rates for found in report.evidence.strongest):
            reading += " Small print gives a value's outcome, drawn towards the average where it has few rows."
        yield Local([Heading("The strongest words and values"), Text(reading), Grid(cards)])


def _table(found: Sequence[Strongest], report: ReportData) -> Iterator[Block]:
    if not report.kind.is_ranked:
        rows = [[short(each.label or "", LONGEST_CLASS), ", ".join(map(short, each.up))] for each in found]
        yield from folded(TableBlock(["Class", "Point to it"], rows, "lp", style="stack"), "classes")
        return
    [each] = found
    target, unit = report.result.target, percent if report.kind.has_classes else number
    subject = f"the chance of {class_name(target, each.label)}" if each.label else short(target, LONGEST_CLASS)

    def cell(name: str | None) -> TableCell:
        return TableCell(short(name or ""), unit(each.rates[name]) if name in each.rates else "")

    rows = [[cell(up), cell(down)] for up, down in zip_longest(each.up, each.down)]
    yield TableBlock([f"Raise {subject}", "Lower it"], rows, "ll")
