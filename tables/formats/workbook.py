"""Spreadsheet workbooks. Cells are taken as text, so a sheet reads as the CSV saved from it does."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...schemas.errors import BadInput, did_you_mean
from ..blocks import Block, Request, block_rows, cell_text
from ..names import quoted
from ..notes import Irregularity, Notes
from ..words import fold
from .cell_styles import CellStyles, ShownCells
from .header import Row, find_header, first_filled, names_found
from .layout import data_rows, fit_rows
from .merged_cells import MergedCells
from .other_workbooks import ods_styles, xls_styles, xlsb_styles
from .xlsx import DAMAGED, check_archive, check_extent, far_cell, xlsx_styles

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(path: Path, request: Request) -> Iterator[Block]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        check_archive(path, request.label)
        with path.open("rb") as raw, CalamineWorkbook.from_filelike(raw) as book:
            sheet, ranges = _choose_sheet(book, path, request)
        styles = _cell_styles(path, sheet.name, request)
    except (CalamineError, *DAMAGED) as error:
        if "limit exceeded" in str(error):
            raise far_cell(request.label) from None
        raise BadInput(
            f"{request.label} is not a workbook that can be opened: it is damaged, has a password, or is another "
            "kind of file. Save it again as .xlsx or .csv."
        ) from None
    first_column = sheet.start[1] if sheet.start else 0
    merged, head = MergedCells(ranges, first_column), first_filled(_rows(sheet), request)
    header = find_header(merged.with_joined_header(head, request) if request.reading.header is None else head, request)
    shown = ShownCells(styles, first_column, header, _lines(sheet, header.last_line), request)
    rows = merged.filled(_rows(sheet, shown, header.last_line, request.notes))
    pieces = iter(lambda: list(islice(rows, block_rows(len(header.names)))), [])
    yield from data_rows((fit_rows(piece, header, request) for piece in pieces), header, request)


def _cell_styles(path: Path, sheet: str, request: Request) -> CellStyles:
    with path.open("rb") as raw:
        is_zip = raw.read(2) == b"PK"
    if not is_zip:
        return CellStyles() if request.predates(2) else xls_styles(path, sheet, request.label)
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return xlsx_styles(archive, sheet)
        read = ods_styles if "content.xml" in archive.namelist() else xlsb_styles
        return CellStyles() if request.predates(2) else read(archive, sheet)


def _choose_sheet(book: "CalamineWorkbook", path: Path, request: Request) -> tuple["CalamineSheet", list[Any]]:
    """The sheet, and its ranges of merged cells."""
    from python_calamine import MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    def load(name: str) -> tuple["CalamineSheet", list[Any]]:
        check_extent(path, name, request.label)
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            return sheet, sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False), []

    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if request.reading.sheet is not None:
        return load(_stated_name(request.reading.sheet, [sheet.name for sheet in tables], request))
    visible = [sheet for sheet in tables if sheet.visible == SheetVisibleEnum.Visible] or tables
    sheets = {entry.name: loaded for entry in visible if (loaded := load(entry.name))[0].height}
    if not sheets:
        raise BadInput(f"{request.label} is empty.")
    trained = fold(request.trained.sheet or "") if request.trained else ""

    def merit(name: str) -> tuple[int, bool, int]:
        # A sheet of notes may name the target too, but it is the smaller one.
        sheet = sheets[name][0]
        found = max((names_found(row, request) for row in first_filled(_rows(sheet), request)), default=0)
        return found, fold(name) == trained, sheet.height * sheet.width

    chosen = max(sheets, key=merit) if len(sheets) > 1 else next(iter(sheets))
    if others := [name for name in sheets if name != chosen]:
        request.notes.say(f"Read the sheet '{chosen}', not {quoted(others, 'or')}. data.sheet chooses another.")
    return sheets[chosen]


def _stated_name(stated: str, names: list[str], request: Request) -> str:
    for name in sorted(names, key=lambda name: name != stated):
        if fold(name) == fold(stated):
            return name
    hint = did_you_mean(stated, names) or f" Its sheets are {quoted(names)}."
    raise BadInput(f"No sheet '{stated}' in {request.label}.{hint}")


def _lines(sheet: "CalamineSheet", after: int) -> Iterator[tuple[int, list[Any]]]:
    """Rows come from the top of the sheet, but cells from the first column in use."""
    if sheet.start is not None:
        yield from islice(enumerate(sheet.iter_rows(), start=1), after, None)


def _rows(
    sheet: "CalamineSheet", shown: ShownCells | None = None, after: int = 0, notes: Notes | None = None
) -> Iterator[Row]:
    """The rows that are not empty, after a line."""
    for line, values in _lines(sheet, after):
        if values.count("") < len(values):
            yield Row(line, shown.of(line, values) if shown else list(map(cell_text, values)))
        elif notes is not None:
            notes.add(Irregularity.EMPTY, line)
