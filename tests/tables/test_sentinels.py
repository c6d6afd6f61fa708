"""Codes for missing, and the real values that look most like them."""

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.contract import holds_code
from crispflow.tables import conform

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 66, 900)
AMOUNTS = RANDOM.lognormal(5, 1, 900).round(2)
DAYS = -RANDOM.integers(30, 12_000, 900)
SCALE = RANDOM.integers(1, 6, 900)


def among(usual, odd):
    return pd.DataFrame({"x": np.concatenate([usual, *(np.full(rows, value) for value, rows in odd.items())])})


@pytest.mark.parametrize(
    ("usual", "codes"),
    [
        (AMOUNTS, {-9999: 40, -8888: 30}),
        (AMOUNTS, {-999: 40, -998: 1, -997: 5}),
        (AMOUNTS, {-999: 9, 999_999: 9}),
        (AMOUNTS, {-999.9: 2}),
        (AMOUNTS, {-9: 30}),
        (AMOUNTS, {2**31 - 1: 3}),
        (AGES, {-9: 30, -8: 20, -7: 4}),
        (AGES, {-9: 30, -8: 20, -1: 40}),
        (AGES, {-99: 3, -88: 4, -77: 5}),
        (AGES, {777: 5, 888: 5, 999: 20}),
        (AGES, {99: 30}),
        (AGES, {-1000: 30, -2000: 30}),
        (SCALE, {97: 4, 98: 9, 99: 12}),
        (SCALE, {96: 2, 98: 20}),
        (SCALE, {-9: 20}),
        (AGES, {-999: 30, -500: 30}),
        (AGES, {-123: 40}),
        (AMOUNTS, {-2222: 3, -1111: 3}),
        (RANDOM.normal(0, 3000, 900).round(), {-999: 50}),
        (DAYS, {365_243: 150}),
        (RANDOM.normal(10, 12, 900).round(1), {-999: 4}),
        (AGES, {-2: 50, -1: 90}),
        (AGES + 25, {-3: 5, -2: 20, -1: 30}),
        (AGES * 9 + 200, {-1: 12}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_codes_are_blanks_that_remember_their_code(read, usual, codes):
    frame = among(usual, codes)
    table = read(frame)
    assert table.contract.columns[0].missing_codes == tuple(sorted(codes))
    assert [finding.code for finding in table.findings] == ["sentinel"]
    as_text, typed = (conform(rows, table.contract, ["x"]).frame for rows in (frame.astype(str), table.frame))
    for column in (table.frame["x"], as_text["x"], typed["x"]):
        assert column.isna().sum() == sum(codes.values())
        assert {code: holds_code(column.to_numpy(), code).sum() for code in codes} == codes


@pytest.mark.parametrize(
    ("usual", "real"),
    [
        (RANDOM.choice([9.99, 29.99], 600), {99.99: 300}),
        (RANDOM.choice([0, 10, 25], 600), {99: 100}),
        (RANDOM.choice([19, 49, 199], 600), {999: 20}),
        (RANDOM.choice([0, 1], 600) * 15, {99: 100}),
        (RANDOM.choice([50, 100, 200], 600), {-200: 30}),
        (AMOUNTS, {-74_215: 2}),
        (AMOUNTS, {-74_215: 8}),
        (AMOUNTS, {-500: 3}),
        (AMOUNTS, {-99.99: 2, 99.99: 6}),
        (RANDOM.normal(0, 3000, 900).round(), {-999: 20, 999: 60}),
        (AMOUNTS, {250_000: 60}),
        (AMOUNTS, {-1: 300}),
        (AGES - 18, {-2: 50, -1: 90}),
        (AGES - 15, {-3: 9, -2: 12, -1: 20}),
        (RANDOM.normal(70, 25, 900).round(), {-1: 2}),
        (RANDOM.integers(0, 100, 900), {}),
        (RANDOM.integers(-9, 60, 900), {}),
        (RANDOM.normal(8, 6, 900).round(), {}),
        (RANDOM.choice([0, 1, 2, 8, 9], 600), {-8: 100, -5: 200}),
        (RANDOM.integers(18, 91, 900), {99: 3}),
        (RANDOM.choice([36, 48], 600), {88: 50}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_real_values_are_kept(read, usual, real):
    assert read(among(usual, real)).frame["x"].notna().all()


def test_a_plain_blank_holds_no_code(read):
    column = read(among(AGES, {-999: 5, np.nan: 7})).frame["x"]
    assert (column.isna().sum(), holds_code(column.to_numpy(), -999).sum()) == (12, 5)


def test_a_target_keeps_an_amount_that_another_column_copies(read):
    refunds = among(AGES, {-74_215: 40})["x"]
    table = read(pd.DataFrame({"x": refunds, "y": refunds}), target="y")
    assert table.frame["y"].notna().all()
    assert "data.na_values" in table.findings[-1].message


@pytest.mark.parametrize(
    ("usual", "warns"), [(RANDOM.normal(32, 6, 900).round(1), True), (AMOUNTS, False), (AGES - 17, False)]
)
def test_zeros_far_below_a_measurement_are_kept_and_pointed_out(read, usual, warns):
    table = read(among(usual, {0: 12}))
    assert table.frame["x"].notna().all()
    assert ["is 0 in 12 rows" in finding.message for finding in table.findings] == [True] * warns
