from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crispflow.learners.features import encode
from crispflow.report import render_markdown
from crispflow.store import load_model

START = pd.Timestamp("2021-01-04")
LINEAR = "modelling.models=linear"


def rents(growth, rows=1200, days=(0, 1460), seed=0):
    random = np.random.default_rng(seed)
    day, rooms, district = random.uniform(*days, rows), random.integers(1, 6, rows), random.integers(3, size=rows)
    rent = 400 * rooms**0.6 * 1.2**district * growth ** (day / 365) * random.lognormal(0, 0.1, rows)
    signed = START + pd.to_timedelta(day.astype(int), "D")
    return pd.DataFrame({"rooms": rooms, "district": np.array(list("NES"))[district], "signed": signed, "y": rent})


def shops(weeks=170, count=12, seed=0):
    """Each shop has a size, a growth and a pattern through the year of its own."""
    random = np.random.default_rng(seed)
    size, growth = random.lognormal(8, 0.7, count), random.normal(0.05, 0.05, count)
    pattern = random.normal(0, 0.15, (count, 52))
    week, shop = (part.ravel() for part in np.indices((weeks, count)))
    offer = random.random(len(week)) < 0.1
    logs = growth[shop] * week / 52 + pattern[shop, week % 52] + 0.1 * offer + random.normal(0, 0.03, len(week))
    frame = pd.DataFrame({"shop": shop + 1, "week": START + pd.to_timedelta(7 * week, "D"), "offer": offer * 1})
    return frame.assign(y=(size[shop] * np.exp(logs)).round(2))


def stored(report):
    return load_model(Path(report.result.report).parent)


@pytest.fixture(scope="module")
def rising(reported):
    return reported(rents(1.12), "y", LINEAR)


@pytest.fixture(scope="module")
def by_shop(reported):
    return reported(shops()[: 157 * 12], "y", LINEAR)


@pytest.mark.parametrize("growth", [1.03, 1.08])
@pytest.mark.parametrize("model", ["linear", "boosting", "cart"])
def test_rising_prices_are_a_go_within_three_percent_in_the_next_quarter(reported, growth, model):
    report, fresh = reported(rents(growth), "y", f"modelling.models={model}"), rents(growth, 3000, (1460, 1550), 1)
    assert report.result.decision == "go"
    assert stored(report).predict(fresh).mean() == pytest.approx(fresh.y.mean(), rel=0.03)


def test_a_trend_is_carried_as_far_as_it_was_tested_and_then_held(rising):
    flat = {"rooms": 3, "district": "N"}
    dates = ["2024-12-31", "2025-06-30", "2026-12-31", "2054-12-31"]  # the last two on one weekday
    end, soon, later, far = stored(rising).predict(pd.DataFrame([flat | {"signed": day} for day in dates]))
    assert 1.03 < soon / end < 1.06
    assert later == pytest.approx(far) and far / end < 1.15


def test_a_table_that_does_not_change_gets_the_model_that_it_would_get_with_no_date(evaluated):
    auto, none = (evaluated(rents(1), "y", LINEAR, f"modelling.time={way}") for way in ("auto", "none"))
    assert auto.evaluation.life.form == ""
    np.testing.assert_array_equal(auto.evaluation.holdout.outcome.outputs, none.evaluation.holdout.outcome.outputs)


def test_a_model_that_ignores_growth_has_a_shorter_shelf_life_than_one_that_carries_it(rising, evaluated):
    life, blind = rising.result.life, evaluated(rents(1.2), "y", LINEAR, "modelling.time=none").evaluation.life
    assert (life.span, [age.age for age in life.by_age[:3]]) == ("4mo", ["4mo", "8mo", "12mo"])
    assert life.retrain_by > date(2025, 12, 1) and blind.retrain_by < date(2025, 6, 1)
    assert blind.by_age[0].level > blind.by_age[-1].level
    assert f"Retrain it by {life.retrain_by}" in render_markdown(rising).replace("\\", "").split("What was asked")[0]


