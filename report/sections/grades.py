"""The grades of risk, and how each turned out."""

from collections.abc import Iterator, Sequence

from ...schemas.grades import Grade
from ..blocks import Block, Heading, TableBlock, TableCell, Text
from ..figures import class_name, number, percent, short
from ..report_data import ReportData
from . import Phase, section


@section(Phase.EVALUATION, 45)
def grades(report: ReportData) -> Iterator[Block]:
    if report.result.grades:
        yield from describe_grades(report.result.grades, class_name(report.result.target, report.result.labels[1]))


def describe_grades(table: Sequence[Grade], positive: str) -> Iterator[Block]:
    yield Heading("How each grade turned out" if any(grade.actual is not None for grade in table) else "The grades")
    yield Text(
        f"A case gets the first grade whose limit covers its chance of {positive}. "
        "The actual rate should rise from grade to grade, and stay under each limit."
    )
    top = max(grade.share for grade in table)
    rows = [
        [
            short(grade.grade, 30),
            f"{number(100 * grade.up_to)}%",
            f"{grade.rows:,}",
            TableCell(percent(grade.share), bar=grade.share / top),
            "" if grade.predicted is None else percent(grade.predicted, 1),
            *_outcome(grade),
        ]
        for grade in table
    ]
    header = ["Grade", "Limit", "Rows", "Share of cases", "Predicted", "Actual", "Range by chance"]
    yield TableBlock(header, rows, "lrrbrrr", style="stack")


def _outcome(grade: Grade) -> list[str | TableCell]:
    if grade.actual is None:
        return ["", ""]
    rate = percent(grade.actual, 1)
    actual = TableCell(rate, "over its limit", "bad") if grade.exceeded else TableCell(rate)
    return [actual, f"{percent(grade.low, 1)} to {percent(grade.high, 1)}"]
