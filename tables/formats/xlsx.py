"""What the workbook reader does not tell of an .xlsx file: its size before it is loaded, and its cells' formats."""

import re
import zipfile
import zlib
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from ...schemas.errors import BadInput
from .cell_styles import BUILT_IN, CellStyles, style_of
from .limits import check_unpacked
from .packed import PIECE_BYTES

RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
DAMAGED = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, expat.ExpatError)
SMALL_SHEET = 6_000_000  # cells; the reader sets aside room for all of a sheet's rectangle
EMPTIEST = 20  # cells of a larger rectangle for each that is filled
DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')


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
            piece = stream.read(PIECE_BYTES)
            stated = DIMENSION.search(piece)  # it counts cells that are only formatted, so it can only clear a sheet
            if stated and _column_number(stated[1].decode()) * int(stated[2]) <= SMALL_SHEET:
                return
            filled, letters, last_row = 0, {b"A"}, 0
            while piece:
                places = FILLED_CELL.findall(piece)
                filled, last_row = filled + len(places), int(places[-1][1]) if places else last_row
                letters.update(column for column, _ in places)
                piece = stream.read(PIECE_BYTES)
    last_column = max((column.decode() for column in letters), key=_column_number)
    if _column_number(last_column) * last_row > max(SMALL_SHEET, EMPTIEST * filled):
        raise far_cell(f"The sheet '{sheet}' of {label}", f", as far as row {last_row:,} and column {last_column}")


def far_cell(sheet: str, where: str = "") -> BadInput:
    return BadInput(
        f"{sheet} has cells far from its table{where}. Press Ctrl+End in the sheet, delete the stray cells, and "
        "save it again. data.sheet chooses another sheet."
    )


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def xlsx_styles(archive: zipfile.ZipFile, sheet: str) -> CellStyles:
    known, file = _styles(archive), _sheet_file(archive, sheet)
    scan = _Scan(known)
    if known or _has_formulas(archive, file):
        with archive.open(file) as stream:
            scan.parser.ParseFile(stream)
    # Some programs store 0 for every formula, and ask the spreadsheet to compute them when it opens the file.
    if not scan.has_results and RECALCULATE.search(archive.read("xl/workbook.xml")):
        scan.styles.uncomputed = scan.formulas
    return scan.styles


class _Scan:
    """One pass over a sheet's cells. A row or a cell that does not state its place follows the one before."""

    def __init__(self, known: dict[str, int]) -> None:
        self.styles, self.formulas, self.has_results = CellStyles(), [], False
        self._known, self._line, self._column = known, 0, -1
        self._is_text, self._result = False, None
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self._column = _column_number(letters) - 1 if letters else self._column + 1
                self._is_text = attributes.get("t") in ("str", "inlineStr")
                if (style := self._known.get(attributes.get("s", "0"))) is not None:
                    self.styles.add(self._line, self._column, style)
            case "row":
                self._line, self._column = int(attributes.get("r", self._line + 1)), -1
            case "f" if tag != "xm:f":  # which is a rule of the sheet, and no cell's formula
                self._result, self.parser.EndElementHandler = [], self._end
            case "v" if self._result is not None:
                self.parser.CharacterDataHandler = self._result.append

    def _end(self, tag: str) -> None:
        if tag.rpartition(":")[2] == "c":
            result, place = "".join(self._result or ()).strip(), (self._line, self._column)
            self.has_results |= result not in ("", "0")
            self.formulas += [place] * (not self.has_results)
            self.styles.uncomputed += [place] * (not result and not self._is_text)
            self._result = self.parser.EndElementHandler = self.parser.CharacterDataHandler = None


def _has_formulas(archive: zipfile.ZipFile, file: str) -> bool:
    with archive.open(file) as stream:
        return any(b"f>" in piece for piece in iter(partial(stream.read, PIECE_BYTES), b""))


def _styles(archive: zipfile.ZipFile) -> dict[str, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = {str(number): code for number, code in BUILT_IN.items()} | custom
    styles = (style_of(codes.get(style.get("numFmtId", ""), "")) for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): style for index, style in enumerate(styles) if style is not None}


def _sheet_file(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    return linked_file(archive, "xl/_rels/workbook.xml.rels", link)


def linked_file(archive: zipfile.ZipFile, links_file: str, link: str) -> str:
    links = ElementTree.fromstring(archive.read(links_file))
    target = next(entry.get("Target", "") for entry in links if entry.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
