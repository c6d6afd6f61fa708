from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.data import examples
from crispflow.measures.drift import compare
from crispflow.report import monitor_markdown
from crispflow.schemas import RejectedBatch
from crispflow.schemas.monitoring import Bins, MonitorResult
from crispflow.store import load_model
from crispflow.tables import conform
from crispflow.tasks.monitoring.inspection import inspect_batches, monitored_columns


def inspect(model, frame):
    return inspect_batches(model, [model.builder.conform(frame, [], monitored_columns(model))])


def states(found):
    return {drift.column: drift.state for drift in found.drift if drift.state != "steady"}


def page(found):
    about = {"name": "loans", "batch": "new.csv", "report": "", "number": 1, "version": 1, "time": "2025-01-01T07:00"}
    result = MonitorResult(status=found.status, **about, **vars(found))
    return monitor_markdown(result, [result])


def without_profiles(model):
    """As the first stored format has it."""
    return replace(model, reference=model.reference.model_copy(update={"profiles": {}, "score_period_shift": 0.0}))


def shop_days(first, days, seed=0, rows=12):
    """Takings follow the season's temperature, the visitors, and a count of members that grows by the day."""
    random = np.random.default_rng(seed)
    day = pd.Series(pd.date_range(first, periods=days).repeat(rows))
    heat = 14 - 10 * np.cos(2 * np.pi * day.dt.day_of_year / 365) + random.normal(0, 2, len(day))
    members = (day - pd.Timestamp("2021-01-01")).dt.days + random.integers(60, size=len(day))
    visitors = random.lognormal(5, 0.4, len(day)).round()
    takings = 500 + 10 * heat + 0.3 * members + visitors + random.normal(0, 20, len(day))
    columns = {"heat": heat.round(1), "members": members, "visitors": visitors, "takings": takings.round(2)}
    return pd.DataFrame({"day": day, "year": day.dt.year, **columns})


@pytest.fixture(scope="module")
def shop(model_of):
    return model_of(shop_days("2021-01-01", 730, rows=4), "takings", "modelling.models=linear", "data.time=day")


@pytest.fixture(scope="module")
def model(model_of, loans):
    return model_of(loans(4000), "status", "modelling.models=linear", "evaluation.criteria=accuracy >= 0.7")


def test_psi_adds_a_half_to_each_count():
    # Shares of (0.5, 0.5) against (79.5, 20.5) / 100.
    found = compare(Bins(column="x", edges=(0,), rows=(500, 500, 0)), np.array([79, 20, 0]), columns=1)
    assert found.psi == pytest.approx(0.295 * np.log(0.795 / 0.205))
    assert found.drifted


def test_batches_like_the_training_rows_rarely_alert(model, loans):
    sizes = [20] * 20 + [50] * 30 + [200] * 25 + [1000] * 20 + [10_000] * 4 + [50_000]
    batches = (loans(size, seed) for seed, size in enumerate(sizes, start=100))
    alerts = [
        bool(inspect(model, batch if place % 10 == 0 and len(batch) < 2000 else batch.drop(columns="status")).alerts)
        for place, batch in enumerate(batches)
    ]
    assert np.mean(alerts) <= 0.05


def test_rare_levels_and_rare_gaps_raise_no_false_alarms_in_small_batches(model_of):
    credit = pd.read_csv(examples()["credit"].with_suffix(".csv")).sample(frac=1, random_state=0)
    model, later = model_of(credit[:2500], "Status", "modelling.models=cart"), credit[2500:].drop(columns="Status")
    found = [inspect(model, later.sample(50, random_state=seed)) for seed in range(40)]
    assert np.mean([bool(check.alerts) for check in found]) <= 0.05
    assert all(drift.drifted == (drift.psi > drift.limit) for check in found for drift in check.drift)


def test_a_model_that_memorises_does_not_see_its_own_score_drift(model_of, loans):
    forest = model_of(loans(1200), "status", "modelling.models=forest", "modelling.params.forest.min_samples_leaf=1")
    assert not inspect(forest, loans(5000, 1).drop(columns="status")).alerts


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("debt", lambda frame: frame.debt + 5),
        ("debt", lambda frame: np.nan),
        ("income", lambda frame: frame.income * 12),
        ("housing", lambda frame: frame.housing.where(frame.index % 5 > 0, "Boat")),
    ],
    ids=["half a standard deviation", "turns blank", "changes unit", "gains a level"],
)
def test_a_changed_input_is_an_alert_that_names_it(model, loans, column, change):
    found = inspect(model, loans(1000, 1).drop(columns="status").assign(**{column: change}))
    assert [drift.column for drift in found.drift if drift.drifted] == [column]
    assert column in found.alerts[0]


