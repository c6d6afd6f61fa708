"""What was done to a file's layout, gathered into findings."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum

from ..schemas.findings import Cell, Code, Finding, Severity

CELLS_LISTED = 20
CELL_WIDTH = 80


class Irregularity(Enum):
    TITLE = "Skipped {rows} above the header"
    UNITS = "Skipped {rows} of units or second names below the header"
    EMPTY = "Skipped {rows} with no values"
    REPEATED_HEADER = "Skipped {rows} repeating the header or its title"
    FOOTER = "Skipped {rows} of totals or notes below the table"
    SHORT = "Filled {rows} that ended early with blanks; check that no separator was lost"


class Notes:
    def __init__(self) -> None:
        self._counts = Counter[Irregularity]()
        self._cells: dict[Irregularity, list[Cell]] = {}
        self._others: list[Finding] = []

    def add(self, irregularity: Irregularity, line: int, row: Iterable[str] = ()) -> None:
        self._counts[irregularity] += 1
        if self._counts[irregularity] <= CELLS_LISTED:
            self._cells.setdefault(irregularity, []).append(cell(line, ", ".join(filter(None, row))))

    def say(self, message: str, severity: Severity = "info", cells: tuple[Cell, ...] = ()) -> None:
        self._others.append(Finding(code=Code.LAYOUT, severity=severity, message=message, cells=cells))

    def findings(self) -> list[Finding]:
        return self._others + [
            Finding(
                code=Code.LAYOUT,
                severity="warning" if irregularity is Irregularity.SHORT else "info",
                message=f"{irregularity.value.format(rows=counted(count, 'row'))} ({self._where(irregularity)}).",
                cells=tuple(self._cells[irregularity]),
            )
            for irregularity, count in self._counts.items()
        ]

    def _where(self, irregularity: Irregularity) -> str:
        first = min(cell.line for cell in self._cells[irregularity])
        return f"line {first}" if self._counts[irregularity] == 1 else f"the first on line {first}"


def cell(line: int, value: str) -> Cell:
    return Cell(line=int(line), value=value[:CELL_WIDTH])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
