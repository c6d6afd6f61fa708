"""Merged cells, and the workbook formats other than .xlsx."""

import datetime as dt
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest

from crispflow.schemas.errors import BadInput

ROWS = [["region", "amount"], ["North", 1.234], ["Süd", 20.0]]


@pytest.fixture
def sheet_of(load, tmp_path):
    def sheet_of(rows, merges=(), cells=None, **settings):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for merge in merges:
            book.active.merge_cells(merge)
        for place, value in (cells or {}).items():
            book.active[place] = value
        book.save(tmp_path / "t.xlsx")
        return load(tmp_path / "t.xlsx", **settings)

    return sheet_of


def test_merged_cells_take_their_value_but_titles_notes_and_totals_do_not(sheet_of, values):
    rows = [
        ["Loans of 2024"],
        ["region", "branch", "n"],
        ["North", "Leeds", 1],
        [None, "York", 2],
        ["Online", None, 3],
        [None, "Hull", 4],
        ["Total", None, 10],
        ["Source: the branch survey"],
    ]
    frame = sheet_of(rows, ["A1:C1", "A3:A4", "A5:B5", "A7:B7", "A8:C8"]).frame
    assert {name: values(column) for name, column in frame.items()} == {
        "region": ["North", "North", "Online", None],
        "branch": ["Leeds", "York", "Online", "Hull"],
        "n": [1, 2, 3, 4],
    }


@pytest.mark.parametrize(
    ("head", "merges", "names"),
    [
        (
            [["key", "Income", None, "y"], [None, "net", "gross"]],
            ["A1:A2", "B1:C1", "D1:D2"],
            ["key", "Income net", "Income gross", "y"],
        ),
        ([["key", "Income", None, "y"], [None, 2023, 2024]], ["B1:C1"], ["key", "Income 2023", "Income 2024", "y"]),
        (
            [["Title"], [2023, None, 2024], ["in", "out", "in", "y"]],
            ["A1:D1", "A2:B2", "C2:D2"],
            ["2023 in", "2023 out", "2024 in", "y"],
        ),
        (
            [["y", "Pay"], [None, "Base", None, "Bonus"], [None, "a", "b"]],
            ["A1:A3", "B1:D1", "B2:C2", "D2:D3"],
            ["y", "Pay Base a", "Pay Base b", "Pay Bonus"],
        ),
        ([["Who", None, "What"], ["key", "age", "pay", "y"]], ["A1:B1", "C1:D1"], ["key", "age", "pay", "y"]),
        ([["key", "Pay", None, "y"]], ["B1:C1"], ["key", "Pay", "column_3", "y"]),
    ],
    ids=range(6),
)
def test_a_header_of_merged_rows_gives_joined_names(sheet_of, head, merges, names):
    frame = sheet_of([*head, [7, 7, 5, 1], [8, 2, 6, 0], [9, 4, 1, 1]], merges, target="y").frame
    assert (list(frame), len(frame)) == (names, 3)


def test_a_stray_cell_far_from_the_table_is_refused_with_its_place(sheet_of):
    with pytest.raises(BadInput, match="as far as row 1,048,576 and column Z"):
        sheet_of(ROWS, cells={"Z1048576": "x"})


def test_a_far_cell_that_is_only_formatted_does_no_harm(load, tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    assert len(load(tmp_path / "t.xlsx").frame) == 2


def test_xls(load):
    assert load(Path(__file__).with_name("loans.xls")).frame.to_dict("list") == {
        "region": ["North", "North", "Süd"],
        "amount": [1.234, 20, -3.5],
        "opened": [dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 13), dt.datetime(2024, 3, 1)],
    }


def ods_files():
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f'<office:spreadsheet><table:table table:name="Loans">{rows}</table:table></office:spreadsheet>'
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>",
    }


def xlsb_files():
    """The fewest records of [MS-XLSB] that make a sheet."""

    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(column, value):
        place = struct.pack("<II", column, 0)
        return record(6, place + text(value)) if isinstance(value, str) else record(5, place + struct.pack("<d", value))

    rows = b"".join(
        record(0, struct.pack("<I13x", line)) + b"".join(cell(*entry) for entry in enumerate(row))
        for line, row in enumerate(ROWS)
    )
    sheet = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Loans"))
    link = '<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/></Relationships>'  # noqa: E501
    return {
        "_rels/.rels": link.format("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": link.format("worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": record(129)
        + record(148, struct.pack("<4I", 0, 2, 0, 1))
        + record(145)
        + rows
        + record(146)
        + record(130),
    }


@pytest.mark.parametrize(("name", "files"), [("t.ods", ods_files), ("t.xlsb", xlsb_files)])
def test_ods_and_xlsb(load, tmp_path, name, files):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        for member, content in files().items():
            archive.writestr(member, content)
    assert load(tmp_path / name).frame.to_dict("list") == {"region": ["North", "Süd"], "amount": [1.234, 20]}
