import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.brief import Reading
from crispflow.schemas.brief_file import parse_setting, related_readings
from crispflow.schemas.contract import Contract, holds_code
from crispflow.schemas.errors import BadInput
from crispflow.tables import Problem
from crispflow.tables.building import Builder

CHURN = """
[tables.orders]
key = "customer"
time = "at"
[outcome]
table = "orders"
measure = "none"
within = "10d"
every = "1w"
active = "30d"
"""
INPUTS = ["orders so far", "mean amount of orders"]


@pytest.fixture(scope="module")
def orders(orders_of):
    return orders_of(rows=2000, keys=60)


@pytest.fixture(scope="module")
def churn(build, orders):
    return build(CHURN, orders=orders)


@pytest.fixture(scope="module")
def builder(brief, churn):
    stored = Contract.model_validate_json(churn.contract.model_dump_json())
    return lambda orders, as_of=None: Builder(stored, brief(CHURN), {"orders": orders}, as_of)


def errors(batch):
    return [finding.code for finding in batch.findings if finding.severity == "error"]


def test_the_active_keys_of_a_date_are_built_as_they_were_in_training(builder, churn, orders):
    chunks = builder(orders, "2024-05-06").read_batches(None, list(churn.frame), chunk_rows=25)
    found = pd.concat([batch.frame for batch in chunks], ignore_index=True)
    assert found[list(churn.frame)].equals(churn.frame[churn.frame.as_of == "2024-05-06"].reset_index(drop=True))


def test_an_outcome_is_worked_out_once_it_has_ripened(builder, churn, orders):
    rows = churn.frame[churn.frame.as_of == "2024-05-06"]
    early, late = (
        builder(orders[orders["at"] < end]).conform(rows[["customer", "as_of"]], INPUTS, ["outcome"]).frame.outcome
        for end in ("2024-05-15", "2024-05-18")
    )
    assert early.isna().all()
    assert late.tolist() == rows.outcome.tolist()


def test_events_that_have_stopped_are_an_error_and_an_ordinary_lag_is_not(builder, orders):
    def batch(end):
        return next(builder(orders[orders["at"] < end], "2024-06-03").read_batches(None, INPUTS))

    assert errors(batch("2024-05-20")) == ["stale_events"]
    assert all(marked.all() for marked in batch("2024-05-20").cautions.values())
    assert not batch("2024-06-02").findings
    assert not batch("2024-06-02").cautions


def test_a_cut_off_history_is_an_error_and_one_that_rolls_forward_is_not(builder, orders):
    def findings(events, day):
        return [finding.severity for finding in next(builder(events, day).read_batches(None, INPUTS)).findings]

    assert findings(orders[orders["at"] > "2024-06-01"], "2024-07-15") == ["error"]
    assert findings(orders.assign(at=orders["at"] + pd.Timedelta(days=60)), "2024-09-15") == []


def test_a_joined_number_keeps_its_code_for_missing(build, brief):
    text, bureau = (
        "tables.bureau.key = 'id'",
        pd.DataFrame({"id": range(200), "score": [-999] * 20 + [*range(400, 580)]}),
    )
    table = build(text, bureau[["id"]], bureau=bureau)
    batch = Builder(table.contract, brief(text), {"bureau": bureau}).conform(bureau[["id"]], ["score"])
    assert [holds_code(frame.score, -999).sum() for frame in (table.frame, batch.frame)] == [20, 20]


def test_another_firms_events_are_an_error(builder, churn, orders):
    batch = builder(orders.assign(customer=orders.customer + 1000)).conform(churn.frame.tail(99), INPUTS)
    assert errors(batch) == ["unmatched_key"]


def test_only_the_columns_that_the_inputs_need_must_be_there(builder, churn, orders):
    rows = churn.frame.tail(3)
    assert (
        builder(orders.drop(columns="kind"))
        .conform(rows, INPUTS)
        .frame[INPUTS]
        .equals(rows[INPUTS].reset_index(drop=True))
    )
    with pytest.raises(BadInput, match="No column 'amount' in the table orders"):
        builder(orders.drop(columns="amount")).conform(rows, INPUTS)


def test_the_digest_follows_the_content_and_not_its_order(builder, orders):
    digest = builder(orders).digest()
    assert digest == builder(orders.iloc[::-1]).digest()
    assert digest != builder(orders.iloc[1:]).digest()


def test_a_raw_batch_is_derived_and_rows_outside_the_filter_are_warned_of(build, brief, tmp_path):
    text = "data = { target = 'bad', where = 'age >= 21' }\nderive = { ltv = 'amount / price', bad = 'late > 90' }"
    loans = pd.DataFrame({"age": [30, 40, 18], "amount": [5, 6, 7], "price": [10, 8, 9], "late": [0, 99, 0]})
    builder = Builder(build(text, loans).contract, brief(text))
    (tmp_path / "new.csv").write_text("Age,Amount,Price\n19,3,6\n50,oops,4\n")
    (batch,) = builder.read_batches(Reading(source=str(tmp_path / "new.csv")), ["ltv"], ["bad"])
    assert batch.frame.ltv.tolist() == pytest.approx([0.5, np.nan], nan_ok=True)
    assert "bad" not in batch.frame
    assert batch.problems["ltv"].tolist() == [Problem.NONE, Problem.UNREADABLE]
    assert {words: marked.tolist() for words, marked in batch.cautions.items()} == {
        "outside data.where (age >= 21)": [True, False]
    }
    assert builder.conform(loans, ["ltv"], ["bad"]).frame.bad.cat.codes.tolist() == [0, 1, 0]


def test_a_related_table_can_be_read_from_elsewhere_but_not_built_otherwise(brief):
    stored = brief("[tables.orders]\nsource = 'sqlite:///a.db'\nquery = 'select 1'\nkey = 'k'\ndecimal = ','")
    reading = related_readings(stored, [parse_setting("tables.orders.source=new.csv")])["orders"]
    assert (reading.source, reading.query, reading.decimal) == ("new.csv", None, ",")
    for setting, words in (
        ("tables.order.source=a", "Did you mean 'orders'"),
        ("tables.orders.key=a", "cannot be set"),
    ):
        with pytest.raises(BadInput, match=words):
            related_readings(stored, [parse_setting(setting)])
