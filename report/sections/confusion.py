"""Actual classes against predicted ones."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import ClassFigures
from ...schemas.kinds import ManyClasses, TwoClasses
from ..blocks import FIRST_FEW, MOST_ROWS, Block, Heading, TableBlock, TableCell, Text, folded
from ..figures import LONGEST_CLASS, count, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section

MOST_CLASSES = 10
TWO_CLASS_NAMES = (("rightly cleared", "false alarms"), ("missed", "caught"))


@section(Phase.EVALUATION, 20, TwoClasses)
def two_classes(report: ReportData) -> Iterator[Block]:
    matrix, codes = report.result.confusion or (), (1, 0)
    names = [quoted(short(label, LONGEST_CLASS)) for label in report.result.labels]
    rows = [
        [
            f"Actually {names[actual]}",
            *(
                _cell(matrix[actual][said], matrix[actual], said == actual, TWO_CLASS_NAMES[actual][said])
                for said in codes
            ),
        ]
        for actual in codes
    ]
    yield from _right_and_wrong(matrix, report)
    yield TableBlock(["", *(f"Predicted {names[code]}" for code in codes)], rows, style="matrix")


@section(Phase.EVALUATION, 20, ManyClasses)
def many_classes(report: ReportData) -> Iterator[Block]:
    matrix = report.result.confusion or ()
    yield from _right_and_wrong(matrix, report)
    yield _matrix(matrix, report.result.labels)
    yield Heading("Each class, the weakest first")
    yield from _classes(report.evidence.classes)


def _right_and_wrong(matrix: Sequence[Sequence[int]], report: ReportData) -> Iterator[Block]:
    right, cases = sum(line[code] for code, line in enumerate(matrix)), count(report.cases, "case")
    text = f"Of {cases}, the model got {right:,} right and {report.cases - right:,} wrong."
    if report.evidence.weighted:
        text = (
            f"The model got {percent(report.result.holdout['accuracy'].value, 1)} right. Each row counts by its "
            f"weight, so these are not counts of rows, but what {cases} of the population would give."
        )
    yield Heading("Right and wrong on the holdout")
    yield Text(text)


def _cell(rows: int, line: Sequence[int], is_right: bool, name: str = "") -> TableCell:
    share = (0.15 + 0.85 * rows / sum(line)) if rows else 0
    return TableCell(f"{rows:,}", name, "" if rows else "quiet", heat=share if is_right else -share)


def _matrix(matrix: Sequence[Sequence[int]], labels: Sequence[str]) -> TableBlock:
    codes, note = sorted(sorted(range(len(labels)), key=lambda code: -sum(matrix[code]))[:MOST_CLASSES]), ""
    if len(codes) < len(labels):
        note = f"Shown are the {len(codes)} commonest of the {len(labels):,} classes. result.json has the whole matrix."
    names = header = [short(labels[code], LONGEST_CLASS) for code in codes]
    if len(codes) > FIRST_FEW:  # numbered, to fit a phone
        header = [f"({place})" for place in range(1, len(codes) + 1)]
        names = [f"{place} {name}" for place, name in zip(header, names, strict=True)]
    rows = []
    for name, actual in zip(names, codes, strict=True):
        line = matrix[actual]
        cells = [_cell(line[said], line, said == actual) for said in codes]
        elsewhere = sum(line) - sum(line[said] for said in codes)
        rows.append([name, *cells, *([_cell(elsewhere, line, False)] if note else [])])
    return TableBlock(["Actual ↓ Predicted →", *header, *(["other"] if note else [])], rows, note=note, style="matrix")


def _classes(classes: Sequence[ClassFigures]) -> Iterator[Block]:
    rows = [
        [
            short(figures.label),
            f"{figures.rows:,}",
            TableCell(percent(figures.recall), bar=figures.recall),
            percent(figures.precision),
            short(figures.mistaken_for or ""),
        ]
        for figures in classes[:MOST_ROWS]
    ]
    header = ["Class", "Cases", "Found (recall)", "Right when named (precision)", "Most often taken for"]
    return folded(TableBlock(header, rows, "lrbrl", style="stack"), "classes", len(classes))
