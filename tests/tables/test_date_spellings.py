"""Dates in other languages and formats, open ends, and the codes that look like dates."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from crispflow.schemas.contract import Contract
from crispflow.schemas.errors import BadInput
from crispflow.tables import conform

DAYS = pd.Series(pd.date_range("2021-01-06", periods=150, freq="7D"))
RANDOM = np.random.default_rng(0)


def read_and_scored(read, cells, name="x", **settings):
    """The column, after checking that its first row alone and a batch of standard dates read as in training."""
    frame = pd.DataFrame({name: cells})
    table = read(frame, **settings)
    stored, column = Contract.model_validate_json(table.contract.model_dump_json()), table.frame[name]
    assert conform(frame[:1], stored, [name]).frame[name].equals(column[:1])
    assert conform(table.frame.astype(str), stored, [name]).frame[name].equals(column)
    return column


@pytest.mark.parametrize("language", ["tr", "pl", "hr", "cs", "ru", "el", "fi", "sv", "id", "pt", "fr", "hi"])
@pytest.mark.parametrize("form", ["d MMMM y", "d MMM y", "EEEE, d MMMM y"])
def test_month_names_in_any_language(read, language, form):
    cells = [format_date(day, form, language) for day in DAYS]
    assert read_and_scored(read, cells).tolist() == DAYS.tolist()


def test_month_names_in_capitals_and_as_spreadsheets_shorten_them(read):
    assert read_and_scored(read, ["6 MAYIS 2021", "7 NİSAN 2021", "8 Subat 2021"]).dt.month.tolist() == [5, 4, 2]
    assert read_and_scored(read, ["06-Mrz-21", "07-Okt-21"]).dt.month.tolist() == [3, 10]


def test_a_month_on_which_languages_disagree_is_not_guessed(read):
    table = read(pd.DataFrame({"x": [f"{day} listopada 2021" for day in range(1, 30)]}))
    assert table.contract.columns[0].type == "category"
    assert "data.columns.x.format" in table.findings[0].message


@pytest.mark.parametrize("form", ["%y%m%d", "%d%m%y", "%m%d%y"])
@pytest.mark.parametrize("kind", [str, int, float, lambda cell: f"{int(cell)}.0"])
@pytest.mark.parametrize("name", ["order_date", "tarih"])
def test_six_digits_that_fit_one_order_are_dates(read, form, kind, name):
    assert read_and_scored(read, DAYS.dt.strftime(form).map(kind), name).tolist() == DAYS.tolist()


def test_six_digits_that_fit_several_orders_name_the_setting_which_then_settles_them(read):
    months = pd.Series(pd.date_range("2021-01-01", periods=30, freq="MS"))
    cells = months.dt.strftime("%y%m%d")
    [finding] = read(pd.DataFrame({"date": cells})).findings
    assert 'data.columns.date.format to "%y%m%d" or' in finding.message
    assert read_and_scored(read, cells, columns={"x": {"format": "%y%m%d"}}).tolist() == months.tolist()


@pytest.mark.parametrize(
    "numbers",
    [
        RANDOM.integers(100_000, 311_299, 300),
        np.arange(100_101, 100_131),
        [year * 100 + month for year in (2010, 2011, 2012) for month in range(1, 13)],
        RANDOM.integers(10, 20, 300) * 10_000 + RANDOM.integers(1, 6, 300) * 100 + RANDOM.integers(1, 9, 300),
    ],
    ids=["amounts", "serials", "months", "codes"],
)
def test_other_numbers_of_six_digits_stay_numbers(read, numbers):
    assert read(pd.DataFrame({"x": numbers})).frame["x"].tolist() == list(numbers)


def test_day_numbers_that_could_be_month_day_and_year_are_still_a_spreadsheet_s(read):
    dates = read(pd.DataFrame({"date": range(41_000, 43_000, 9)})).frame["date"]
    assert dates[0] == dt.datetime(2012, 4, 1)
    assert dates.diff().max() == dt.timedelta(9)


@pytest.mark.parametrize("form", ["%Y-%j", "%y.%d.%m", "%d%m%Y %H%M", "week %V of %G, day %u", "%Y%m%d%H%M%z"])
def test_a_stated_format_is_followed(read, form):
    cells = DAYS.dt.tz_localize("Europe/Paris").dt.strftime(form)
    assert read_and_scored(read, cells, columns={"x": {"format": form}}).tolist() == DAYS.tolist()


def test_births_in_a_stated_format_lie_in_the_past(read):
    births = read_and_scored(read, ["550131", "991231", "040229"], "dob", columns={"dob": {"format": "%y%m%d"}})
    assert births.dt.year.tolist() == [1955, 1999, 2004]


@pytest.mark.parametrize(
    "rules", [{"format": "%Q"}, {"format": "%d%d"}, {"format": "dd/mm/yyyy"}, {"format": "%y%m%d", "type": "number"}]
)
def test_a_wrong_format_is_refused(read_column, rules):
    with pytest.raises(BadInput, match=r"data\.columns\.x\.format"):
        read_column(["31/01/2024", "01/02/2024"], columns={"x": rules})


@pytest.mark.parametrize(
    ("form", "end"),
    [
        ("%F", "9999-12-31"),
        ("%F", "2099-12-31"),
        ("%F", "1900-01-01"),
        ("%F", "infinity"),
        ("%d/%m/%Y", "31/12/9999"),
        ("%Y%m%d", "99991231"),
        ("%y%m%d", "991231"),
        ("%d.%m.%y", "31.12.99"),
        ("%FT%T+09:00", "9999-12-31T23:59:59Z"),
    ],
)
def test_an_open_end_is_a_blank_that_says_so(read, values, form, end):
    cells = [*[end] * 200, *DAYS.dt.strftime(form)]
    assert values(read_and_scored(read, cells)) == [None] * 200 + DAYS.tolist()
    assert "open end" in read(pd.DataFrame({"x": cells})).findings[0].message


def test_a_spreadsheet_s_last_day_number_is_an_open_end(read, values):
    ends = read_and_scored(read, [2_958_465, 2_958_465, 45_322], "end_date")
    assert values(ends) == [None, None, dt.datetime(2024, 1, 31)]


def test_the_brief_can_keep_an_open_end(read_column):
    assert read_column(["9999-12-31", "2024-01-31"], keep="x").frame["x"][0] == dt.datetime(9999, 12, 31)


@pytest.mark.parametrize(
    ("form", "tops"), [("{}.{}.{}", (9, 12, 25)), ("{:02}-{:02}-{:02}", (20, 9, 30)), ("{}/{}/{}", (29, 7, 40))]
)
def test_parts_that_never_fill_a_calendar_are_codes(read_column, form, tops):
    cells = [form.format(*RANDOM.integers((1, 1, 10), tops)) for _ in range(60)]
    table = read_column(cells)
    assert table.frame["x"].tolist() == cells
    assert 'data.columns.x.type = "date"' in table.findings[0].message
    assert read_column(cells, day_first=True, columns={"x": {"type": "date"}}).frame["x"].notna().all()


@pytest.mark.parametrize("habit", ["MS", "QS", "YS", "SMS", "BMS", "WOM-1MON", "summers", "first days", "one week"])
def test_dates_that_keep_a_habit_are_dates(read_column, habit):
    days = pd.date_range("2015-01-01", "2023-12-31")
    chosen = {"summers": days[days.month.isin([6, 7, 8])], "first days": days[days.day <= 10], "one week": days[:7]}
    dates = chosen[habit] if habit in chosen else pd.date_range(days[0], days[-1], freq=habit)
    assert read_column(dates.strftime("%d.%m.%y")).frame["x"].tolist() == dates.tolist()
