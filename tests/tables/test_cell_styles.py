"""Percents, padded numbers and formulas read alike in every kind of workbook."""

import struct
import zipfile

import openpyxl
import pytest
import xlwt

from crispflow.schemas.brief import Reading
from crispflow.tables import read_batches

PLAIN, PERCENT, PADDED = "General", "0.0%", "00000"
NAMES = ("n", "x")


def xlsx(path, cells):
    book = openpyxl.Workbook()
    book.active.append(NAMES)
    for line, (value, shown) in enumerate(cells, 2):
        book.active.append([line, value])
        book.active.cell(line, 2).number_format = shown
    book.save(path)


def xls(path, cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Loans")
    for column, name in enumerate(NAMES, 1):
        sheet.write(0, column, name)
    for row, (value, shown) in enumerate(cells, 1):
        sheet.write(row, 1, row)
        sheet.write(row, 2, value, xlwt.easyxf(num_format_str=shown))
    book.save(str(path))


def ods(path, cells):
    def cell(value, shown=PLAIN):
        if str(value).startswith("="):
            return f'<table:table-cell table:formula="of:{value}"/>'
        kind = "string" if isinstance(value, str) else "percentage" if shown == PERCENT else "float"
        stored = "" if kind == "string" else f'office:value="{value}"'
        text = f"<text:p>{str(value).zfill(5 * (shown == PADDED))}</text:p>"
        return f'<table:table-cell office:value-type="{kind}" {stored}>{text}</table:table-cell>'

    rows = ["".join(map(cell, NAMES)), *(cell(line) + cell(*entry) for line, entry in enumerate(cells))]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    sheets = f'<table:table table:name="Empty"/><table:table table:name="Loans">{table}</table:table>'
    body = f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = body.replace('name="Empty"/>', 'name="Empty"></table:table>')
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")


def xlsb(path, cells):
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(column, value, shown=PLAIN):
        place = struct.pack("<II", column, [PLAIN, PERCENT, PADDED].index(shown))
        return record(6, place + text(value)) if isinstance(value, str) else record(5, place + struct.pack("<d", value))

    rows = [cell(0, "n") + cell(1, "x"), *(cell(0, line) + cell(1, *entry) for line, entry in enumerate(cells))]
    data = b"".join(record(0, struct.pack("<I13x", line)) + row for line, row in enumerate(rows))
    extent, count = record(148, struct.pack("<4I", 0, len(cells), 0, 1)), struct.Struct("<I").pack
    formats = record(615, count(1)) + record(44, struct.pack("<H", 164) + text(PADDED)) + record(616)
    styles = b"".join(record(47, struct.pack("<HH12x", 0, code)) for code in (0, 9, 164))
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationships><Relationship Id="rId1" Type="{kinds}/{{}}" Target="{{}}"/></Relationships>'
    sheet = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Loans"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link.format("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", record(131) + record(143) + sheet + record(144) + record(132))
        archive.writestr("xl/_rels/workbook.bin.rels", link.format("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/styles.bin", formats + record(617, count(3)) + styles + record(618))
        archive.writestr(
            "xl/worksheets/sheet1.bin", record(129) + extent + record(145) + data + record(146) + record(130)
        )


@pytest.fixture(params=[xlsx, xls, ods, xlsb])
def book(request, tmp_path):
    def book(*cells):
        request.param(path := tmp_path / f"t.{request.param.__name__}", cells)
        return path

    return book


def warnings(table):
    return [finding for finding in table.findings if finding.code == "layout" and finding.severity == "warning"]


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        ((PERCENT, PERCENT, PERCENT), [0.2, 0.3, 150]),
        ((PERCENT, PLAIN, PERCENT), [0.2, 0.3, 150]),
        ((PLAIN, PERCENT, PLAIN), [0.002, 0.003, 1.5]),
        ((PLAIN, PLAIN, PLAIN), [0.002, 0.003, 1.5]),
    ],
)
def test_a_column_has_one_scale_and_mixed_formats_are_named(load, book, formats, expected):
    table = load(book(*zip((0.002, 0.003, 1.5), formats, strict=True)))
    assert (list(table.frame.x), len(warnings(table))) == (expected, len(set(formats)) - 1)


@pytest.mark.parametrize(("usual", "other", "expected"), [(PERCENT, PLAIN, [50, 150]), (PLAIN, PERCENT, [0.5, 1.5])])
def test_a_batch_takes_the_scale_of_its_model(load, book, usual, other, expected):
    contract = load(book((0.5, usual), (1.5, usual), (2.5, usual))).contract
    path = book((0.5, other), (1.5, usual), (2.5, other))
    [batch] = read_batches(Reading(source=str(path)), contract, ["x"])
    assert list(batch.frame.x)[:2] == expected


def test_padded_numbers_keep_their_zeros(load, book):
    assert list(load(book((1234, PADDED), (98765, PADDED), (1234, PADDED))).frame.x) == ["01234", "98765", "01234"]


@pytest.mark.parametrize("write", [xlsx, ods])
def test_formulas_with_no_stored_result_are_named(load, tmp_path, write):
    write(path := tmp_path / f"t.{write.__name__}", [(value, PLAIN) for value in (4.5, "=A3*2", 8.5, "=A5*2", 1.5)])
    [finding] = warnings(load(path))
    assert ("2 formulas in 'x'" in finding.message, [cell.line for cell in finding.cells]) == (True, [3, 5])


@pytest.mark.parametrize(("results", "named"), [(("6", "0"), 0), (("0", "0"), 1)])
def test_a_stored_result_is_believed_unless_all_are_placeholders(load, tmp_path, results, named):
    xlsx(tmp_path / "t.xlsx", [(value, PLAIN) for value in (4.5, "=A3*2", "=A4*0")])
    with zipfile.ZipFile(tmp_path / "t.xlsx") as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).decode().replace("<v></v>", "<v />").replace("<v/>", "<v />")
            for result in results:
                content = content.replace("<v />", f"<v>{result}</v>", 1)
            new.writestr(name, content)
    table = load(tmp_path / "new.xlsx")
    assert (list(table.frame.x), len(warnings(table))) == ([4.5, *map(float, results)], named)
