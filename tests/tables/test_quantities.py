"""Units, clock times, durations and limits: what becomes a number, and the look-alikes that do not."""

import datetime as dt

import pandas as pd
import pytest

from crispflow.schemas.contract import Contract
from crispflow.tables import Problem, conform


def said(table):
    return " ".join(finding.message for finding in table.findings)


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["120 bhp", "88.5 bhp", "74bhp", "90", ""], [120, 88.5, 74, 90, None], "bhp"),
        (["45,000 km", "1,20,000 Kms", "900 km"], [45_000, 120_000, 900], "km"),
        (["45.000 km", "12.345 km", "7.000 km"], [45_000, 12_345, 7000], "km"),
        (["1,5 kg", "1.234,5 kg", "2 kg"], [1.5, 1234.5, 2], "kg"),
        (["72 m²", "105 m²", "48 m²"], [72, 105, 48], "m2"),
        (["1200 sq. ft", "950 sq. ft", "800 sqft"], [1200, 950, 800], "sq. ft"),
        (["-4 °C", "21.5 °C", "0 °C"], [-4, 21.5, 0], "°C"),
        (["5.6 l/100km", "7 l/100km", "9.1 l/100km"], [5.6, 7, 9.1], "l/100km"),
        (["2 rooms", "3 rooms", "1 room"], [2, 3, 1], "rooms"),
        (["$12/month", "$1,500/month", "$7/month"], [12, 1500, 7], "/month"),
        (["12m", "7m", "300m"], [12, 7, 300], "m"),
        (["290 K", "301 K", "280 K"], [290, 301, 280], "K"),
        (["19M", "8.7M", "201k", "950"], [19e6, 8.7e6, 201e3, 950], ""),
        (["$1.2m", "$3m", "$0.5m"], [1.2e6, 3e6, 5e5], ""),
        (["€110.5M", "€565K", "€0", "€2bn"], [110.5e6, 565e3, 0, 2e9], ""),
        (["4.5 Lakh", "1.2 Crore", "7 Lakh"], [4.5e5, 1.2e7, 7e5], ""),
        (["10,000+", "500+", "1,000,000+", "0"] * 5, [1e4, 500, 1e6, 0] * 5, ""),
        (["7h 10m", "2h 5m", "19h", "45m"], [430, 125, 1140, 45], "min"),
        (["1yrs 11mon", "0yrs 0mon", "2 years, 3 months"], [23, 0, 27], "mon"),
        (["2y 3m", "1y 0m", "10y 6m"], [27, 12, 126], "months"),
        (["PT1H30M", "PT45M", "PT2H5M"], [90, 45, 125], "min"),
        (["5 ft 11 in", "6 ft 1 in", "5 ft 2 in"], [71, 73, 62], "in"),
        (["5'11\"", "6'1\"", "5'2\""], [71, 73, 62], '"'),
        (["1.5A", "2A", "13A"], [1.5, 2, 13], "A"),
        (["12万", "3万", "1.5万"], [12, 3, 1.5], "万"),
        (["94.0平米", "65平米", "46.5平米"], [94, 65, 46.5], "平米"),
        (["32,600元/平", "36,600元/平", "900元/平"], [32_600, 36_600, 900], "元/平"),
        (["12 킬로", "7 킬로", "3.5 킬로"], [12, 7, 3.5], "킬로"),
        (["12 บาท", "7 บาท", "3.5 บาท"], [12, 7, 3.5], "บาท"),
        (["1億2,074万円", "7853万円", "2億円", "980万円", "9万5000円"], [12_074, 7853, 20_000, 980, 9.5], "万円"),
        (["1억 2000만원", "7000만원", "3500만원"], [12_000, 7000, 3500], "만원"),
        (["8500", "1.2万", "3亿", "12"], [8500, 12_000, 3e8, 12], ""),
        (["5 mn", "20 mn", "45 mn"], [5, 20, 45], "mn"),
        (["0.5 M", "1 M", "2 M"], [0.5, 1, 2], "M"),
        (["45 Lac", "1.2 Cr", "3 Cr"], [4.5e6, 1.2e7, 3e7], ""),
        (["4.5 Cr", "1.2 Cr", "3 Cr"], [4.5, 1.2, 3], "Cr"),
        (["192.15", "186.46 CR", "20.00", "7.10"], [192.15, -186.46, 20, 7.1], "Dr"),
        (["192.15 Dr", "$1,186.46Cr", "20.00 Dr."], [192.15, -1186.46, 20], "Dr"),
        (["192.15", "186.46 DR", "20.00"], [192.15, -186.46, 20], "Cr"),
        (["2 dr", "4 dr", "5 dr", "3"], [2, 4, 5, 3], "dr"),
        (["192.15", "'-75.63", "'+3"], [192.15, -75.63, 3], None),
        (["10:30", "05:15", "23:45:00", "0:00"], [10.5, 5.25, 23.75, 0], "h:mm"),
        (["1:30 PM", "12:15 AM", "9am", "12 p.m."], [13.5, 0.25, 9, 12], "h:mm"),
        (["59:30", "1:02:00", "41:15"], [59.5, 62, 41.25], "m:ss"),
        (["2 days 12:00:00", "1 day, 6:00:00", "-1 days +18:00:00", "6:00:00"], [2.5, 1.25, -0.25, 0.25], "days"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) and isinstance(value[0], str) else "",
)
def test_quantities_are_numbers_in_training_and_in_a_batch(read, values, cells, numbers, unit):
    frame = pd.DataFrame({"x": cells})
    table = read(frame)
    assert (values(table.frame["x"]), table.contract.columns[0].unit) == (numbers, unit)
    stored = Contract.model_validate_json(table.contract.model_dump_json())
    alone = [conform(frame[row : row + 1], stored, ["x"]).frame["x"] for row in range(len(frame))]
    assert values(pd.concat(alone)) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd", "4th"],
        ["12A", "14A", "3A", "7A"],
        ["32B", "34B", "36B", "34C"],
        ["<=50K", ">50K"],
        ["36 months", "60 months"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["18-25", "26-35", "65+", "<18"],
        ["2:1", "0:0", "16:9"],
        ["12 High Street", "7 Mill Lane", "90 Park Road"],
        ["2023 Q2", "2023 Q3", "2024 Q2"],
        ["1 Jan", "5 Feb", "9 Mar"],
        ["3G", "4G", "5G"],
        ["207xx", "921xx", "100xx"],
        ["0012 AB", "0345 AB", "1200 AB"],
    ],
    ids=lambda cells: cells[0],
)
def test_labels_that_start_with_a_digit_stay_labels(read_column, cells):
    assert read_column(cells * 5).frame["x"].tolist() == cells * 5


