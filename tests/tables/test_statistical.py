"""Dates in SPSS, SAS and Stata files."""

import datetime as dt

import pandas as pd
import pyreadstat
import pytest

from crispflow.schemas.brief import Reading
from crispflow.tables import read_batches

DAY = dt.datetime(2023, 7, 1)
DAYS = (DAY - dt.datetime(1960, 1, 1)).days
SPSS = (DAY - dt.datetime(1582, 10, 14)).total_seconds()
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


@pytest.fixture
def written(tmp_path):
    def written(kind, shown, numbers, **options):
        frame = pd.DataFrame({"x": pd.Series(numbers, dtype=float), "y": range(len(numbers))})
        WRITERS[kind](frame, tmp_path / f"t.{kind}", variable_format={"x": shown}, **options)
        return tmp_path / f"t.{kind}"

    return written


@pytest.mark.parametrize(
    ("kind", "shown", "number", "expected"),
    [
        *(("dta", shown, DAYS, DAY) for shown in ("%td", "%tdnn/dd/CCYY", "%-td", "%dD_m_Y")),
        ("dta", "%tcDDmonCCYY_HH:MM:SS", (DAYS * 86_400 + 61) * 1000, DAY.replace(minute=1, second=1)),
        ("dta", "%tm", 63 * 12 + 6, DAY),
        ("dta", "%tm", -1, dt.datetime(1959, 12, 1)),
        ("dta", "%tqCCYY!qq", 63 * 4 + 2, DAY),
        ("dta", "%th", 63 * 2 + 1, DAY),
        ("dta", "%tw", 63 * 52 + 1, dt.datetime(2023, 1, 8)),
        ("dta", "%ty", 2023, 2023),
        ("dta", "%10.0g", DAYS, DAYS),
        *(("sav", shown, SPSS, DAY) for shown in ("MOYR8", "QYR8", "WKYR10", "ADATE10", "DATETIME20")),
        ("sav", "MONTH3", 7, 7),
        *(("xpt", shown, DAYS, DAY) for shown in ("MONYY7.", "NLDATE20.", "YYQ6.", "DDMMYYP10.", "E8601DA10.")),
        *(("xpt", shown, DAYS * 86_400, DAY) for shown in ("DTDATE9.", "DATETIME20.3", "NLDATM30.", "E8601DT")),
        *(("xpt", shown, DAYS, DAYS) for shown in ("BEST12.", "YEARGRP.", "DAYS8.")),
    ],
)
def test_the_format_says_what_a_number_counts(load, written, values, kind, shown, number, expected):
    assert values(load(written(kind, shown, [number, None, number])).frame.x) == [expected, None, expected]


@pytest.mark.parametrize("declared", [SPSS - 86_400 * 40_000, {"lo": 0, "hi": SPSS - 1}])
def test_a_date_that_is_declared_missing_is_blank(load, written, values, declared):
    path = written("sav", "DATE11", [SPSS, SPSS - 86_400 * 40_000, SPSS], missing_ranges={"x": [declared]})
    assert values(load(path).frame.x) == [DAY, None, DAY]


def test_a_number_beyond_the_calendar_is_listed_and_spoils_no_other(load, written, values):
    table = load(written("dta", "%td", [*range(DAYS, DAYS + 40), 1e12]))
    assert values(table.frame.x)[::40] == [DAY, None]
    assert [finding.cells[0].line for finding in table.findings if finding.code == "unparsed"] == [41]


def test_a_model_that_learned_months_as_numbers_goes_on_reading_them_so(load, written):
    contract = load(written("dta", "%10.0g", [760, 761, 762])).contract
    stored = contract.model_copy(update={"columns": tuple(column.updated(edition=1) for column in contract.columns)})
    [batch] = read_batches(Reading(source=str(written("dta", "%tm", [761, 762]))), stored, ["x"])
    assert list(batch.frame.x) == [761, 762]
