"""The parts of a document. Each is written as HTML and as Markdown, and every string in it is plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

Tone = Literal["", "good", "bad", "warn", "quiet"]
# How many of a long list are shown, so that a report has a bounded size whatever the table.
FIRST_FEW = 3  # on the first screen
FIRST_CARDS = 6
FIRST_ROWS = 12
MOST_ROWS = 60  # with the fold open


@dataclass(frozen=True)
class Text:
    """A paragraph or a list's item. `lead` opens it in bold."""

    text: str
    lead: str = ""
    tone: Tone = ""
    local: str = ""  # cells of the user's table, shown in HTML only


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class CodeBlock:
    text: str


@dataclass(frozen=True)
class TableCell:
    text: str
    note: str = ""  # in small print
    tone: Tone = ""
    bar: float | None = None  # from 0 to 1
    heat: float | None = None  # from -1 to 1


@dataclass(frozen=True)
class TableBlock:
    """`align` has a letter a column: l for a label, r for a number, b for a bar, p for prose."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | TableCell]]
    align: str = ""  # by default a label, then numbers
    marked: int | None = None  # the row to highlight
    note: str = ""
    style: Literal["", "stack", "matrix"] = ""  # on a phone, each row of a stack becomes a card
    local: int = 0  # how many of the last columns are shown in HTML only

    @property
    def kinds(self) -> str:
        return (self.align or "l").ljust(len(self.header), "r")

    @property
    def bar_text(self) -> int:
        """The longest text beside a bar, for which every row leaves room so that the bars line up."""
        return max((len(cell.text) for row in self.cells for cell in row if cell.bar is not None), default=0)

    @property
    def cells(self) -> list[list[TableCell]]:
        return [[TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Chart:
    """Drawn by `charts`, which escapes the text in `svg`."""

    svg: str
    description: str


@dataclass(frozen=True)
class Branch:
    """A node of a drawn tree."""

    condition: str
    outcome: str
    detail: str
    share: float | None = None  # drawn as a bar
    flagged: bool = False
    children: Sequence["Branch"] = ()

    @property
    def leaves(self) -> int:
        return sum(child.leaves for child in self.children) or 1

    @property
    def levels(self) -> int:
        return 1 + max((child.levels for child in self.children), default=0)


@dataclass(frozen=True)
class Verdict:
    word: str
    headline: str
    text: str
    tone: Tone


@dataclass(frozen=True)
class Tile:
    title: str
    figure: str
    text: str = ""
    beside: Sequence[TableCell] = ()  # the figures that it compares, each named by its note
    tone: Tone = ""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Card:
    title: str
    blocks: Sequence["Block"]
    caption: str = ""


@dataclass(frozen=True)
class Grid:
    """Cards side by side, where there is room."""

    cards: Sequence["Card | Local"]
    columns: Literal[2, 3] = 2


@dataclass(frozen=True)
class Details:
    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Local:
    """Shows single rows or extreme values, so it is left out of Markdown, which goes to the Prefect server."""

    blocks: Sequence["Block"]


Block: TypeAlias = (
    Text | Heading | Bullets | CodeBlock | TableBlock | Chart | Branch | Verdict | Tiles | Card | Grid | Details | Local
)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    kicker: str = ""  # above the title, and the section's name in the contents


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    opening: Sequence[Block]
    sections: Sequence[Section] = ()


def folded(table: TableBlock, noun: str, total: int | None = None) -> Iterator[Block]:
    """The first rows, then a fold with up to MOST_ROWS in all. `total` counts the rows that were never built too."""
    total = len(table.rows) if total is None else total
    if total <= FIRST_ROWS + FIRST_ROWS // 2:
        yield table
        return
    rest = table.rows[FIRST_ROWS:MOST_ROWS]
    hidden = total - FIRST_ROWS - len(rest)
    note = f"Not shown: the other {hidden:,}." if hidden else ""
    yield replace(table, rows=table.rows[:FIRST_ROWS])
    yield Details(f"{len(rest):,} more of the {total:,} {noun}", [replace(table, rows=rest, marked=None, note=note)])
