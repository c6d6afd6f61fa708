import datetime as dt

import pandas as pd
import pytest

from crispflow.schemas.contract import Target
from crispflow.schemas.errors import BadInput
from crispflow.tables import Problem, conform

TRAINING = """key;Amt;code;owner;opened;region
1;1.500,5;7;yes;13/02/2024;EU
2;-999;A1;no;01/03/2024;NA
3;-999;007X;no;02/03/2024;APAC
4;20;7;yes;03/03/2024;EU
"""
INPUTS = ["amount", "code", "owner", "opened", "region"]
ROW = {"amount": 1234.0, "code": "7", "owner": "yes", "opened": dt.datetime(2024, 2, 1), "region": "NA"}


def change(contract, name, **fields):
    columns = [column.model_copy(update=fields) if column.name == name else column for column in contract.columns]
    return contract.model_copy(update={"columns": tuple(columns)})


@pytest.fixture
def table(read):
    return read(TRAINING, rename={"Amt": "amount"}, columns={"amount": {"max": 5000}})


@pytest.mark.parametrize(
    "text",
    [
        "Amt;code;owner;opened;region\n1.234;7;yes;01/02/2024;NA\n",
        "REGION ,extra,Opened,Owner,Code,amount\n na ,x,2024-02-01,TRUE,7.0,1234.0\n",
        'Amt,code,owner,opened,region\n"$1,234.00",7,1,1 Feb 2024,NA\n',
        "Amt\tcode\towner\topened\tregion\n1234\t7\tY\t45323\tNA\n",
    ],
)
def test_one_row_in_any_form_is_read_by_the_contract(table, rescore, text):
    [batch] = rescore(text, table.contract, INPUTS)
    assert batch.frame.to_dict("records") == [ROW]
    assert not any(problems.any() for problems in batch.problems.values())
    assert batch.frame.dtypes.equals(table.frame[INPUTS].dtypes)


@pytest.mark.parametrize("code", [7, 7.0, "7", " 7 "])
def test_typed_frame_is_read_by_the_contract_and_left_unchanged(table, code):
    frame = pd.DataFrame([ROW | {"code": code, "owner": True, "amount": 1234}], index=["r"])
    before = frame.copy(deep=True)
    assert conform(frame, table.contract, INPUTS).frame.to_dict("records") == [ROW]
    pd.testing.assert_frame_equal(frame, before)


