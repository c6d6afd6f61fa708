import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crispflow.schemas.errors import BadInput
from crispflow.schemas.spans import Span
from crispflow.tables.building import Builder, events, related

BRIEF = """
data.time = "day"
[tables.orders]
key = "customer"
time = "at"
"""
quick = settings(max_examples=3, deadline=None, derandomize=True, database=None)


def by_loop(summary, orders, time, delay):
    past = orders[orders["at"] + Span.parse(delay).offset < time]
    if summary.window:
        past = past[past["at"] >= time - Span.parse(summary.window).offset]
    days = past["at"].dt.normalize()
    if summary.column is None:
        return {
            "count": len(past),
            "days": days.nunique(),
            "since_first": (time - past["at"].min()) / pd.Timedelta(days=1),
            "since_last": (time - past["at"].max()) / pd.Timedelta(days=1),
            "gap": (gap := days.drop_duplicates().sort_values().diff().dt.days.mean()),
            "overdue": (time - past["at"].max()) / pd.Timedelta(days=1) / gap,
            "pace": days.nunique() / ((time.normalize() - days.min()).days + 1),
        }[summary.statistic]
    if summary.statistic == "distinct":
        return past[summary.column].nunique()
    values = past[summary.column] if summary.level is None else (past[summary.column] == summary.level).astype(float)
    if summary.statistic == "last":
        return values[past["at"] == past["at"].max()].mean()
    return values.agg(summary.statistic)