def test_a_missing_input_is_an_alert(model, loans):
    found = inspect(model, loans(300, 1).drop(columns="debt"))
    assert found.alerts == ("The batch has no column 'debt', which the model needs.",)
    assert ("Columns missing: 1" in page(found), "look like" in page(found)) == (True, False)


def test_it_is_the_raw_column_of_a_derived_input_that_is_missed(model_of, loans):
    settings = ("derive.burden=debt / income", "data.drop=debt", "modelling.models=linear")
    found = inspect(model_of(loans(400), "status", *settings), loans(100, 1).drop(columns="debt"))
    assert found.alerts == ("The batch has no column 'debt', which the model needs.",)


def test_the_estimate_matches_what_labels_then_show(model, loans):
    performance = inspect(model, loans(5000, 1)).performance
    assert performance.estimated == pytest.approx(performance.realised, abs=0.02)


def test_a_changed_relation_shows_only_with_labels(model, loans):
    shuffled = loans(1000, 1).assign(status=loans(1000, 2).status)
    blind, labelled = inspect(model, shuffled.drop(columns="status")), inspect(model, shuffled)
    assert (blind.alerts, blind.performance.realised) == ((), None)
    assert "cannot see a change" in blind.performance.note
    assert "clearly worse" in labelled.alerts[0]
    assert "accuracy >= 0.7 clearly fails" in labelled.alerts[1]


def test_one_class_or_few_labels_report_what_can_be_measured(model, loans):
    frame = loans(600, 1)
    found = inspect(model, frame.assign(status=frame.status.where(frame.status == "good")))
    assert (found.performance.realised, found.performance.labelled_rows) == (None, (frame.status == "good").sum())
    assert "specificity" in found.performance.figures
    assert "single class" in found.performance.note


@pytest.mark.parametrize("dated", [True, False])
def test_no_month_of_the_next_year_alerts_or_is_rejected(shop, dated):
    for month in range(1, 13):
        batch = shop_days(f"2023-{month:02}-01", 28, seed=month).drop(columns="takings")
        if not dated:
            batch["day"] = pd.Timestamp(f"2023-{month:02}-01")
        found = inspect(shop, batch)
        assert (found.status, states(found)["heat"], states(found)["members"]) == ("healthy", "calendar", "calendar")
        assert not shop.score(batch).warnings.str.contains("members|year").any()


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("heat", lambda frame: frame.heat * 1.8 + 32),
        ("heat", lambda frame: frame.heat / 10),
        ("members", lambda frame: frame.members * 12),
        ("members", lambda frame: frame.members / 12),
        ("visitors", lambda frame: frame.visitors * 7),
    ],
)
@pytest.mark.parametrize("first", ["2023-01-01", "2023-07-01"])
def test_the_calendar_excuses_no_change_of_unit(shop, column, change, first):
    batch = shop_days(first, 28, seed=1).drop(columns="takings").assign(**{column: change})
    assert states(inspect(shop, batch))[column] == "wrong"
    with pytest.raises(RejectedBatch, match=column):
        shop.score(batch)


def test_a_month_among_undated_inputs_shows_what_is_seasonal(model_of):
    def by_month(days):
        return days.assign(month=days.day.dt.month, takings=days.takings - 0.3 * days.members).filter(kept)

    kept = ["month", "heat", "visitors", "takings"]
    model = model_of(by_month(shop_days("2021-01-01", 365, rows=3)), "takings", "modelling.models=linear")
    july = by_month(shop_days("2022-07-01", 28, seed=1)).drop(columns="takings")
    assert states(inspect(model, july)) == {"month": "calendar", "heat": "calendar"}
    assert states(inspect(model, july.assign(visitors=july.visitors + 40)))["visitors"] == "moved"


def test_a_moved_part_of_a_date_is_shown_as_moved_and_does_not_alert(model_of, loans):
    model = model_of(
        loans(1500).assign(day=pd.date_range("2020-01-01", periods=1500)), "status", "modelling.models=linear"
    )
    found = inspect(model, loans(500, 1).assign(day=pd.Timestamp("2026-03-02")))
    assert states(found) == {"month of day": "calendar", "weekday of day": "calendar"}
    assert found.status == "healthy"


@pytest.mark.parametrize("stored", [lambda model: model, without_profiles])
def test_undated_customers_may_age_but_not_change_unit(model_of, stored):
    def customers(rows, seed, months_later=0):
        random = np.random.default_rng(seed)
        tenure, fee = random.integers(1, 49, rows) + months_later, random.uniform(30, 60, rows).round(2)
        left = random.logistic(size=rows) < 0.08 * (fee - 45) - 0.03 * (tenure - 20) - tenure * fee / 1500
        return pd.DataFrame({"TenureMonths": tenure, "fee": fee, "paid": tenure * fee, "left": left})

    model = stored(model_of(customers(2000, 0), "left", "modelling.models=linear"))
    later = customers(600, 1, months_later=24).drop(columns="left")
    assert states(inspect(model, later)) == {"TenureMonths": "calendar", "paid": "calendar"}
    assert len(model.score(later)) == 600
    with pytest.raises(RejectedBatch, match="TenureMonths"):
        model.score(later.assign(TenureMonths=later.TenureMonths * 30))
    assert inspect(model, later.assign(fee=later.fee + 8)).status == "alert"


