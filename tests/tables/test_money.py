"""Currencies, credits, and notes among a target's amounts."""

import pandas as pd
import pytest

from crispflow.tables import Problem, conform

DOLLARS = [f"${n}.50" for n in range(40)]


def said(table):
    return " ".join(finding.message for finding in table.findings)


@pytest.mark.parametrize("other", ["¥{}", "{} JPY", "{}円", "{} yen", "${} CAD"])
def test_two_currencies_are_never_one_number(read_column, other):
    others = [other.format(700 + n) for n in range(40)]
    even = read_column(DOLLARS + others)
    assert even.contract.columns[1].type == "category"
    assert "one currency" in said(even)
    few = read_column(DOLLARS + others[:2])
    assert few.frame["x"].isna().tolist() == [False] * 40 + [True] * 2
    assert [cell.value for finding in few.findings for cell in finding.cells] == others[:2]


def test_one_currency_may_be_written_in_several_ways(read_column):
    table = read_column(["$5", "USD 7", "US$9", "11"])
    assert (table.frame["x"].tolist(), table.findings) == ([5, 7, 9, 11], ())


def test_a_batch_in_another_currency_is_unreadable(read_column):
    batch = conform(pd.DataFrame({"x": ["5", "5 USD", "¥5"]}), read_column(DOLLARS).contract, ["x"])
    assert batch.problems["x"].tolist() == [0, 0, Problem.UNREADABLE]


def test_a_credit_is_never_multiplied_and_a_second_sign_is_not_guessed_at(read_column, values):
    batch = pd.DataFrame({"x": ["186.46 CR", "-186.46 CR"]})
    multiples, ledger = read_column(["19M", "8k", "3"]), read_column(["1.50", "2.25 CR", "7.00"])
    assert values(conform(batch, multiples.contract, ["x"]).frame["x"]) == [None, None]
    assert values(conform(batch, ledger.contract, ["x"]).frame["x"]) == [-186.46, None]
    assert "marked Cr are negative" in said(ledger)


@pytest.mark.parametrize("times", [8, 40])
def test_notes_among_a_target_s_numbers_are_named_with_the_setting_that_leaves_them_out(read_column, times):
    notes = ["Billed apart", "In the price", "Waived"]
    cells = [n + 0.25 for n in range(100)] + notes * times
    [finding] = read_column(cells, target="x").findings
    assert 'data.columns.x.type = "number"' in finding.message
    assert [cell.value for cell in finding.cells] == notes
    assert read_column(cells, target="x", na_values=notes).frame["x"].count() == 100


def test_a_suffix_that_may_change_size_or_sign_is_named(read_column):
    crores = read_column([*range(9_000_000, 9_000_060), "1.2 Cr", "1.5 Cr", "2.25 Cr"])
    assert crores.frame["x"][60:].isna().all()
    assert crores.findings[0].cells[0].value == "1.2 Cr"
    [finding] = read_column([n + 0.5 for n in range(40)] + ["5.5 Haben"] * 3).findings
    assert finding.severity == "warning"