def test_a_season_that_the_development_rows_saw_under_twice_is_used(reported):
    def orders(rows, days, seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame({"load": random.normal(size=rows).round(2)})
        frame["placed"] = START + pd.to_timedelta(random.integers(*days, rows), "D")
        return frame.assign(y=(random.random(rows) < expit(frame.load - 2 + 1.3 * (frame.placed.dt.month >= 11))) * 1)

    fresh = orders(4000, (1035, 1090), 1)
    model = stored(reported(orders(2200, (55, 1030), 0), "y", LINEAR))
    assert model.predict_proba(fresh)[:, 1].mean() == pytest.approx(fresh.y.mean(), rel=0.2)


def festivals(lift, seed=0):
    days = pd.DataFrame({"day": START + pd.to_timedelta(np.arange(1100), "D")})
    random, is_on = np.random.default_rng(seed), (days.day.dt.month == 9) & days.day.dt.day.between(3, 11)
    days = days.assign(temp=random.normal(12, 6, 1100).round(1), festival=np.where(is_on, 1, np.nan))
    return days.assign(y=random.normal(200, 15, 1100) + lift * is_on)


@pytest.mark.parametrize(("lift", "decision"), [(140, "go"), (0, "no-go")])
def test_a_rare_flag_whose_days_fall_in_one_block_of_the_holdout_is_skill(evaluated, lift, decision):
    run = evaluated(festivals(lift), "y", LINEAR, "data.known=festival")
    assert run.evaluation.decision == decision
    assert run.evaluation.holdout.estimates["r2"].low < 0, "other periods have no festival"


def test_the_report_names_the_months_that_a_model_has_never_seen(reported, rising):
    report = reported(rents(1, 500, (0, 260)), "y", LINEAR)
    assert "never seen October, November and December" in render_markdown(report)
    assert rising.result.life.unseen_months == ()


def test_sales_by_shop_beat_every_plain_rule_on_the_next_quarter_with_no_history_in_the_batch(by_shop):
    sales = shops()
    known, fresh = sales[: 157 * 12], sales[157 * 12 :]
    error = np.abs(stored(by_shop).predict(fresh.drop(columns="y")) - fresh.y).mean()
    last_year, mean = sales.groupby("shop").y.shift(52), fresh.shop.map(known.groupby("shop").y.mean())
    assert by_shop.result.decision == "go"
    assert error < 0.8 * min(np.abs(rule - fresh.y).mean() for rule in (last_year, mean))
    assert len([rule for rule in by_shop.result.rivals if rule.name.startswith("each shop's")]) == 4


def test_two_years_of_sales_carry_their_growth_and_the_key_is_the_shop_not_its_size(reported):
    sales = shops(117, 8)
    sales.insert(0, "area", 80 + 37 * sales.shop % 11 * 25)
    known, fresh = sales[: 104 * 8], sales[104 * 8 :]
    opened = known[-2:].assign(shop=99, area=55)
    model = stored(
        reported(pd.concat([known, opened[:1]]).assign(shop=lambda rows: "Shop " + rows.shop.astype(str)), "y", LINEAR)
    )
    past = model.predictor.preparation.features[-1]["past"]
    assert past["keys"] == ["shop"] and ["Shop 99"] not in past["members"], "a name of one row is not stored"
    fresh = fresh.assign(shop="Shop " + fresh.shop.astype(str))
    assert model.predict(fresh).mean() == pytest.approx(fresh.y.mean(), rel=0.05)


def test_a_rule_of_time_that_wins_is_named_in_a_no_go(evaluated):
    verdict = evaluated(shops(count=30), "y", LINEAR, "modelling.time=none").evaluation
    assert verdict.decision == "no-go"
    assert any("clearly worse than a plain rule, each shop's" in str(check) for check in verdict.checks)


def test_a_far_date_keeps_its_season_and_a_new_key_starts_from_the_mean(by_shop):
    weeks = START + pd.to_timedelta(7 * np.array([52 * 6, 52 * 60, 52 * 60 + 1, 52 * 6]), "D")
    rows = pd.DataFrame({"shop": [1, 1, 1, 99], "week": weeks, "offer": 0})
    model = stored(by_shop)
    past = model.predictor.preparation.features[-1]
    near, far, next_week, new = encode(model.builder.conform(rows, model.inputs).frame, [past])[:, 0]
    assert near == pytest.approx(far) and abs(next_week / far - 1) > 0.005
    assert 0.8 < new < 1.6


def test_reasons_name_the_trend_and_the_past(rising, by_shop):
    flat = pd.DataFrame([{"rooms": 3, "district": "E", "signed": "2025-03-01"}])
    assert "the trend up to signed = 2025-03-01 raises" in " ".join(
        stored(rising).score(flat, 3).filter(like="reason").iloc[0]
    )
    assert stored(by_shop).score(shops()[-12:], 1).reason_1.str.match(r"the past of shop = \d+, for week = ").sum() >= 9


@pytest.mark.parametrize(("seed", "horizon"), [(0, 0), (1, 20), (2, 45)])
def test_no_outcome_that_is_unknown_at_a_rows_time_changes_its_tested_prediction(evaluated, seed, horizon):
    sales, random = shops(120, 5, seed), np.random.default_rng(seed)
    brief = (LINEAR, f"data.horizon={horizon}d", "evaluation.life=6w")
    first = evaluated(sales, "y", *brief).evaluation.holdout
    weeks = first.rows.column("week").to_numpy()
    week = random.choice(weeks)
    unknown = sales.week >= week - np.timedelta64(horizon, "D")
    changed = sales.assign(y=sales.y.mask(unknown, sales.y * random.uniform(0.7, 1.4, len(sales))))
    second = evaluated(changed, "y", *brief).evaluation.holdout
    assert len(first.steps) > 3 and first.predictor.preparation.shifts
    np.testing.assert_array_equal(first.outcome.outputs[weeks <= week], second.outcome.outputs[weeks <= week])
    assert (first.outcome.outputs != second.outcome.outputs).any() or week >= first.rows.take(
        first.steps[-1].places
    ).column("week").min()


def test_the_stored_past_of_an_old_row_holds_no_later_outcome(by_shop, reported):
    sales = shops()[: 157 * 12]
    late = sales.week >= sales.week.iloc[140 * 12]
    other = reported(sales.assign(y=sales.y.mask(late, sales.y * 1.1)), "y", LINEAR)

    def pasts(report):
        model = stored(report)
        frame = model.builder.conform(sales, model.inputs).frame
        return encode(frame, model.predictor.preparation.features[-1:])[12:, 0]

    ratio = pasts(other) / pasts(by_shop)
    assert np.ptp(ratio[~late[12:]]) < 1e-9 < np.ptp(ratio)  # but for the unit that they share


def test_an_interval_is_wider_where_whole_periods_rise_and_fall(evaluated):
    frame = rents(1, 2500)
    shocks = np.random.default_rng(3).lognormal(0, 0.12, 25)[(frame.signed - START).dt.days // 60]
    widths = [
        (
            found := evaluated(
                frame.assign(y=frame.y * each), "y", LINEAR, "data.horizon=0d"
            ).evaluation.holdout.estimates["mae"]
        ).high
        / found.low
        for each in (shocks, np.random.default_rng(0).permutation(shocks))
    ]
    assert widths[0] - 1 > 1.5 * (widths[1] - 1)
