import datetime as dt

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables import conform


def codes(table):
    return [finding.code for finding in table.findings]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "-1,000,000"], [1234.5, 12, -1e6]),
        (["1.234,5", "2.000", "0,25"], [1234.5, 2000, 0.25]),
        (["1\u00a0234,5", "1 000", "1'000.5"], [1234.5, 1000, 1000.5]),
        (["$1,200", "($35.50)", "-$4", "$-5", "$ (6)"], [1200, -35.5, -4, -5, -6]),
        (["12,50 €", "EUR 3,1", "7,25-"], [12.5, 3.1, -7.25]),
        (["8.90%", "12 %", "-0.5%"], [8.9, 12, -0.5]),
        (["1e3", "1.5E-02", "+4", ".5", "5."], [1000, 0.015, 4, 0.5, 5]),
        (["１２．５", "−3", "12,34,567"], [12.5, -3, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234", "2,345"], [1234, 2345]),
        (["1", " ", "NA", "n/a", "?", "-", "null", "None", "#DIV/0!", "NaN", "2"], [1, *[None] * 9, 2]),
    ],
)
def test_numbers_in_the_usual_spellings(read_column, values, cells, numbers):
    table = read_column(cells)
    assert values(table.frame["x"]) == numbers
    assert codes(table) == []


@pytest.mark.parametrize("cells", [["7,234", "2,345"], ["7.234", "2.345"]])
def test_ambiguous_numbers_name_the_setting_which_then_settles_them(read_column, cells):
    with pytest.raises(BadInput, match=r"x in table.csv is ambiguous from line 2.*data\.decimal") as error:
        read_column(cells, ";")
    assert cells[0] not in str(error.value)
    assert error.value.findings[0].cells[0].value == cells[0]
    assert read_column(cells, ";", decimal=cells[0][1]).frame["x"].tolist() == [7.234, 2.345]


def test_decimal_mark_is_settled_per_column_and_then_by_the_others(read):
    assert read("a;b\n1,5;1.5\n1,234;1.234\n").frame.iloc[1].tolist() == [1.234, 1.234]
    assert read("a;b\n1,5;2.000\n2,5;1.234\n").frame["b"].tolist() == [2000, 1234]


@pytest.mark.parametrize(
    "spelling",
    ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24", "Jan 31, 2024", "31JAN2024",
     "Wednesday, January 31st 2024", "31. Januar 2024", "2024年1月31日", "2024-01-31T00:00:00+01:00",
     "1/31/2024 12:00 AM"],
)  # fmt: skip
def test_dates_in_the_usual_spellings(read_column, values, spelling):
    assert values(read_column([spelling, ""]).frame["x"]) == [dt.datetime(2024, 1, 31), None]


def test_times_of_day_are_kept(read_column):
    frame = read_column(["1/31/2024 1:05:09 PM", "2024-01-31 13:05:09.25", "2024-01-31T13:05:09-05:00"]).frame
    assert frame["x"].tolist() == [dt.datetime(2024, 1, 31, 13, 5, 9, micro) for micro in (0, 250_000, 0)]


def test_a_float32_is_the_number_that_it_shows(read, values):
    frame = pd.DataFrame({"x": np.array([0.7, np.nan, 1e-8, 123456.7], np.float32)})
    table = read(frame)
    shown = [0.7, None, 1e-8, 123456.7]
    assert values(table.frame["x"]) == values(conform(frame, table.contract, ["x"]).frame["x"]) == shown


def test_numbers_that_are_dates(read):
    frame = read("opened,start_date,price\n20240131,45322,45322\n20231201,45261,45261\n").frame
    assert (
        frame["opened"].tolist() == frame["start_date"].tolist() == [dt.datetime(2024, 1, 31), dt.datetime(2023, 12, 1)]
    )
    assert frame["price"].tolist() == [45322, 45261]


def test_numbers_that_may_be_dates_are_pointed_out(read_column):
    [finding] = read_column(range(45_000, 45_300, 10)).findings
    assert 'data.columns.x.type = "date"' in finding.message


@pytest.mark.parametrize("cells", [["may", "jun"], ["18.00.00", "19.00.00"], ["735-739", "10-12"], ["1.2.3", "1.2.4"]])
def test_lookalikes_are_neither_dates_nor_numbers(read_column, cells):
    assert read_column(cells).frame["x"].tolist() == cells


