"""Workbooks that a person can work from. Text is always stored as text, so that no cell is ever a formula."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import chain
from typing import Any, BinaryIO, Literal, NamedTuple

import pyarrow as pa

from ..schemas.errors import BadInput

SHEET_ROWS = 1_048_576
WIDEST = 100  # letters
ROWS_MEASURED = 200  # for the columns' widths
PLAIN_NUMBER = re.compile(r"(?=.{1,15}$)-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
LEGEND = "Legend"

Style = Literal["", "title", "heading", "header", "prose"]


class Styled(NamedTuple):
    value: Any
    format: str = ""  # one of Excel's number formats
    style: Style = ""


@dataclass(frozen=True)
class Worksheet:
    title: str
    rows: Iterable[Sequence[Any]]  # of values, plain or Styled
    widths: Sequence[float]
    is_list: bool = False  # its first row is a header, which stays in view and has a filter


@dataclass(frozen=True)
class Presentation:
    """How a workbook shows a table. Other formats have no use for it."""

    title: str = "Sheet1"
    numbers: Collection[str] = ()  # columns of text that are held as numbers, in each cell that then looks the same
    formats: Mapping[str, str] = field(default_factory=dict)  # by column
    legend: Sequence[tuple[str, str]] = ()  # a second sheet of terms and their meanings


def write_list(tables: Iterable[pa.Table], file: BinaryIO, presentation: Presentation) -> None:
    """The chunks of one table as a list with a header, and its legend."""
    tables = iter(tables)
    first = next(tables, pa.table({}))
    header = [Styled(name, style="header") for name in first.column_names]
    widths = widths_of([header, *_rows(first.slice(0, ROWS_MEASURED), presentation)])

    def rows() -> Iterator[Sequence[Any]]:
        written = 1
        yield header
        for table in chain([first], tables):
            if (written := written + len(table)) > SHEET_ROWS:
                raise BadInput(f"A sheet holds at most {SHEET_ROWS - 1:,} rows. Write a .csv or .parquet file instead.")
            yield from _rows(table, presentation)

    def sheets() -> Iterator[Worksheet]:
        yield Worksheet(presentation.title, rows(), widths, is_list=True)
        if legend := [
            [Styled(term, style="heading"), Styled(text, style="prose")] for term, text in presentation.legend
        ]:
            yield Worksheet(LEGEND, legend, [widths_of([[term] for term, _ in presentation.legend])[0], WIDEST])

    write_workbook(sheets(), file)


def _rows(table: pa.Table, presentation: Presentation) -> Iterator[Sequence[Any]]:
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_pylist()
        if name in presentation.numbers and not pa.types.is_floating(column.type):
            values = map(_as_number, values)
        elif pa.types.is_timestamp(column.type):
            values = map(_as_moment, values)
        elif shown := presentation.formats.get(name):
            values = [Styled(value, shown) for value in values]
        columns.append(values)
    return zip(*columns, strict=True)


def _as_number(value: Any) -> Any:
    if not (isinstance(value, str) and (plain := PLAIN_NUMBER.fullmatch(value))):
        return value
    return Styled(float(value), f"0.{'0' * len(plain[1])}" if plain[1] else "0")


def _as_moment(value: datetime | None) -> Any:
    return value and Styled(value, "yyyy-mm-dd" if value.time() == time() else "yyyy-mm-dd hh:mm:ss")


def widths_of(rows: Iterable[Sequence[Any]]) -> list[float]:
    """Room for each column's longest cell, and for the button of a filter."""
    longest: dict[int, int] = {}
    for row in rows:
        for place, cell in enumerate(row):
            value = cell.value if isinstance(cell, Styled) else cell
            text = f"{value:,.3f}" if isinstance(value, float) else "" if value is None else str(value)
            longest[place] = max(longest.get(place, 0), len(text))
    return [min(WIDEST, letters + 4) for letters in longest.values()]


def write_workbook(sheets: Iterable[Worksheet], file: BinaryIO) -> None:
    from openpyxl import Workbook

    book, packed = Workbook(write_only=True), io.BytesIO()
    try:
        for sheet in sheets:
            _fill(book.create_sheet(sheet.title), sheet)
    finally:
        # Also on failure, since only this ends openpyxl's writers and removes its temporary copy of the rows.
        for page in book.worksheets:
            with suppress(Exception):
                page.close()
        if all(page.closed for page in book.worksheets):
            book.save(packed)
    file.write(packed.getbuffer())  # a save that met a full disk would leave its archive open


def _fill(page: Any, sheet: Worksheet) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.properties import PageSetupProperties

    for place, width in enumerate(sheet.widths, 1):
        page.column_dimensions[get_column_letter(place)].width = width
    page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0
    if sheet.is_list:
        page.freeze_panes, page.print_title_rows = "A2", "1:1"
    templates: dict[tuple[str, Style], Any] = {}

    def cell(value: Any) -> Any:
        """Each cell is written before the next is asked for, so one object serves all that look alike."""
        value, shown, style = value if isinstance(value, Styled) else (value, "", "")
        if isinstance(value, str):
            value = ILLEGAL_CHARACTERS_RE.sub("", value) or None
        # openpyxl takes text that starts with = for a formula, and #N/A for an error.
        if value is None or not (shown or style or (isinstance(value, str) and value[0] in "=#")):
            return value
        if (template := templates.get((shown, style))) is None:
            template = templates[shown, style] = _template(page, shown, style)
        template.value = value
        if isinstance(value, str):
            template.data_type = "s"
        return template

    rows = 0
    for row in sheet.rows:
        page.append(cell(value) for value in row)
        rows += 1
    if sheet.is_list and sheet.widths:
        page.auto_filter.ref = f"A1:{get_column_letter(len(sheet.widths))}{rows}"
    page.close()


def _template(page: Any, shown: str, style: Style) -> Any:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, PatternFill

    cell = WriteOnlyCell(page)
    cell.number_format = shown or ("General" if style else "@")
    if style in ("title", "heading", "header"):
        cell.font = Font(name="Calibri", bold=True, size=14 if style == "title" else 11)
    if style == "header":
        cell.fill = PatternFill("solid", fgColor="EAF1FA")
    if style:
        cell.alignment = Alignment(wrap_text=style == "prose", vertical="top")
    return cell
