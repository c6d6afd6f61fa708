"""Actual classes against predicted ones."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import ClassFigures
from ..blocks import MOST_ROWS, Block, Heading, TableBlock, TableCell, Text, folded
from ..figures import LONGEST_CLASS, count, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section

MOST_CLASSES = 10
MOST_NAMED_COLUMNS = 4  # more are numbered, to fit a phone
TWO_CLASS_NAMES = (("rightly cleared", "false alarms"), ("missed", "caught"))


@section(Phase.EVALUATION, 20)
def confusion(report: ReportData) -> Iterator[Block]:
    matrix, labels = report.result.confusion, report.result.labels
    if matrix is None:
        return
    right, cases = sum(line[code] for code, line in enumerate(matrix)), count(report.cases, "case")
    text = f"Of {cases}, the model got {right:,} right and {report.cases - right:,} wrong."
    if report.evidence.weighted:
        text = (
            f"The model got {percent(report.result.holdout['accuracy'].value, 1)} right. Each row counts by its "
            f"weight, so these are not counts of rows, but what {cases} of the population would give."
        )
    yield Heading("Right and wrong on the holdout")
    yield Text(text)
    yield _matrix(matrix, labels)
    if report.evidence.classes:
        yield Heading("Each class, the weakest first")
        yield from _classes(report.evidence.classes)


def _matrix(matrix: Sequence[Sequence[int]], labels: Sequence[str]) -> TableBlock:
    codes, note = [1, 0] if len(labels) == 2 else list(range(len(labels))), ""
    if len(codes) > MOST_CLASSES:
        codes = sorted(sorted(codes, key=lambda code: -sum(matrix[code]))[:MOST_CLASSES])
        note = (
            f"Shown are the {MOST_CLASSES} commonest of the {len(labels):,} classes. result.json has the whole matrix."
        )

    def cell(actual: int, rows: int, predicted: int | None) -> TableCell:
        name = TWO_CLASS_NAMES[actual][predicted] if len(labels) == 2 and predicted is not None else ""
        share = (0.15 + 0.85 * rows / sum(matrix[actual])) if rows else 0
        return TableCell(f"{rows:,}", name, "" if rows else "quiet", heat=share if actual == predicted else -share)

    if len(labels) == 2:
        names = {code: quoted(short(labels[code], LONGEST_CLASS)) for code in codes}
        rows = [
            [f"Actually {names[code]}", *(cell(code, matrix[code][said], said) for said in codes)] for code in codes
        ]
        return TableBlock(["", *(f"Predicted {name}" for name in names.values())], rows, style="matrix")
    names = header = [short(labels[code], LONGEST_CLASS) for code in codes]
    if len(codes) > MOST_NAMED_COLUMNS:
        header = [f"({place})" for place in range(1, len(codes) + 1)]
        names = [f"{place} {name}" for place, name in zip(header, names, strict=True)]
    rows = []
    for name, actual in zip(names, codes, strict=True):
        line = [cell(actual, matrix[actual][predicted], predicted) for predicted in codes]
        elsewhere = sum(matrix[actual]) - sum(matrix[actual][predicted] for predicted in codes)
        rows.append([name, *line, *([cell(actual, elsewhere, None)] if note else [])])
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
