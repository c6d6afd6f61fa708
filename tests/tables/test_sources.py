import datetime as dt
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.schemas.errors import BadInput
from crispflow.tables import find_column, list_files, read_batches, read_table


def load(source, **settings):
    return read_table(DataSettings(source=source, **settings))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Status", "whether the loan was repaid"])
    sheet = book.create_sheet("Loans")
    sheet["B2"] = "Loans of 2024"
    sheet.append([None, "postcode", "rate", "opened", "weight", "Status"])
    sheet.append([None, 1234, 0.089, dt.date(2024, 2, 1), 1.234, True])
    sheet.append([None, 98765, 0.07, dt.datetime(2024, 2, 2, 9, 30), "2,5", False])
    sheet.append([None, 98765, "#N/A", None, "3,5", None])
    for row in (4, 5):
        sheet[f"B{row}"].number_format = "00000"
        sheet[f"C{row}"].number_format = "0.0%"
    book.save(tmp_path / "loans.xlsx")
    return tmp_path / "loans.xlsx"


def test_workbook_reads_as_it_is_shown(workbook, values):
    table = load(workbook, target="status")
    assert {name: values(column) for name, column in table.frame.items()} == {
        "postcode": ["01234", "98765", "98765"],
        "rate": [8.9, 7, None],
        "opened": [dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 2, 9, 30), None],
        "weight": [1.234, 2.5, 3.5],
        "Status": ["True", "False", None],
    }
    assert "'Loans'" in table.findings[0].message
    assert table.findings[1].cells[0].line == 2


def test_misspelt_sheet(workbook):
    assert len(load(workbook, sheet="loans").frame) == 3
    with pytest.raises(BadInput, match=r"No sheet 'Lons' in loans\.xlsx\. Did you mean 'Loans'"):
        load(workbook, sheet="Lons")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl", "t.arff"])
@pytest.mark.parametrize("content", ["", "a,b\n1,2\n"])
def test_file_that_is_not_what_its_name_says(read, name, content):
    with pytest.raises(BadInput, match=name):
        read(content, name)


def test_json_lines_with_absent_keys_and_mixed_types(read, values):
    records = [{"a": 1, "key": 2**63 + 1}, {"a": "2.5", "key": 2**63}, {"a": None, "late": {"x": [1]}}]
    frame = read("\n\n".join(map(json.dumps, records)), "t.jsonl").frame
    assert values(frame["a"]) == [1, 2.5, None]
    assert values(frame["key"]) == ["9223372036854775809", "9223372036854775808", None]
    assert values(frame["late.x"]) == [None, None, "[1]"]


def test_sparse_arff(read, values):
    head = "@relation r\n@attribute 'a b' real\n@attribute c {z, 'it\\'s', unused}\n@data\n"
    table = read(head + "{0 2.5} % a note\n{1 'it\\'s'}\n?,?\n", "t.arff")
    assert (values(table.frame["a b"]), values(table.frame["c"])) == ([2.5, 0, None], ["z", "it's", None])
    assert table.contract.columns[1].levels == ("z", "it's", "unused")
    with pytest.raises(BadInput, match="line 5 has a value that @attribute c does not allow"):
        read(head + "1,other\n", "t.arff")


@pytest.mark.parametrize("through_parquet", [False, True])
def test_frame_of_any_dtypes_is_typed_and_left_unchanged(read, values, tmp_path, through_parquet):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None, 3], "Int64"),
            "float": [-999.0, -999.0, np.inf],
            "flag": pd.array([True, None, False], "boolean"),
            "size": pd.Categorical(["small", None, "big"], ["small", "medium", "big"]),
            "when": pd.to_datetime(["2024-01-31", None, "2024-02-01"]).tz_localize("Europe/Paris"),
            "day": [dt.date(2024, 1, 31), None, dt.date(2024, 2, 1)],
            "money": [Decimal("1.234"), None, Decimal("2.500")],
            "nothing": [None] * 3,
        },
        index=[7, 7, 2],
    )
    before = frame.copy(deep=True)
    frame.to_parquet(tmp_path / "t.parquet")
    table = load(tmp_path / "t.parquet") if through_parquet else read(frame)
    days = [dt.datetime(2024, 1, 31), None, dt.datetime(2024, 2, 1)]
    assert [values(column) for _, column in table.frame.items()] == [
        [1, None, 3], [-999, -999, None], ["True", None, "False"], ["small", None, "big"], days, days,
        [1.234, None, 2.5], [None] * 3,
    ]  # fmt: skip
    assert table.contract.by_name()["size"].levels == ("small", "medium", "big")
    assert table.frame.index.tolist() == [0, 1, 2]
    table.frame.iloc[0, :2] = 0
    pd.testing.assert_frame_equal(frame, before)