def test_day_order_is_settled_per_column(read):
    table = read("a,b\n13/02/2024,02/13/2024\n01/02/2024,02/01/2024\n")
    assert table.frame["a"].tolist() == table.frame["b"].tolist() == [dt.datetime(2024, 2, 13), dt.datetime(2024, 2, 1)]
    assert [column.day_first for column in table.contract.columns] == [True, False]


def test_ambiguous_dates_name_the_setting_which_then_settles_them(read_column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(BadInput, match=r"data\.day_first"):
        read_column(cells)
    assert read_column(cells, day_first=True).frame["x"].dt.month.tolist() == [2, 4]
    assert read_column(cells, day_first=False).frame["x"].dt.month.tolist() == [1, 3]
    assert len(read_column(cells, drop="x").frame) == 2


def test_dates_in_both_orders_are_refused(read_column):
    with pytest.raises(BadInput, match="some dates have the day first and some the month"):
        read_column(["13/02/2024", "02/13/2024"] * 3 + ["01/02/2024"])


def test_a_few_other_cells_are_missing_and_listed(read_column):
    table = read_column([*range(40), "about 5", "inf"])
    [finding] = table.findings
    assert table.frame["x"].isna().sum() == 2
    assert (finding.code, "2 cells" in finding.message, "about" in finding.message) == ("unparsed", True, False)
    assert [(cell.line, cell.value) for cell in finding.cells] == [(42, "about 5"), (43, "inf")]


def test_infinity_in_a_frame_is_missing_and_counted(read, values):
    table = read(pd.DataFrame({"x": [1.5, np.inf, -np.inf]}))
    assert values(table.frame["x"]) == [1.5, None, None]
    assert [cell.line for cell in table.findings[0].cells] == [2, 3]


def test_a_word_among_few_numbers_is_a_level(read_column):
    assert read_column(["0", "1", "2"] * 40 + ["3+"] * 4).contract.columns[1].levels == ("0", "1", "2", "3+")


@pytest.mark.parametrize(
    ("cells", "found"),
    [
        ([-200, -200, 3, 8], (-200,)),
        ([-999, -999, -12, 8], (-999,)),
        ([9999, 9999, 30, 80], (9999,)),
        ([-200, 3, 8], ()),
        ([-200, -200, -150, 8], ()),
        ([-1, -1, 300, 800], ()),
        ([99, 99, 60, 80], ()),
    ],
)
def test_codes_for_missing(read_column, cells, found):
    table = read_column(cells)
    assert table.contract.columns[1].missing_codes == found
    assert table.frame["x"].isna().sum() == 2 * len(found)
    assert codes(table) == ["sentinel"] * len(found)


def test_a_code_counts_in_the_target_only_if_another_column_has_it(read):
    assert read("y,x\n-200,1\n-200,2\n5,3\n", target="y").frame["y"].isna().sum() == 0
    assert read("y,x\n-200,-200\n-200,2\n5,-200\n", target="y").frame["y"].isna().sum() == 2


def test_stated_spellings_of_missing(read):
    frame = read("a,b\n-1,Refused\n-1.0,x\nrefused,y\n4,-1\n", na_values=[-1, "refused"]).frame
    assert frame.isna().sum().tolist() == [3, 2]


def test_labels_that_differ_in_case_or_spaces_are_one(read_column):
    table = read_column(["Not fire", "not  fire ", "Not fire", "Café", "Cafe\u0301", "CAFÉ"])
    assert table.frame["x"].tolist() == ["Not fire"] * 3 + ["Café"] * 3
    assert table.contract.columns[1].levels == ("Café", "Not fire")
    assert codes(table) == ["merged_levels"]


def test_yes_and_no_keep_their_spelling_and_their_blanks(read_column, values):
    table = read_column(["Yes", "yes", "YES ", "Yes", "", "N", "NA"])
    assert (table.contract.columns[1].type, table.contract.columns[1].levels) == ("boolean", ("N", "Yes"))
    assert values(table.frame["x"]) == ["Yes"] * 4 + [None, "N", None]


@pytest.mark.parametrize(
    ("cells", "kind"), [("01", "number"), ("NT", "category"), ("FM", "category"), ("TF", "boolean")]
)
def test_two_values_are_not_always_yes_and_no(read_column, cells, kind):
    assert read_column(list(cells)).contract.columns[1].type == kind


def test_na_is_a_level_among_codes_unless_the_numbers_use_it(read):
    rows = "region,finish,sales\nEU,None,1\nNA,Brick,2\nAPAC,NA,{}\n"
    region, finish, _ = read(rows.format(3)).contract.columns
    assert (region.levels, finish.levels) == (("APAC", "EU", "NA"), ("Brick", "None"))
    assert read(rows.format("NA")).contract.columns[0].levels == ("APAC", "EU")


@pytest.mark.parametrize("cells", [["01234", "98765"], ["1234567890123456789", "1234567890123456788"]])
def test_postcodes_and_long_keys_are_kept_exactly(read, read_column, cells):
    assert read_column(cells).frame["x"].tolist() == cells
    if len(cells[0]) > 15:
        assert read(pd.DataFrame({"x": map(int, cells)})).frame["x"].tolist() == cells


def test_keys_that_differ_only_in_case_stay_apart(read_column):
    keys = [f"{letter}{number}" for number in range(60) for letter in "aA"]
    assert read_column(keys).frame["x"].tolist() == keys


def test_a_category_with_50_000_levels_takes_little_memory(read):
    table = read(pd.DataFrame({"x": [f"shop {number % 50_000}" for number in range(100_000)]}))
    assert len(table.contract.columns[0].levels) == 50_000
    assert table.frame.memory_usage(deep=True).sum() < 5e6


def test_mostly_distinct_strings_of_a_big_table_stay_text(read):
    table = read(pd.DataFrame({"x": ["n/a", *(f"K{number}" for number in range(100_000))]}))
    assert (table.contract.columns[0].type, table.frame["x"].isna().sum(), table.frame["x"][5]) == ("text", 1, "K4")


@pytest.mark.parametrize(
    ("usual", "late", "read_as"),
    [
        ("{}.5", "1,234.5", 1234.5),
        ("{}.5", " 2.5 ", 2.5),
        ("{},5", "1.000", 1000),
        ("{}", "2,5", 2.5),
        ("{}", "007", "007"),
    ],
)
def test_one_cell_between_the_sampled_ones_still_counts(read, usual, late, read_as):
    cells = [usual.format(number) for number in range(9000)]
    cells[250] = late
    assert read(pd.DataFrame({"x": cells})).frame["x"][250] == read_as


def test_stated_types_win(read):
    types = {"a": "category", "b": "number", "c": "boolean", "d": "date", "e": "text"}
    table = read(
        "a,b,c,d,e,f\n1,007,1,45322,5,1.50\n2,08,0,45323,6,NA\n",
        columns={name: {"type": kind} for name, kind in types.items()},
        id="f",
    )
    assert [column.type for column in table.contract.columns] == [*types.values(), "id"]
    assert table.frame.iloc[0].tolist() == ["1", 7, "1", dt.datetime(2024, 1, 31), "5", "1.50"]
    assert table.frame["f"][1] == "NA"


@pytest.mark.parametrize(
    "cells",
    [["aa", "Aa", "AA"], ["AaBb", "AABb", "aabb"], ["A/A", "A/a", "a/a"], ["a", "A", "b", "B"], ["mW", "MW", "kW"]],
)
def test_labels_whose_case_matters_stay_apart_in_training_and_in_a_batch(read_column, rescore, cells):
    table = read_column(cells * 10)
    assert (table.frame["x"].tolist(), codes(table)) == (cells * 10, [])
    assert rescore("x\n" + "\n".join(cells), table.contract, ["x"])[0].frame["x"].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["male", "Male", "MALE", "female", "Female"] * 10, 2),
        (["m", "M", "f", "F"] * 10, 2),
        (["uk", "UK", "Uk", "US", "us"] * 10, 2),
        (["McDonald", "MCDONALD", "mcdonald", "Lee"] * 10, 2),
        (["A", "B", "C"] * 50 + ["a", "b"] * 5, 3),
        (["AA", "BB"] * 50 + ["aa", "Aa"], 2),
    ],
)
def test_careless_case_is_still_merged(read_column, cells, levels):
    assert len(read_column(cells).contract.columns[1].levels) == levels


def test_a_repeated_word_among_many_numbers_is_missing_and_listed(read_column):
    table = read_column([*range(100), *["withheld"] * 30])
    assert (table.frame["x"].isna().sum(), codes(table)) == (30, ["unparsed"])


def test_milliseconds_under_a_name_that_says_time_are_dates(read):
    stamps = 1_706_706_309_000 + np.arange(3)
    frame = read(pd.DataFrame({"createdTime": stamps, "serial": stamps})).frame
    assert (frame["createdTime"][0], frame["serial"][0]) == (dt.datetime(2024, 1, 31, 13, 5, 9), stamps[0])