@pytest.mark.parametrize("stored", [lambda model: model, without_profiles])
@pytest.mark.parametrize("factor", [0.001, 1 / 12, 12, 100])
def test_another_unit_is_wrong_even_inside_the_training_range(model, loans, stored, factor):
    batch = loans(300, 1).drop(columns="status")
    found = inspect(stored(model), batch.assign(debt=batch.debt * factor))
    assert states(found) == {"debt": "wrong"}
    assert ("smaller" if factor < 1 else "larger") in found.alerts[0]


def test_a_stored_version_of_format_1_knows_another_unit():
    workspace = Path(__file__).parents[2] / "store" / "format1"
    model, batch = load_model(workspace / "loans", 1), pd.read_csv(workspace / "batch.csv")
    assert inspect(model, batch).status == "healthy"
    assert states(inspect(model, batch.assign(income=batch.income / 12)))["income"] == "wrong"


def test_the_effect_is_what_the_change_did_to_the_same_rows(model, loans):
    batch = loans(2000, 1).drop(columns="status")
    moved = batch.assign(debt=batch.debt + 8)
    effect = inspect(model, moved).drift[0].effect
    chances = [model.score(rows).probability_bad.mean() for rows in (batch, moved)]
    assert [effect.before, effect.after] == pytest.approx(chances, abs=0.01)


def test_with_several_drifted_inputs_each_effect_ends_at_the_real_mean(model, loans):
    batch = loans(6000, 1).drop(columns="status")
    moved = batch.assign(debt=batch.debt + 8, income=batch.income * 0.7)
    found, real = inspect(model, moved), model.score(moved).probability_bad.mean()
    for drift in found.drift[:2]:
        put_back = model.score(moved.assign(**{drift.column: batch[drift.column]})).probability_bad.mean()
        assert (drift.effect.after, drift.effect.before) == (pytest.approx(real), pytest.approx(put_back, abs=0.01))
    assert f"is {real:.0%}, and without that would be" in found.alerts[0]


@pytest.mark.parametrize("change", [np.nan, lambda frame: frame.noise + 1])
def test_an_input_with_next_to_no_effect_is_shown_and_stops_nothing(model, loans, change):
    batch = loans(1000, 1).drop(columns="status").assign(noise=change)
    found = inspect(model, batch)
    assert (found.status, states(found), len(model.score(batch))) == ("healthy", {"noise": "minor"}, 1000)


def test_a_batch_of_one_kind_of_customer_is_scored(model, loans):
    rows = loans(5000, 1).drop(columns="status")
    for chosen in (rows.nlargest(400, "income"), rows.nsmallest(400, "income"), rows[rows.housing == "Rent"]):
        assert len(model.score(chosen)) == len(chosen)


def test_a_batch_without_the_usual_minus_one_is_in_the_same_unit(model_of):
    random = np.random.default_rng(0)
    days = np.where(random.random(1200) < 0.8, -1, random.integers(90, 360, 1200))
    frame = pd.DataFrame({"waited": days, "y": days / 100 + random.normal(size=1200)})
    model, contacted = model_of(frame, "y", "modelling.models=linear"), frame[frame.waited > 0]
    assert len(model.score(contacted)) == len(contacted)
    with pytest.raises(RejectedBatch, match="smaller"):
        model.score(contacted.assign(waited=contacted.waited / 30))


def test_outcomes_tell_a_real_change_from_a_false_one(model, loans):
    rows = loans(4000, 1)
    real, false = rows[rows.debt > 31], rows.assign(debt=rows.debt + 8)
    assert states(inspect(model, real.drop(columns="status"))) == {"debt": "moved"}
    assert (states(found := inspect(model, real)), found.status) == ({"debt": "confirmed"}, "healthy")
    assert states(inspect(model, false)) == {"debt": "moved"}


def test_small_moves_of_many_inputs_add_up_to_an_alert(model_of):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(3000, 12))).add_prefix("x")
    model = model_of(frame.assign(y=frame.sum(axis=1) + random.normal(0, 2, 3000)), "y", "modelling.models=linear")
    found = inspect(model, pd.DataFrame(random.normal(0.2, size=(2000, 12))).add_prefix("x"))
    assert (states(found), "No single input" in found.alerts[0]) == ({}, True)