def test_training_rows_conform_to_themselves_together_alone_and_none(table):
    names = list(table.frame)
    for rows in (slice(None), slice(1, 2), slice(0, 0)):
        expected = table.frame[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(conform(table.frame[rows], table.contract, names).frame, expected)


def test_each_problem_is_marked_on_its_row(table, values):
    frame = pd.DataFrame(
        {
            "Amt": ["100", "", "-999", "lots", "inf", "2000", "9000"],
            "region": ["EU", None, "n/a", "LATAM", "eu", "MEA", "LATAM"],
        }
    )
    batch = conform(frame, table.contract, ["amount", "region"])
    assert [Problem(code).name for code in batch.problems["amount"]] == [
        "NONE", "BLANK", "BLANK", "UNREADABLE", "UNREADABLE", "OUT_OF_RANGE", "RULE_BROKEN",
    ]  # fmt: skip
    assert values(batch.frame["amount"]) == [100, None, None, None, None, 2000, 9000]
    assert [Problem(code).name for code in batch.problems["region"]] == [
        "NONE", "BLANK", "BLANK", "UNSEEN", "NONE", "UNSEEN", "UNSEEN",
    ]  # fmt: skip
    assert batch.frame["region"].cat.categories.tolist() == ["APAC", "EU", "NA", "LATAM", "MEA"]


def test_missing_columns_are_all_named_and_optional_ones_are_not_needed(table):
    frame = pd.DataFrame({"code": ["7"], "region": ["EU"]})
    with pytest.raises(BadInput, match="No columns 'Amt', 'owner' and 'opened'"):
        conform(frame, table.contract, INPUTS)
    assert list(conform(frame, table.contract, ["region"], ["owner", "code"]).frame) == ["region", "code"]


@pytest.mark.parametrize("role", ["id", "group"])
def test_keys_come_back_as_their_text(table, values, role):
    contract = change(table.contract, "key", role=role)
    for keys, expected in ([12.0, None], ["12", None]), (["007", "NA"], ["007", "NA"]), ([2**62 + 1], [str(2**62 + 1)]):
        batch = conform(pd.DataFrame({"key": keys}), contract, ["key"])
        assert (values(batch.frame["key"]), batch.problems) == (expected, {})


def test_column_stored_without_its_levels_has_no_unseen_ones(table):
    batch = conform(pd.DataFrame({"region": ["EU", "NA"]}), change(table.contract, "region", levels=()), ["region"])
    assert (batch.frame["region"].tolist(), batch.problems["region"].any()) == (["EU", "NA"], False)


@pytest.mark.parametrize("chunk_rows", [1000, 100_000])
def test_a_form_shown_only_by_the_last_row_holds_for_every_chunk(table, rescore, chunk_rows):
    text = "Amt,opened\n" + "1.234,02/01/2024\n" * 6000 + "1.5,02/13/2024\n"
    batches = rescore(text, table.contract, ["amount", "opened"], chunk_rows=chunk_rows)
    frame = pd.concat(batch.frame for batch in batches)
    assert (len(frame), max(len(batch.frame) for batch in batches)) == (6001, min(chunk_rows, 6001))
    assert (set(frame["amount"]), set(frame["opened"].dt.month)) == ({1.234, 1.5}, {2})


def test_ambiguous_dates_need_a_setting_when_training_showed_no_order(read, rescore):
    contract = read("day,n\n2024-01-31,1\n").contract
    with pytest.raises(BadInput, match=r"data\.day_first"):
        rescore("day,n\n01/02/2024,1\n", contract)
    assert rescore("day,n\n01/02/2024,1\n", contract, day_first=True)[0].frame["day"][0].month == 2


def test_lone_ambiguous_number_is_read_at_the_scale_of_training(read, rescore):
    contract = read("rate,income\n0.5,900.5\n4.25,8000\n").contract
    assert rescore("rate;n\n1,234;1\n", contract, ["rate"])[0].frame["rate"][0] == 1.234
    assert rescore("income;n\n1,234;1\n", contract, ["income"])[0].frame["income"][0] == 1234


def test_percent_and_yes_no_meet_plain_numbers(read, rescore):
    contract = read("share,rate,flag\n0.05,5%,0\n0.2,20%,1\n").contract
    assert rescore("share,rate,flag\n8.9%,8.9%,yes\n", contract)[0].frame.iloc[0].tolist() == [0.089, 8.9, 1]


@pytest.mark.parametrize("text", ["bad,5,x\n", "5,x\n", "column_3,column_2\nx,5\n"])
def test_contract_from_a_file_with_no_header_accepts_a_batch_with_none(read, rescore, text):
    contract = read("good,1,x\nbad,9,y\n", header=False).contract
    contract = contract.model_copy(update={"target": Target(name="column_1", task="binary")})
    assert rescore(text, contract, ["column_2", "column_3"])[0].frame.iloc[0].tolist() == [5, "x"]
    assert conform(pd.DataFrame([[5, "x"]]), contract, ["column_2"]).frame["column_2"][0] == 5
    with pytest.raises(BadInput, match="has 4 columns"):
        rescore("1,bad,5,x\n", contract, ["column_2"])


def test_batch_with_no_rows_or_no_header(table, rescore):
    header, body = TRAINING.split("\n", 1)
    with pytest.raises(BadInput, match="no rows"):
        rescore(header, table.contract)
    with pytest.raises(BadInput, match="no header"):
        rescore(body, table.contract)


def test_a_batch_may_state_its_own_spellings_of_missing(table, rescore):
    [batch] = rescore("Amt,region\n-1,EU\ntbc,TBC\n", table.contract, ["amount", "region"], na_values=[-1, "tbc"])
    assert [problems.tolist() for problems in batch.problems.values()] == [[Problem.BLANK] * 2, [0, Problem.BLANK]]