@quick
@given(st.integers(0, 999), st.sampled_from(["0d", "9h", "2d"]), st.sampled_from(["3d", "1w", "1mo", "63h"]))
def test_summaries_equal_a_plain_loop(build, orders_of, rows_of, seed, delay, window):
    orders, rows = orders_of(seed, keys=5), rows_of(seed, rows=8, keys=6)
    table = build(f'{BRIEF}delay = "{delay}"\nwindows = ["{window}"]', rows, orders=orders)
    summaries = [column for column in table.contract.columns if column.is_summary]
    assert {column.built.statistic for column in summaries} >= {
        "count",
        "days",
        "sum",
        "mean",
        "min",
        "max",
        "distinct",
    }
    for place, (customer, day) in enumerate(rows.itertuples(index=False)):
        own = orders[orders.customer == customer]
        expected = {column.name: by_loop(column.built, own, day, delay) for column in summaries}
        assert table.frame.loc[place, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


@quick
@given(st.integers(0, 999))
def test_no_event_at_or_after_a_rows_time_changes_its_inputs(build, brief, orders_of, rows_of, seed):
    orders, rows = orders_of(seed), rows_of(seed).sort_values("day", ignore_index=True)
    table, cut = build(BRIEF, rows, orders=orders), rows.day[len(rows) // 2]
    later, others = orders["at"] >= cut, orders_of(seed + 1)
    changed = orders[later].sample(frac=0.5, random_state=seed).assign(amount=lambda kept: 3 * kept.amount, kind="swap")
    on_the_stroke = pd.DataFrame({"customer": range(1, 15), "at": cut, "amount": 77.0, "kind": "sale"})
    meddled = pd.concat([changed, on_the_stroke, orders[~later].iloc[::-1], others[others["at"] >= cut]])
    earlier = rows.day <= cut
    scored = Builder(table.contract, brief(BRIEF), {"orders": meddled}).conform(rows, list(table.frame)).frame
    assert scored[earlier].equals(table.frame[earlier])
    assert not scored[~earlier].equals(table.frame[~earlier])
    # Nor do they have a say in which summaries are made.
    assert build(BRIEF, rows[earlier], orders=meddled).frame.equals(build(BRIEF, rows[earlier], orders=orders).frame)


def test_summaries_are_named_in_words_and_an_empty_window_counts_nothing(build):
    orders = pd.DataFrame({"customer": 1, "at": ["2024-01-01", "2024-03-01", "2024-03-30"], "net": [5.5, 7, 1]})
    rows = pd.DataFrame({"customer": [1, 2], "day": "2024-03-31"})
    table = build(BRIEF + 'windows = ["1mo", "90d"]', rows, orders=orders)
    assert table.frame["orders in the last month"].tolist() == [2, 0]
    assert table.frame["total net of orders in the last 90 days"].tolist() == [13.5, 0]
    assert table.frame["days since the last of the orders"].tolist() == pytest.approx([1, np.nan], nan_ok=True)
    assert [finding.code for finding in table.findings] == ["unmatched_key"]


def test_events_are_derived_and_filtered_and_their_codes_and_other_dates_are_not_summarised(build, orders_of, rows_of):
    orders = orders_of().assign(OrderNo=range(400), shipped=lambda made: made["at"] + pd.Timedelta(days=3))
    rows = rows_of()
    table = build(BRIEF + "derive.gross = 'amount * 2'\nwhere = \"kind = 'Sale'\"", rows, orders=orders)
    sales = orders[orders.kind == "sale"]
    expected = [2 * sales[(sales.customer == key) & (sales["at"] < day)].amount.sum() for key, day in rows.to_numpy()]
    assert table.frame["total gross of orders"].tolist() == pytest.approx(expected)
    assert not [name for name in table.frame if "OrderNo" in name or "shipped" in name]
    assert any("'OrderNo' and 'shipped'" in finding.message for finding in table.findings)


def test_an_event_with_only_a_date_is_not_history_later_that_day(build):
    orders = pd.DataFrame({"customer": 1, "at": ["2024-03-01", "2024-03-04", "2024-03-05"]})
    rows = pd.DataFrame({"customer": [1], "day": "2024-03-05 10:00"})
    assert build(BRIEF, rows, orders=orders).frame["orders so far"].tolist() == [2]
    assert build(BRIEF + 'delay = "0d"', rows, orders=orders).frame["orders so far"].tolist() == [3]


def test_earlier_rows_outcomes_are_history_only_once_they_were_known(build, orders_of):
    orders = orders_of().assign(fraud=lambda made: (made.amount > 70).astype(int))
    rows, text = orders.rename(columns={"at": "day"}), "data.target = 'fraud'\ndata.horizon = '20d'" + BRIEF
    assert "mean fraud of orders" not in build(text, rows, orders=orders).frame
    assert "mean fraud of orders" in build(text + "delay = '20d'", rows, orders=orders).frame


def test_events_with_no_time_are_counted_and_left_out(build, orders_of, rows_of):
    orders = orders_of()
    table = build(BRIEF, rows_of(), orders=pd.concat([orders, orders.head(3).assign(at=pd.NaT)]))
    assert table.frame.equals(build(BRIEF, rows_of(), orders=orders).frame)
    assert "3 events with no at" in next(found.message for found in table.findings if found.code == "untimed_events")


def test_one_keys_huge_amount_leaves_the_totals_of_others_exact(build, orders_of, rows_of):
    orders, rows = orders_of(), rows_of().query("customer > 1")
    huge = orders.assign(amount=orders.amount.mask(orders.customer == 1, 1e19))
    assert build(BRIEF, rows, orders=huge).frame.equals(build(BRIEF, rows, orders=orders).frame)


def test_a_table_too_long_to_hold_gives_the_same_summaries(build, orders_of, rows_of, tmp_path, monkeypatch):
    for part in range(3):
        orders_of(part).to_csv(tmp_path / f"orders-{part}.csv", index=False)
    text = f"{BRIEF}source = '{tmp_path}/orders-*.csv'\nderive.large = 'amount > 50'"
    whole = build(text, rows_of())
    monkeypatch.setattr(related, "CHUNK_ROWS", 300)
    monkeypatch.setattr(events, "CELLS_IN_MEMORY", 2000)
    streamed = build(text, rows_of())
    assert streamed.frame.equals(whole.frame)
    assert streamed.contract.related["orders"].link.rows == 1200


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (('data.time = "day"', ""), "Name that column in data.time, such as 'day'"),
        (('"day"', '"customer"'), "holds no dates"),
        (('"at"', '"att"'), "tables.orders.time names. Did you mean 'at'"),
        (('key = "customer"', 'key = { customer = "kind" }'), "No row's 'customer' is among the 3 keys of orders"),
        (('"at"', '"kind"'), r"go under \[tables.orders\]"),
        (('time = "at"', 'windows = ["3d"]'), "windows and delay are for events"),
        (('"at"', '"at"\nwindows = [30]'), "'30' is not a span"),
        (('"at"', '"at"\nwindows = ["1d"]\ndelay = "2d"'), "no event reaches the window '1d'"),
    ],
)
def test_a_mistaken_table_is_refused_with_its_cause(build, orders_of, rows_of, change, words):
    with pytest.raises(BadInput, match=words):
        build(BRIEF.replace(*change), rows_of(), orders=orders_of())
