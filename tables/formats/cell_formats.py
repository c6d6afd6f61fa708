"""The two formats of an .xlsx cell that change what its number means: percent, and leading zeros.

The workbook reader gives values only, so 8.9% would arrive as 0.089 and the postcode 01234 as 1234.
"""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from ..blocks import cell_text

BUILT_IN = {"9": "0%", "10": "0.00%"}
LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].')
ZEROS = re.compile(r"0{2,}")
PERCENT = 0  # in place of a width to pad to


class NumberFormats:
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
                column = sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(place[1][::-1]))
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
