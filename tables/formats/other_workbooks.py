"""The styles of cells in .ods, .xls and .xlsb workbooks."""

import io
import struct
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from ...schemas.errors import BadInput
from .cell_styles import BUILT_IN, PERCENT, CellStyles, style_of
from .xlsx import linked_file

TABLE, OFFICE, TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text"))
# The types of record in [MS-XLSB].
ROW, FORMAT, STYLE, SHEET, CELL_STYLES_BEGIN, CELL_STYLES_END = 0, 44, 47, 156, 617, 618
NUMBER_CELLS = (2, 5, 9)


def ods_styles(archive: zipfile.ZipFile, sheet: str) -> CellStyles:
    styles, line, is_wanted = CellStyles(), 1, False
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if element.tag == f"{TABLE}table":
                if is_wanted:
                    break
                is_wanted = event == "start" and element.get(f"{TABLE}name") == sheet
            elif element.tag == f"{TABLE}table-row" and event == "end":
                if is_wanted:
                    lines = range(line, line := line + int(element.get(f"{TABLE}number-rows-repeated", 1)))
                    _add_ods_row(styles, element, lines)
                element.clear()
    return styles


def _add_ods_row(styles: CellStyles, row: ElementTree.Element, lines: range) -> None:
    column = 0
    for cell in row:
        columns = range(column, column := column + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
        kind, shown = cell.get(f"{OFFICE}value-type"), cell.findtext(f"{TEXT}p")
        is_padded = kind == "float" and shown is not None and len(shown) > 1 and shown.isdecimal() and shown[0] == "0"
        if kind == "percentage" or is_padded:
            for place in product(lines, columns):
                styles.add(*place, len(shown or "") if is_padded else PERCENT)
        elif kind is None and shown is None and cell.get(f"{TABLE}formula"):
            styles.uncomputed.append((lines[0], columns[0]))


def xls_styles(path: Path, sheet: str, label: str) -> CellStyles:
    try:
        return _xls_styles(path, sheet)
    except Exception:  # xlrd meets a malformed record with errors of every kind
        raise BadInput(f"The formats of the cells of {label} cannot be read. Save it again as .xlsx.") from None


def _xls_styles(path: Path, sheet: str) -> CellStyles:
    import xlrd

    styles = CellStyles()
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:  # pyright: ignore[reportArgumentType]
        codes = {key: entry.format_str or "" for key, entry in book.format_map.items()}
        known = [style_of(codes.get(style.format_key, "")) for style in book.xf_list]
        if any(style is not None for style in known):
            cells = book.sheet_by_name(sheet)
            for row in range(cells.nrows):
                for column in range(cells.row_len(row)):
                    if (style := known[cells.cell_xf_index(row, column)]) is not None:
                        styles.add(row + 1, column, style)
    return styles


def xlsb_styles(archive: zipfile.ZipFile, sheet: str) -> CellStyles:
    styles, line = CellStyles(), 1
    if known := _xlsb_cell_styles(archive):
        with archive.open(_xlsb_sheet_file(archive, sheet)) as stream:
            for kind, body in _records(stream):
                if kind == ROW:
                    line = int.from_bytes(body[:4], "little") + 1
                elif kind in NUMBER_CELLS and (index := int.from_bytes(body[4:7], "little")) in known:
                    styles.add(line, int.from_bytes(body[:4], "little"), known[index])
    return styles


def _xlsb_cell_styles(archive: zipfile.ZipFile) -> dict[int, int]:
    if "xl/styles.bin" not in archive.namelist():
        return {}
    codes, used, is_for_cells = dict(BUILT_IN), [], False
    with archive.open("xl/styles.bin") as stream:
        for kind, body in _records(stream):
            if kind == FORMAT:
                codes[int.from_bytes(body[:2], "little")] = _text(body, 2)[0]
            elif kind in (CELL_STYLES_BEGIN, CELL_STYLES_END):
                is_for_cells = kind == CELL_STYLES_BEGIN
            elif kind == STYLE and is_for_cells:
                used.append(int.from_bytes(body[2:4], "little"))
    return {index: style for index, code in enumerate(used) if (style := style_of(codes.get(code, ""))) is not None}


def _xlsb_sheet_file(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open("xl/workbook.bin") as stream:
        sheets = [(body, *_text(body, 8)) for kind, body in _records(stream) if kind == SHEET]
    link = next(link for body, link, end in sheets if _text(body, end)[0] == name)
    return linked_file(archive, "xl/_rels/workbook.bin.rels", link)


def _text(body: bytes, start: int) -> tuple[str, int]:
    """The text that starts there, and where it ends."""
    end = start + 4 + 2 * struct.unpack_from("<I", body, start)[0]
    return body[start + 4 : end].decode("utf-16-le", errors="replace"), end


def _records(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    buffered = io.BufferedReader(stream)  # pyright: ignore[reportArgumentType]

    def number() -> int:
        """Seven bits to a byte, with the eighth set while more follow."""
        value = 0
        for shift in range(0, 28, 7):
            byte = int.from_bytes(buffered.read(1))
            value |= (byte & 127) << shift
            if byte < 128:
                break
        return value

    while buffered.peek(1):
        yield number(), buffered.read(number())