def test_frame_with_odd_names_and_mixed_cells(read):
    frame = pd.DataFrame(
        [[1, "a", 2], ["2.5", 3, 4]], columns=[0, ("a", "b"), 0], index=pd.Index(["p", "q"], name="key")
    )
    expected = {"0": [1, 2.5], "a b": ["a", "3"], "0_2": [2, 4], "key": ["p", "q"]}
    assert read(frame).frame.to_dict("list") == expected


def test_glob_joins_like_files(save, tmp_path):
    save("B;A\ny;2,5\n", "2.csv")
    save("a,b\n1,x\n", "1.csv")
    save("a,b\n", "3.csv")
    assert load(tmp_path / "*.csv").frame.to_dict("list") == {"a": [1, 2.5], "b": ["x", "y"]}
    save("a,c\n1,x\n", "4.csv")
    with pytest.raises(BadInput, match=r"1\.csv and 4\.csv do not have the same columns: only one has 'b' and 'c'"):
        load(tmp_path / "*.csv")


def test_optional_column_that_only_a_later_file_has(read, save, tmp_path, values):
    contract = read("a,y\n1,good\n2,bad\n").contract
    save("a\n1\n", "new1.csv")
    save("y,a\nbad,2\n", "new2.csv")
    batches = read_batches(Reading(source=tmp_path / "new*.csv"), contract, ["a"], ["y"])
    assert [values(batch.frame["y"]) for batch in batches] == [[None], ["bad"]]


def test_list_files(tmp_path):
    folder = tmp_path / "exports [new]"
    folder.mkdir()
    for name in ("b.xlsx", "a.xlsx", "~$a.xlsx", "[a].xlsx"):
        (folder / name).touch()
    assert [file.name for file in list_files(f"{folder}/*.xlsx")] == ["[a].xlsx", "a.xlsx", "b.xlsx"]
    assert list_files(f"{folder}/[a].xlsx") == [folder / "[a].xlsx"]
    assert list_files(f"{folder}/*.csv") == list_files(str(folder)) == []


def test_variables_are_read_when_the_source_is_opened(save, tmp_path, monkeypatch):
    save("a,b\n1,2\n")
    monkeypatch.delenv("EXPORTS", raising=False)
    with pytest.raises(BadInput, match="variable EXPORTS is not set"):
        load("${EXPORTS}/table.csv")
    monkeypatch.setenv("EXPORTS", str(tmp_path))
    assert load("${EXPORTS}/table.csv").label == "table.csv"


@pytest.mark.parametrize(("name", "message"), [("tabel.csv", "mean 'table.csv'"), ("*.tsv", "matches"), ("", "folder")])
def test_absent_file(save, tmp_path, name, message):
    save("a,b\n1,2\n")
    with pytest.raises(BadInput, match=message):
        load(tmp_path / name)


def test_table_too_big_for_memory_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 * 10**12)  # sparse: it takes no room
    with pytest.raises(BadInput, match="would not fit in memory"):
        load(tmp_path / "huge.csv")


def test_columns_are_renamed_and_found_by_either_name(read):
    table = read("Loan Amt,age,AGE\n1,2,3\n", rename={"loan amt": "amount"}, target="amount")
    assert list(table.frame) == ["amount", "age", "AGE"]
    assert [find_column(name, table.contract, "t.csv", "data.keep") for name in (" loan_amt", "AGE")] == [
        "amount",
        "AGE",
    ]
    with pytest.raises(BadInput, match=r"data\.keep names\. Did you mean 'amount'"):
        find_column("amont", table.contract, "t.csv", "data.keep")
    with pytest.raises(BadInput, match="could be 'AGE' or 'age'"):
        find_column("Age", table.contract, "t.csv", "data.keep")
    with pytest.raises(BadInput, match="two columns the name 'b'"):
        read("a,b\n1,2\n", rename={"a": "b"})


def test_columns_that_are_yet_to_be_built_may_be_named_in_a_partial_read(save):
    settings = DataSettings(source=save("a,b\n1,2\n"), target="late", id=("A", "key"))
    assert [column.type for column in read_table(settings, partial=True).contract.columns] == ["id", "number"]


def test_reading_can_stop_early(save, tmp_path):
    for name in "123":
        save("a,b\n1,2\n3,4\n", f"{name}.csv")
    assert len(read_table(DataSettings(source=str(tmp_path / "*.csv")), most_rows=3).frame) == 4


def test_keep_spares_a_column_under_its_old_name(read):
    assert read("Amt,n\n-999,1\n-999,2\n3,3\n8,4\n", rename={"Amt": "amount"}, keep="amt").frame["amount"][0] == -999
