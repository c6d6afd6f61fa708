"""How often the bounds of each prediction held its outcome."""

from collections.abc import Iterator

from ...schemas.bounds import BoundsCheck, Cover
from ..blocks import Block, Heading, TableBlock, TableCell, Text
from ..figures import count, number, percent
from ..report_data import ReportData
from . import Phase, section

FIFTHS = ("Lowest fifth", "Second fifth", "Middle fifth", "Fourth fifth", "Highest fifth")


@section(Phase.EVALUATION, 55)
def bounds(report: ReportData) -> Iterator[Block]:
    if report.result.interval is not None:
        yield from describe_bounds(report.result.interval)


def describe_bounds(check: BoundsCheck) -> Iterator[Block]:
    yield Heading("How often the bounds hold")
    yield Text(
        f"Each prediction has a low and a high bound, wider where the model errs more, that should hold "
        f"{number(100 * check.level)}% of outcomes. They held {percent(check.cover.share)} of these "
        f"{count(check.cover.rows, 'case')}.{' That is clearly too few.' * check.too_narrow}",
        tone="bad" if check.too_narrow else "",
    )
    rows = [
        _row(name, cover, check.level)
        for name, cover in (*zip(FIFTHS, check.fifths, strict=False), ("All", check.cover))
    ]
    header = ["Predictions", "Cases", "Mean prediction", "From low to high", "Held", "Range by chance"]
    yield TableBlock(header, rows, marked=len(rows) - 1, style="stack")


def _row(name: str, cover: Cover, level: float) -> list[str | TableCell]:
    held = TableCell(percent(cover.share), tone="warn" if cover.high < level else "")
    chance = f"{percent(cover.low)} to {percent(cover.high)}"
    return [name, f"{cover.rows:,}", number(cover.predicted), number(cover.width), held, chance]