def test_more_cases_than_predicted_are_an_alert_though_the_ranking_holds(model, loans):
    rows = loans(3000, 1)
    riskier = rows[(rows.status == "bad") | (rows.index % 2 == 0)]
    found = inspect(model, riskier)
    assert found.performance.realised > 0.8
    assert found.performance.level.actual == pytest.approx((riskier.status == "bad").mean())
    assert "left the predicted level" in found.alerts[0]


def test_a_number_that_leaves_its_predicted_level_is_an_alert(shop):
    batch = shop_days("2023-01-01", 28)
    assert inspect(shop, batch).status == "healthy"
    found = inspect(shop, batch.assign(takings=batch.takings * 1.3))
    assert found.performance.level.actual == pytest.approx(1.3 * found.performance.level.predicted, rel=0.02)
    assert "The mean of takings" in found.alerts[0]


def test_four_rows_are_too_few_to_judge_unless_a_column_is_missing(model, loans):
    found = inspect(model, loans(4, 1))
    assert (found.status, found.drift, found.performance.level) == ("too_few", (), None)
    assert (found.performance.realised, found.performance.estimated, "Measured" in page(found)) == (None, None, False)
    assert inspect(model, loans(4, 1).drop(columns="debt")).status == "alert"


def test_chunks_change_nothing(model, loans):
    rows = loans(30_000, 1).drop(columns="status").assign(debt=lambda frame: frame.debt + frame.index / 2000)
    chunks = [conform(rows[start : start + 7000], model.contract, model.inputs) for start in range(0, 30_000, 7000)]
    chunked, whole = inspect_batches(model, chunks), inspect(model, rows)
    for one, other in zip(chunked.drift, whole.drift, strict=True):
        assert one.model_dump(exclude={"effect"}) == other.model_dump(exclude={"effect"})
    effects = [[*found.drift[0].effect.model_dump(exclude={"flagged"}).values()] for found in (chunked, whole)]
    assert (chunked.alerts, effects[0]) == (whole.alerts, pytest.approx(effects[1]))


def test_a_cell_that_breaks_no_rule_is_not_called_a_broken_rule(model, loans):
    batch = loans(300, 1)
    found = inspect(model, batch.assign(debt=batch.debt.where(batch.index > 2)))
    assert {finding.code for finding in found.findings} == {"odd_cells"}


def test_groups_are_audited_in_each_batch_that_has_them(model_of, loans):
    def with_region(rows, seed, poor=0.0):
        frame = loans(rows, seed)
        chance = 0.5 + poor * np.sign(1800 - frame.income)
        return frame.assign(region=np.where(np.random.default_rng(seed).random(rows) < chance, "north", "south"))

    settings = ("modelling.models=linear", "data.protected=region", "evaluation.criteria=impact_ratio >= 0.8")
    model = model_of(with_region(1500, 10), "status", *settings)
    even, uneven = (with_region(2000, 11, poor).drop(columns="status") for poor in (0.0, 0.45))
    flagged = (model.score(even).prediction == "bad").groupby(even.region).mean()
    found = inspect(model, even)
    assert {group.group: group.flagged.value for group in found.fairness} == pytest.approx(flagged.to_dict())
    assert (found.alerts, inspect(model, even.drop(columns="region")).fairness) == ((), ())
    assert "clearly fails for region: north" in inspect(model, uneven).alerts[0]


def test_a_model_of_a_sampled_table_expects_the_population(model_of, loans):
    def sampled(rows, seed):
        frame = loans(rows, seed)
        kept = frame[(frame.status == "bad") | (frame.index % 6 == 0)]
        return kept.assign(stands_for=np.where(kept.status == "bad", 1, 6))

    model = model_of(sampled(6000, 0), "status", "modelling.models=linear", "data.weight=stands_for")
    for batch in (loans(3000, 1), sampled(6000, 1)):
        found = inspect(model, batch)
        assert (found.status, states(found), found.score_drift.drifted) == ("healthy", {}, False)
        assert found.performance.level.actual == pytest.approx((loans(6000, 1).status == "bad").mean(), abs=0.02)
    assert inspect(model, sampled(6000, 1).drop(columns="stands_for")).status == "alert"


def test_exposure_is_part_of_the_predicted_level_and_has_a_unit(model_of):
    def policies(rows, seed):
        random = np.random.default_rng(seed)
        power, insured = random.normal(size=rows).round(2), random.uniform(0.2, 1, rows).round(2)
        return pd.DataFrame({"power": power, "insured": insured, "claims": random.poisson(insured * np.exp(power - 1))})

    model, batch = (
        model_of(policies(2000, 0), "claims", "modelling.models=linear", "data.exposure=insured"),
        policies(2000, 1),
    )
    found = inspect(model, batch)
    assert (found.status, found.performance.level.predicted) == ("healthy", pytest.approx(batch.claims.mean(), rel=0.1))
    assert states(inspect(model, batch.assign(insured=batch.insured * 12))) == {"insured": "wrong"}
