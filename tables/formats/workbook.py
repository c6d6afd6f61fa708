"""Spreadsheet workbooks. Cells are taken as text, so a sheet reads as the CSV saved from it does."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput, did_you_mean
from ..blocks import Block, Request, block_rows, cell_text
from ..names import quoted
from ..words import fold
from .cell_formats import NumberFormats
from .header import Row, find_header, head_rows, names_found
from .layout import data_rows, fit_rows

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(path: Path, request: Request) -> Iterator[Block]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as raw, CalamineWorkbook.from_filelike(raw) as book:
            sheet = _choose_sheet(book, request)
    except CalamineError:
        raise BadInput(
            f"{request.label} is not a workbook that can be opened: it is damaged, has a password, or is another "
            "kind of file. Save it again as .xlsx or .csv."
        ) from None
    header = find_header(_head(sheet, request), request)
    rows = (row for row in _rows(sheet, NumberFormats(path, sheet.name)) if row.line > header.last_line)
    pieces = iter(lambda: list(islice(rows, block_rows(len(header.names)))), [])
    yield from data_rows((fit_rows(piece, header, request) for piece in pieces), header, request)


def _choose_sheet(book: "CalamineWorkbook", request: Request) -> "CalamineSheet":
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if request.reading.sheet is not None:
        return load(_stated_name(request.reading.sheet, [sheet.name for sheet in tables], request))
    visible = [sheet for sheet in tables if sheet.visible == SheetVisibleEnum.Visible] or tables
    sheets = [sheet for entry in visible if (sheet := load(entry.name)).height]
    if not sheets:
        raise BadInput(f"{request.label} is empty.")

    def merit(sheet: "CalamineSheet") -> tuple[int, int]:
        # A sheet of notes may name the target too, but it is the smaller one.
        return max((names_found(row, request) for row in _head(sheet, request)), default=0), sheet.height * sheet.width

    chosen = max(sheets, key=merit)
    if others := [sheet.name for sheet in sheets if sheet is not chosen]:
        request.notes.say(f"Read the sheet '{chosen.name}', not {quoted(others, 'or')}. data.sheet chooses another.")
    return chosen


def _stated_name(stated: str, names: list[str], request: Request) -> str:
    for name in sorted(names, key=lambda name: name != stated):
        if fold(name) == fold(stated):
            return name
    hint = did_you_mean(stated, names) or f" Its sheets are {quoted(names)}."
    raise BadInput(f"No sheet '{stated}' in {request.label}.{hint}")


def _head(sheet: "CalamineSheet", request: Request) -> list[Row]:
    rows = (Row(line, list(map(str.strip, cells))) for line, cells in _rows(sheet))
    return list(islice((row for row in rows if row.filled), head_rows(request)))


def _rows(sheet: "CalamineSheet", formats: NumberFormats | None = None) -> Iterator[Row]:
    if sheet.start is None:
        return
    # Rows come from the top of the sheet, but cells from the first column in use.
    for line, values in enumerate(sheet.iter_rows(), start=1):
        cells = list(map(cell_text, values))
        if formats is not None:
            formats.apply(cells, values, line, sheet.start[1])
        yield Row(line, cells)
