"""What the workbook reader does not tell of an .xlsx file: its size before it is loaded, and its cells' formats."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from ...schemas.errors import BadInput
from ..blocks import cell_text
from .limits import check_unpacked

BUILT_IN = {"9": "0%", "10": "0.00%"}
LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].')
ZEROS = re.compile(r"0{2,}")
PERCENT = 0  # in place of a width to pad to
DAMAGED = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, expat.ExpatError)
SMALL_SHEET = 6_000_000  # cells; the reader sets aside room for all of a sheet's rectangle
EMPTIEST = 20  # cells of a larger rectangle for each that is filled
DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
SCAN_BYTES = 1 << 22


def check_archive(path: Path, label: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size, label)


def check_extent(path: Path, sheet: str, label: str) -> None:
    """Refuse a sheet that a stray cell stretches far beyond its table."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        with archive.open(_sheet_file(archive, sheet)) as stream:
            piece = stream.read(SCAN_BYTES)
            stated = DIMENSION.search(piece)  # it counts cells that are only formatted, so it can only clear a sheet
            if stated and _column_number(stated[1].decode()) * int(stated[2]) <= SMALL_SHEET:
                return
            filled, letters, last_row = 0, {b"A"}, 0
            while piece:
                places = FILLED_CELL.findall(piece)
                filled, last_row = filled + len(places), int(places[-1][1]) if places else last_row
                letters.update(column for column, _ in places)
                piece = stream.read(SCAN_BYTES)
    last_column = max((column.decode() for column in letters), key=_column_number)
    if _column_number(last_column) * last_row > max(SMALL_SHEET, EMPTIEST * filled):
        raise far_cell(f"The sheet '{sheet}' of {label}", f", as far as row {last_row:,} and column {last_column}")


def far_cell(sheet: str, where: str = "") -> BadInput:
    return BadInput(
        f"{sheet} has cells far from its table{where}. Press Ctrl+End in the sheet, delete the stray cells, and "
        "save it again. data.sheet chooses another sheet."
    )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


class NumberFormats:
    """The two formats that change what a number means: 8.9% would arrive as 0.089, and the postcode 01234 as 1234."""

    def __init__(self, path: Path, sheet: str) -> None:
        self._rows: dict[int, list[tuple[int, int]]] = {}
        if not zipfile.is_zipfile(path):
            return
        with zipfile.ZipFile(path) as archive:
            if {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()) and (styles := _styles(archive)):
                self._find_cells(archive, sheet, styles)

    def apply(self, cells: list[str], values: Sequence[Any], line: int, first_column: int) -> None:
        for column, width in self._rows.get(line, ()):
            index = column - first_column
            if 0 <= index < len(values) and type(values[index]) in (int, float):
                if width == PERCENT:
                    cells[index] = cell_text(float(f"{values[index] * 100:.15g}")) + "%"
                elif cells[index].isdecimal():
                    cells[index] = cells[index].zfill(width)

    def _find_cells(self, archive: zipfile.ZipFile, sheet: str, styles: dict[str, int]) -> None:
        def on_element(tag: str, attributes: dict[str, str]) -> None:
            if attributes.get("s") in styles and (place := re.fullmatch(r"([A-Z]+)(\d+)", attributes.get("r", ""))):
                column = _column_number(place[1])
                self._rows.setdefault(int(place[2]), []).append((column - 1, styles[attributes["s"]]))

        parser = expat.ParserCreate()
        parser.StartElementHandler = on_element
        with archive.open(_sheet_file(archive, sheet)) as stream:
            parser.ParseFile(stream)


def _styles(archive: zipfile.ZipFile) -> dict[str, int]:
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILT_IN | custom
    styles = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""), "")
        if "%" in LITERALS.sub("", code):
            styles[str(index)] = PERCENT
        elif ZEROS.fullmatch(code):
            styles[str(index)] = len(code)
    return styles


def _sheet_file(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.get("Target", "") for entry in links if entry.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
