"""Dates whose century or origin is in doubt, and mistyped ones."""

import datetime as dt

import pandas as pd
import pytest

from crispflow.tables import conform

DAYS = pd.Series(pd.date_range("2022-01-01", periods=199, freq="3D"))


def of_years(first, last):
    return pd.Series([dt.datetime(year, 1 + year % 12, 13) for year in range(first, last + 1)])


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("date_of_birth", 1940, 2005),
        ("DOB", 1935, 1960),
        ("born", 2010, 2020),
        ("hired", 1962, 2020),
        ("opened", 1995, 2024),
        ("matures", 2020, 2055),
        ("ends", 1998, 2040),
        ("spans", 1971, 2055),
    ],
)
def test_years_of_two_digits_get_their_century(read, name, first, last):
    dates = of_years(first, last)
    frame = pd.DataFrame({name: dates.dt.strftime("%d/%m/%y")})
    table = read(frame)
    assert table.frame[name].tolist() == dates.tolist()
    assert conform(frame[:1], table.contract, [name]).frame[name][0] == dates[0]


def test_a_batch_may_bring_an_older_birth_than_training_had(read):
    contract = read(pd.DataFrame({"dob": of_years(1975, 2000).dt.strftime("%d/%m/%y")})).contract
    assert conform(pd.DataFrame({"dob": ["13/05/55"]}), contract, ["dob"]).frame["dob"][0].year == 1955


def test_a_century_that_nothing_shows_is_pointed_out(read):
    [finding] = read(pd.DataFrame({"since": of_years(1950, 1966).dt.strftime("%d/%m/%y")})).findings
    assert (finding.severity, "two digits" in finding.message) == ("warning", True)


@pytest.mark.parametrize("origin", ["1960-01-01", "1970-01-01"])
@pytest.mark.parametrize("dates", [DAYS, of_years(1945, 2000)])
def test_day_numbers_of_sas_stata_and_r_stay_numbers_with_a_warning(read, origin, dates):
    numbers = (dates - pd.Timestamp(origin)).dt.days
    table = read(pd.DataFrame({"start_date": numbers, "amount": numbers}))
    assert table.frame["start_date"].tolist() == numbers.tolist()
    assert [(finding.column, "SAS" in finding.message) for finding in table.findings] == [("start_date", True)]


def test_a_spreadsheet_s_birth_dates_are_still_dates(read):
    dates = of_years(1945, 2000)
    assert read(pd.DataFrame({"dob": (dates - pd.Timestamp("1899-12-30")).dt.days})).frame["dob"].equals(dates)


@pytest.mark.parametrize(
    "cell", ["2023-01-01-10:00:00", "2023-01-01-10.00.00.000000", "2023-01-01_10:00", "01JAN2023:10:00:00"]
)
def test_a_time_may_be_joined_to_its_date_by_any_mark(read_column, cell):
    assert read_column([cell]).frame["x"][0] == dt.datetime(2023, 1, 1, 10)


@pytest.mark.parametrize(
    ("cells", "slip"),
    [
        *((DAYS.dt.strftime("%Y-%m-%d"), slip) for slip in ("2023-13-45", "2202-03-04", "1970-01-01", "soon", "20231")),
        *((DAYS.dt.strftime("%d/%m/%Y"), slip) for slip in ("31/02/2023", "5/6/223", "0")),
        *((DAYS.dt.strftime("%Y%m%d"), slip) for slip in ("20231345", "2023013", "20231", "x")),
        *(((DAYS - pd.Timestamp("1899-12-30")).dt.days, slip) for slip in ("4532", "453221")),
        (["2023-01-31", "2023-02-28"] * 99 + ["2023-03-31"], "2023-02-30"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_mistyped_cell_leaves_a_date_a_date_and_is_named(read, cells, slip):
    table = read("n,due_date\n" + "".join(f"1,{cell}\n" for cell in [*cells, slip]))
    assert table.contract.columns[1].type == "date"
    assert [(cell.line, cell.value) for finding in table.findings for cell in finding.cells] == [(201, slip)]


def test_keys_that_start_like_a_year_are_no_dates(read_column):
    assert read_column(range(20_230_001, 20_231_300)).contract.columns[1].type == "number"
