"""The report's tables as a workbook.

They are read from the stored report.html, so that the workbook says what the report says, for a version of any age.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from ...store.manifest import read_manifest, read_verified
from ...tables.workbook_output import WIDEST, Styled, Worksheet, widths_of, write_workbook
from ...tables.writing import whole_file

FIGURE = re.compile(r"-?\d{1,3}(?:,?\d{3}){0,4}(?:\.(\d+))?(%?)")
FIGURE_CLASSES = {"r", "b"}  # of cells that hold figures. All others hold names, which stay text
UNCLOSED = ("meta", "link", "wbr", "br")
HEADINGS = ("h3", "h4", "summary")


@dataclass
class Element:
    tag: str
    classes: set[str] = field(default_factory=set)
    children: list["Element | str"] = field(default_factory=list)

    def find(self, *tags: str) -> Iterator["Element"]:
        """The outermost that have one of these tags, or as ".name" one of these classes, in order."""
        for child in self.children:
            if isinstance(child, Element):
                matches = child.tag in tags or any(f".{name}" in tags for name in child.classes)
                yield from [child] if matches else child.find(*tags)

    def text(self, without: str = "") -> str:
        return " ".join("".join(self._pieces(without)).split())

    def _pieces(self, without: str) -> Iterator[str]:
        for child in self.children:
            if isinstance(child, str):
                yield child
            elif child.tag != without:
                yield from child._pieces(without)


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.root = Element("")
        self._open = [self.root]
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in UNCLOSED:
            element = Element(tag, set((dict(attrs).get("class") or "").split()))
            self._open[-1].children.append(element)
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self._open[-1].tag == tag:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        self._open[-1].children.append(data)


def export_workbook(version: Path, path: Path) -> None:
    page = _Page(read_verified(version, read_manifest(version), "report.html").decode()).root
    sheets = [*map(_summary, page.find("header")), *map(_part, page.find("section"))]
    with whole_file(path) as part, part.open("xb") as file:
        write_workbook(sheets, file)


def _summary(header: Element) -> Worksheet:
    """The first screen, with each paragraph's bold opening beside the rest of it."""
    rows: list[list[Any]] = []
    for part in header.find("h1", *HEADINGS, ".verdict", ".tiles", "p", "li", "pre"):
        if "tiles" in part.classes:
            for tile in part.find("div"):
                title, figure, words = (each.text() for each in tile.find("strong", "b", "p"))
                beside = _texts(list(tile.find("small")))
                compared = "".join(f" {who}: {value}." for who, value in zip(beside[::2], beside[1::2], strict=True))
                rows.append(_pair(title, f"{figure}. {words}{compared}"))
        elif "verdict" in part.classes:
            word, headline, words = (each.text() for each in part.find("b", "h2", "p"))
            rows.append(_pair(word, f"{headline}. {words}"))
        elif part.tag in ("h1", *HEADINGS):
            rows += [[]] * bool(rows) + [[Styled(part.text(), style="title")]]
        elif part.tag == "pre":
            rows.append(_pair("", "".join(map(str, part.children))))
        else:
            rows.append(_pair(" ".join(lead.text() for lead in part.find("strong")), part.text(without="strong")))
    return Worksheet("Summary", rows, [widths_of(row for row in rows if len(row) > 1)[0], WIDEST])


def _pair(lead: str, words: str) -> list[Any]:
    return [Styled(lead, style="heading"), Styled(words, style="prose")]


def _part(section: Element) -> Worksheet:
    """A phase's tables, one under another, each below the headings that led to it."""
    heading = next(section.find("h2"))
    rows: list[list[Any]] = [[Styled(heading.text(without="small"), style="title")]]
    tables: list[tuple[list[str], list[list[Element]]]] = []
    titles: dict[str, str] = {}
    for part in section.find(*HEADINGS, "table"):
        if part.tag != "table":
            titles = {**({} if part.tag == "h3" else titles), part.tag: part.text()}
            continue
        header, *lines = (list(line.find("th", "td")) for line in part.find("tr"))
        is_folded_rest = tables and set(titles) == {"summary"} and _texts(header) == _texts(tables[-1][1][0])
        if is_folded_rest:
            tables[-1][1].extend(lines)
        else:
            tables.append((list(titles.values()), [header, *lines]))
        titles = {}
    measured = []
    for names, lines in tables:
        measured += (cells := _table(lines))
        rows += [[], *([Styled(name, style="heading")] for name in names), *cells]
    return Worksheet(next(heading.find("small")).text(), rows, widths_of(measured))


def _texts(cells: list[Element]) -> list[str]:
    return [cell.text() for cell in cells]


def _table(lines: list[list[Element]]) -> list[list[Any]]:
    """A column's small print, such as its intervals, gets a column of its own."""
    columns: list[list[Any]] = []
    for title, *cells in zip(*lines, strict=True):
        columns.append([Styled(title.text() or " ", style="header"), *map(_value, cells)])
        if any(notes := [" ".join(note.text() for note in cell.find("small")) for cell in cells]):
            columns.append([Styled(f"{title.text()} (note)".strip(), style="header"), *notes])
    return list(map(list, zip(*columns, strict=True)))


def _value(cell: Element) -> Any:
    """A figure becomes a number that is shown with the same digits."""
    text = cell.text(without="small")
    if not (cell.classes & FIGURE_CLASSES and (figure := FIGURE.fullmatch(text))):
        return Styled(text, style="prose") if len(text) > WIDEST else text
    places, percent = figure[1] or "", figure[2]
    shown = f"{'#,##0' if ',' in text else '0'}{'.' * bool(places)}{'0' * len(places)}{percent}"
    return Styled(float(text.replace(",", "").replace("%", "e-2")), shown)
