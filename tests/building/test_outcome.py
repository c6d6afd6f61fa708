import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas.errors import BadInput
from crispflow.schemas.spans import Span

BRIEF = """
[tables.orders]
key = "customer"
time = "at"
windows = []
[outcome]
table = "orders"
"""


@pytest.mark.parametrize(
    ("measure", "every", "dates"),
    [("any", "1mo", "MS"), ("none", "2w", "2W-MON"), ("count", "1mo", "MS"), ("sum(amount)", "10d", "10D")],
)
@settings(max_examples=2, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 999), within=st.sampled_from(["10d", "1mo"]), active=st.sampled_from(["2w", "1y"]))
def test_rows_and_targets_equal_a_plain_loop(build, orders_of, measure, every, dates, seed, within, active):
    orders = orders_of(seed, rows=150, keys=6)
    text = f"measure = '{measure}'\nwithin = '{within}'\nevery = '{every}'\nactive = '{active}'\nwhere = 'amount > 20'"
    table = build(BRIEF + text, orders=orders)
    first, last = orders["at"].min(), orders["at"].max()
    expected, unripe = {}, 0
    for date in pd.date_range(first.normalize() + pd.Timedelta(days=1), last, freq=dates):
        end = date + Span.parse(within).offset
        for key, events in orders.groupby("customer"):
            if not ((events["at"] < date) & (events["at"] >= date - Span.parse(active).offset)).any():
                continue
            if end > last:
                unripe += 1
                continue
            counted = events.amount[(events["at"] >= date) & (events["at"] < end) & (events.amount > 20)]
            measures = {"any": len(counted) > 0, "none": len(counted) == 0, "count": len(counted)}
            expected[str(key), date] = float(measures.get(measure, counted.sum()))
    assert table.frame.set_index(["customer", "as_of"]).outcome.to_dict() == pytest.approx(expected)
    assert (len(table.frame), table.contract.building.unripe) == (len(expected), unripe)


def test_the_outcome_settles_the_time_horizon_key_and_target(brief):
    data = brief(BRIEF + "within = '90d'").data
    assert (data.time, data.horizon, data.id, data.target, data.positive) == (
        "as_of",
        "90d",
        ("customer",),
        "outcome",
        "1",
    )
    assert brief(BRIEF + "within = '90d'\nmeasure = 'count'").data.task == "regression"


def test_a_mistyped_year_does_not_make_later_outcomes_look_known(build, orders_of):
    orders = orders_of()
    table = build(
        BRIEF + "within = '30d'", orders=pd.concat([orders, orders.head(1).assign(at=pd.Timestamp("2042-01-05"))])
    )
    assert table.frame.equals(build(BRIEF + "within = '30d'", orders=orders).frame)
    assert "untimed_events" in {finding.code for finding in table.findings}


def test_the_source_describes_the_keys(build, orders_of, tmp_path):
    (tmp_path / "people.csv").write_text("customer,town\n" + "".join(f"{key}.0,T{key % 2}\n" for key in range(1, 30)))
    table = build(
        f"data.source = '{tmp_path}/people.csv'\n{BRIEF}within = '30d'\nuntil = 2024-05-01", orders=orders_of()
    )
    assert table.frame.town.tolist() == [f"T{int(key) % 2}" for key in table.frame.customer]
    assert table.frame.as_of.max() == pd.Timestamp("2024-04-01")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("within = '1y'", "No outcome is known yet"),
        ("within = '30d'\nuntil = '2025-06-30'", "orders stop on 2024-07"),
        ("within = '0d'", "outcome.within: must be longer than 0"),
        ("within = '30d'\nmeasure = 'mean'", "should be any, none, count or a sum"),
        ("within = '30d'\nmeasure = 'sum(kind)'", "outcome.measure must give a number"),
        ("within = '30d'\n[data]\nhorizon = '5d'", "Remove data.horizon"),
    ],
)
def test_a_mistaken_outcome_is_refused_with_its_cause(build, orders_of, text, words):
    with pytest.raises(BadInput, match=words):
        build(BRIEF + text, orders=orders_of())


def test_a_table_of_too_many_cells_is_refused_before_its_rows_are_made(build):
    orders = pd.DataFrame({"customer": [*range(2000)] * 2, "at": np.repeat(["2023-01-01", "2024-01-01"], 2000)})
    with pytest.raises(BadInput, match=r"17,520,000 rows of \d+ columns, and the limit is 200,000,000 cells"):
        build(BRIEF.replace("windows = []", "") + "within = '1d'\nevery = '1h'", orders=orders)


@pytest.mark.parametrize(("every", "year"), [("1mo", pd.DateOffset(years=1)), ("2w", pd.Timedelta(weeks=52))])
def test_the_same_period_a_year_before_is_a_summary(build, orders_of, every, year):
    orders = orders_of(keys=2).assign(at=lambda made: made["at"] - pd.to_timedelta(made.index % 3 * 200, "D"))
    frame = build(f"{BRIEF}within = '4w'\nevery = '{every}'\nmeasure = 'sum(amount)'", orders=orders).frame
    found = frame["total amount of orders in the same 4 weeks a year before"]
    for key, start, value in zip(frame.customer, frame.as_of - year, found, strict=True):
        own = orders[orders.customer == int(key)]
        within = own["at"].between(start, start + pd.Timedelta(weeks=4), inclusive="left")
        assert value == pytest.approx(own.amount[within].sum() if own["at"].min() < start else np.nan, nan_ok=True)
    assert 0 < found.count() < len(found)


def test_outcomes_are_known_only_once_late_events_have_arrived(build, orders_of):
    prompt, late = (
        build(BRIEF.replace("windows", f"delay = '{delay}'\nwindows") + "within = '10d'", orders=orders_of()).frame
        for delay in ("0d", "3w")
    )
    assert prompt.as_of.max() - late.as_of.max() == pd.Timedelta(weeks=3)


def test_four_weeks_of_sales_beat_last_year_with_growth_or_name_that_rule(brief, tmp_path):
    random, weeks = np.random.default_rng(0), pd.date_range("2021-01-08", periods=143, freq="7D")
    season = 1 + np.where(weeks.month == 12, 0.6, 0.1 * np.sin(weeks.day_of_year / 20))
    growth = random.uniform(0.9, 1.15, (10, 1)) ** (np.arange(143) / 52)
    sales = random.lognormal(7, 0.5, (10, 1)) * growth * season * random.lognormal(0, 0.02, (10, 143))
    orders = pd.DataFrame(
        {"customer": np.repeat(range(10), 143), "at": np.tile(weeks, 10), "sold": sales.ravel().round()}
    )
    orders.to_csv(tmp_path / "weeks.csv", index=False)
    text = (
        BRIEF.replace("windows = []", f"source = '{tmp_path / 'weeks.csv'}'") + "within = '4w'\nmeasure = 'sum(sold)'\n"
    )
    text += "[modelling]\neffort = 'quick'\nmodels = ['linear']\n[evaluation]\nmetric = 'mae'\n[compute]\nworkers = 1"
    with unrecorded():
        result = crisp_dm(brief(text), workspace=tmp_path)
    (rule,) = (rival for rival in result.rivals if rival.name.endswith("a year before, with growth"))
    is_named = result.decision == "no-go" and any(
        rule.name in check.sentence for check in result.checks if not check.passed
    )
    assert is_named or result.holdout["mae"].value < rule.value
