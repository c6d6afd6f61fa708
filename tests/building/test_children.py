"""Tables that are `of` another, and undated ones that are summarised."""

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables.building import Builder, related

BRIEF = """
data = { time = "day", id = "row" }
tables.orders = { key = "customer", time = "at", where = "kind <> 'gift'", windows = ["1mo"], delay = "9h" }
tables.lines = { of = "orders", key = { order = "order_no" }, derive.value = "quantity * price" }
tables.products = { of = "lines", key = "product" }
"""
ITEMS = 'data.id = "row"\ntables.lines = { key = { order = "order_no" }, summarise = true }'


def by_loop(tables, customer, day):
    lines = (
        tables["lines"]
        .merge(tables["orders"], left_on="order_no", right_on="order")
        .merge(tables["products"], how="left")
    )
    past = lines[(lines.customer == customer) & (lines.kind != "gift") & (lines["at"] + pd.Timedelta(hours=9) < day)]
    recent = past[past["at"] >= day - pd.DateOffset(months=1)]
    return {
        "lines so far": len(past),
        "lines in the last month": len(recent),
        "days since the last of the lines": (day - past["at"].max()) / pd.Timedelta(days=1),
        "total value of lines": (past.quantity * past.price).sum(),
        "mean price of lines in the last month": recent.price.mean(),
        "highest quantity of lines": past.quantity.max(),
        "lines with shelf 'food' so far": (past.shelf == "food").sum(),
        "different values of product in lines": past["product"].nunique(),
    }


@pytest.fixture(scope="module", params=range(2))
def made(request, build, family_of):
    tables = family_of(request.param)
    rows = tables.pop("rows")
    return rows, tables, build(BRIEF, rows, **tables)


def test_a_childs_summaries_equal_a_plain_loop(made):
    rows, tables, table = made
    for place, row in enumerate(rows.itertuples()):
        expected = by_loop(tables, row.customer, row.day)
        assert table.frame.loc[place, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    summarised = {(column.built.statistic, column.built.column) for column in table.contract.columns if column.built}
    assert {pair for pair in summarised if pair[1] in ("order", "order_no", "product")} == {("distinct", "product")}
    assert any("products lacks the 'product'" in finding.message for finding in table.findings)
    assert not table.questions


def test_lines_of_later_orders_change_no_input(brief, made):
    (rows, tables, table), cut = made, pd.Timestamp("2024-04-20")
    orders, lines = tables["orders"], tables["lines"]
    is_later = lines.order_no.isin(orders.order[orders["at"] >= cut])
    meddled = {**tables, "lines": pd.concat([lines[~is_later], *[lines[is_later].assign(quantity=99)] * 2])[::-1]}
    scored = Builder(table.contract, brief(BRIEF), meddled).conform(rows, list(table.frame)).frame[list(table.frame)]
    assert scored[rows.day <= cut].equals(table.frame[rows.day <= cut])
    assert not scored.equals(table.frame)


def test_a_change_in_a_lookup_of_a_child_is_new_data(brief, made):
    _, tables, table = made
    dearer = tables | {"products": tables["products"].assign(price=lambda frame: frame.price + 1)}
    assert len({Builder(table.contract, brief(BRIEF), each).digest() for each in (tables, dearer)}) == 2


def test_a_child_too_long_to_hold_gives_the_same_summaries(build, family_of, tmp_path, monkeypatch):
    tables = family_of(0)
    rows, lines = tables.pop("rows"), tables.pop("lines")
    for part in range(3):
        lines[part::3].to_csv(tmp_path / f"lines-{part}.csv", index=False)
    whole = build(BRIEF, rows, lines=lines, **tables).frame
    monkeypatch.setattr(related, "CHUNK_ROWS", len(lines) // 2)
    assert build(BRIEF, rows, lines=str(tmp_path / "lines-*.csv"), **tables).frame.equals(whole)


def test_the_outcome_can_be_made_from_a_child(build, family_of):
    tables = family_of(0)
    del tables["rows"]
    text = BRIEF.replace(
        'data = { time = "day", id = "row" }', "outcome = { table = 'lines', measure = 'sum(value)', within = '1mo' }"
    )
    frame = build(text, **tables).frame
    lines = tables["lines"].merge(tables["orders"], left_on="order_no", right_on="order").merge(tables["products"])
    march = lines[(lines["at"].dt.month == 3) & (lines.kind != "gift")]
    expected = (march.quantity * march.price).groupby(march.customer.astype(str)).sum()
    assert frame[frame.as_of == "2024-03-01"].set_index("customer").outcome.to_dict() == pytest.approx(
        expected.to_dict()
    )


def test_a_childs_own_later_date_is_asked_about_and_then_used(build, family_of):
    tables = family_of(0)
    orders, rows = tables["orders"], tables["rows"]
    returns = pd.DataFrame({"order": orders.order[::3], "returned": orders["at"][::3] + pd.Timedelta(days=20)})
    text = "data.time = 'day'\ntables.orders = { key = 'customer', time = 'at' }\n"
    text += "tables.returns.of = 'orders'\ntables.returns.key = 'order'\n"
    yes, no = build(text, rows, orders=orders, returns=returns).questions[0].answers
    dated, undated = (build(text + setting, rows, orders=orders, returns=returns) for setting in (yes, no))
    known = returns.merge(orders)
    expected = [((known.customer == row.customer) & (known.returned < row.day)).sum() for row in rows.itertuples()]
    assert (dated.frame["returns so far"].tolist(), dated.questions, undated.questions) == (expected, (), ())


def test_an_undated_table_is_summarised_whole_and_asked_about_a_date(build, family_of):
    lines = family_of(0)["lines"]
    baskets = pd.DataFrame({"row": range(30), "order": [*range(7000, 7029), 1]})
    table, own = build(ITEMS, baskets, lines=lines), lines.groupby("order_no").quantity
    assert table.frame["number of lines"].tolist() == own.size().reindex(baskets.order, fill_value=0).tolist()
    np.testing.assert_allclose(table.frame["mean quantity of lines"], own.mean().reindex(baskets.order))
    assert not [name for name in table.frame if "days" in name or "last" in name]
    (question,) = build(ITEMS, baskets, lines=lines.assign(added=pd.Timestamp("2024-01-01"))).questions
    assert (table.questions, question.answers) == ((), ('tables.lines.time = "added"', "tables.lines.time = false"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (('of = "orders", ', ""), 'but orders does. To join lines to orders, set tables.lines.of = "orders"'),
        (('of = "orders"', 'of = "order"'), "no table 'order'. Did you mean 'orders'"),
        (('of = "orders"', 'of = "products"'), "leads round in a circle"),
        (('{ order = "order_no" }', '{ order = "quantity" }'), "No 'quantity' of lines is among the keys of orders"),
    ],
)
def test_a_mistaken_relation_is_refused_with_its_cause(build, family_of, change, words):
    tables = family_of(0)
    with pytest.raises(BadInput, match=words):
        build(BRIEF.replace(*change).replace(', derive.value = "quantity * price"', ""), tables.pop("rows"), **tables)