def test_units_of_one_kind_are_converted_and_named(read_column):
    table = read_column(["10 km", "20 km", "5 miles", "500 m"])
    assert table.frame["x"].tolist() == [10, 20, 8.04672, 0.5]
    assert "'miles' and 'm' was converted to km" in said(table)


@pytest.mark.parametrize(("others", "kind"), [(2, "number"), (12, "number"), (50, "category")])
def test_units_that_cannot_be_converted_are_named(read_column, others, kind):
    table = read_column([f"{10 + n}.5 kmpl" for n in range(60)] + [f"{20 + n} km/kg" for n in range(others)])
    assert table.contract.columns[1].type == kind
    assert table.frame["x"].isna().sum() == (others if kind == "number" else 0)
    assert "kmpl" in said(table)
    assert "'km/kg'" in said(table)


def test_a_batch_in_another_unit_is_converted_or_marked(read_column, values):
    contract = read_column(["10 km", "20 km", "900 km"]).contract
    batch = conform(pd.DataFrame({"x": ["15", "100 mi", "12 kg", "<20 km"]}), contract, ["x"])
    assert values(batch.frame["x"]) == [15, 160.9344, None, None]
    assert batch.problems["x"].tolist() == [0, 0, Problem.UNREADABLE, Problem.UNREADABLE]


def test_a_model_that_saw_bare_numbers_reads_no_unit(read_column):
    batch = conform(pd.DataFrame({"x": ["19M", "5 km"]}), read_column([1, 2, 3]).contract, ["x"])
    assert batch.problems["x"].tolist() == [Problem.UNREADABLE] * 2


def test_limits_in_a_target_are_numbers_and_named(read_column):
    table = read_column([*(n / 4 for n in range(8, 40)), *["<1.5", "> 15", "≤ 1"] * 9], target="x")
    [finding] = table.findings
    assert table.frame["x"].tolist()[-3:] == [1.5, 15, 1]
    assert (finding.severity, finding.cells[0].value) == ("warning", "<1.5")


def test_few_labels_of_a_target_or_with_a_rule_stay_labels(read_column):
    cells = ["1 star", "2 stars", "3 stars"] * 3
    assert read_column(cells).frame["x"].max() == 3
    assert read_column(cells, target="x").frame["x"].tolist() == cells
    assert read_column(cells, columns={"x": {"allowed": cells[:3]}}).frame["x"].tolist() == cells


def test_the_brief_settles_the_type_either_way(read_column):
    assert read_column(["36 months", "60 months"], columns={"x": {"type": "number"}}).frame["x"].tolist() == [36, 60]
    assert read_column(["1 kg", "2 kg", "3 kg"], columns={"x": {"type": "category"}}).frame["x"][0] == "1 kg"


def test_typed_spans_and_times_of_day(read, values):
    spans = pd.to_timedelta(["36h", "2 days", None, "6h"])
    frame = read(pd.DataFrame({"span": spans, "at": [dt.time(6, 30), dt.time(18), None, dt.time(0, 15)]})).frame
    assert (values(frame["span"]), values(frame["at"])) == ([1.5, 2, None, 0.25], [6.5, 18, None, 0.25])


@pytest.mark.parametrize("lettered", [["V11", "E901", "V57"], ["85123A", "85123B", "84406K"], ["C536"] * 3])
def test_a_few_lettered_codes_make_the_numbers_codes_and_it_is_said(read_column, lettered):
    table = read_column([*range(100, 400), *lettered])
    assert table.frame["x"].tolist()[-4:] == ["399", *lettered]
    assert "mostly digits" in said(table)


def test_postcodes_that_stay_labels_are_said_to(read_column):
    assert "leading zeros" in said(read_column(["01234", "98765", "55501"] * 3))


@pytest.mark.parametrize(
    "slip", ["12k", "1O5", "V57", "045", "5 kg", "1234567890123456789", "12:30", "<5", "2024-01-31"]
)
@pytest.mark.parametrize("distinct", [2, 90])
def test_one_mistyped_cell_leaves_a_number_a_number_and_is_named(read_column, slip, distinct):
    table = read_column([*(n % distinct for n in range(199)), slip])
    assert table.contract.columns[1].type == "number"
    assert [(cell.line, cell.value) for finding in table.findings for cell in finding.cells] == [(201, slip)]
