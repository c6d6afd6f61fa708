import math

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput

ROWS = 600
START = pd.Timestamp("2022-01-01")


def sides(split):
    return places([(split.development, split.holdout), *split.folds])


def places(pairs):
    return [(one.rows, other.rows) for one, other in pairs]


def days(offsets):
    return START + pd.to_timedelta(offsets, "D")


def assert_sound(result):
    split = result.split
    assert sorted([*split.development.rows, *split.holdout.rows]) == list(range(len(result.split.all_rows.table)))
    assert len(split.folds) >= 2
    for one, other in [*sides(split), *places(split.in_time_folds)]:
        assert len(one) and len(other) and not set(one) & set(other)
        assert (np.diff(one) > 0).all() and (np.diff(other) > 0).all()
    for fold in [*split.folds, *split.in_time_folds]:
        assert {*fold.training.rows, *fold.validation.rows} <= set(split.development.rows)


def assert_kept_together(values, pairs):
    values = np.asarray(values)
    for one, other in pairs:
        assert not set(values[one]) & set(values[other])


def test_credit_and_iris_split_to_the_row_despite_their_copies(understood, credit, iris):
    split = understood(credit, "Status").split
    assert (split.kind, len(split.development), len(split.holdout), len(split.folds)) == ("random", 3117, 1337, 5)
    result = understood(iris, modelling={"holdout": 0.5})
    assert np.bincount(result.split.holdout.y).tolist() == [25, 25, 25]


@pytest.mark.parametrize("seed", range(6))
def test_the_holdout_and_folds_are_stratified(understood, loans, seed):
    rng = np.random.default_rng(seed)
    rows, percent = int(rng.integers(80, 400)), int(rng.integers(5, 60))
    frame = loans(rows, seed).assign(y=rng.choice(["a", "b", "c"], rows, p=[0.55, 0.3, 0.15]))
    result = understood(frame, modelling={"holdout": percent / 100, "seed": seed})
    assert_sound(result)
    split, everywhere = result.split, np.bincount(result.split.all_rows.y)
    assert len(split.holdout) == math.ceil(percent * rows / 100)
    assert np.abs(np.bincount(split.holdout.y, minlength=3) - everywhere * len(split.holdout) / rows).max() < 1
    assert np.ptp([np.bincount(fold.validation.y, minlength=3) for fold in split.folds], axis=0).max() <= 1
    assert sorted(np.concatenate([fold.validation.rows for fold in split.folds])) == list(split.development.rows)


def test_the_seed_alone_changes_the_split_and_the_callers_frame_is_untouched(understood, loans):
    frame = loans().assign(customer_id=np.arange(ROWS) % 100, zip=np.arange(ROWS) % 7 + 10_000)
    untouched = frame.copy()
    first, again, other = (understood(frame, modelling={"seed": seed}) for seed in (1, 1, 2))
    assert list(first.split.holdout.rows) == list(again.split.holdout.rows) != list(other.split.holdout.rows)
    assert (first.profile, first.findings) == (again.profile, again.findings)
    pd.testing.assert_frame_equal(frame, untouched)


def test_a_class_of_under_three_rows_stays_in_training(understood, loans, said):
    frame = loans()
    frame.loc[[5, 6, 7], "y"] = ["fraud", "void", "void"]
    result = understood(frame)
    assert all({5, 6, 7} <= set(training) for training, _ in sides(result.split))
    assert (len(result.split.holdout), len(result.split.folds)) == (180, 5)
    assert "'fraud' of y has 1 row" in said(result, "rare_class")


def test_a_scarce_class_means_fewer_folds(understood, loans):
    result = understood(loans().assign(y=["bad"] * 4 + ["good"] * (ROWS - 4)))
    assert [fold.validation.y.sum() for fold in result.split.folds] == [1, 1, 1]


def test_fourteen_rows_run_and_four_do_not(understood, checked, loans, said):
    frame = loans(14).assign(y=["yes"] * 9 + ["no"] * 5, day=[f"D{n}" for n in range(1, 15)])
    result = understood(frame)
    assert_sound(result)
    assert (len(result.split.holdout), result.contract.named("id")) == (5, ["day"])
    with pytest.raises(BadInput, match="4 rows with a target are too few"):
        understood(frame[7:11])
    assert "a run would stop" in said(checked(frame[7:11]), "not_checked")


@pytest.mark.parametrize("seed", range(2))
def test_copies_stay_together_even_under_different_row_numbers(understood, loans, said, seed):
    frame = pd.concat([loans(200, seed)] * 3).assign(n=np.arange(ROWS))
    result = understood(frame, modelling={"seed": seed})
    assert_kept_together(frame["income"], sides(result.split))
    assert (len(result.split.holdout), len(set(result.split.all_rows.groups))) == (180, 200)
    assert "400 of 600" in said(result, "duplicate_rows")


def test_a_common_set_of_inputs_with_both_outcomes_reaches_the_holdout(understood, loans):
    frame = loans()
    frame.loc[:199, ["income", "debt", "region"]] = [0.0, 0.0, "north"]
    assert 40 < np.count_nonzero(understood(frame).split.holdout.rows < 200) < 80


def test_rows_of_a_coarse_table_stand_alone(understood, loans):
    frame = loans().assign(income=lambda table: table["income"] > 0, debt=lambda table: table["debt"] > 0)
    split = understood(frame).split
    assert split.all_rows.groups is None
    assert len(split.holdout) == 180


@pytest.mark.parametrize("seed", range(6))
def test_no_group_is_ever_on_both_sides(understood, loans, seed):
    rng, frame = np.random.default_rng(seed), loans(seed=seed)
    branch = (rng.integers(6, 200) * rng.random(ROWS) ** 2).astype(int)
    frame["branch"] = np.where(rng.random(ROWS) < 0.05, np.nan, branch)
    frame.loc[:2, ["income", "debt", "region"]] = frame.loc[3:5, ["income", "debt", "region"]].to_numpy()
    if seed % 2:
        frame["y"] = rng.normal(size=ROWS)
    result = understood(frame, group="branch", modelling={"seed": seed})
    assert_sound(result)
    assert_kept_together(frame["branch"].fillna(-1 - frame.index.to_series()), sides(result.split))
    assert_kept_together(result.split.all_rows.groups, sides(result.split))
    assert 0.15 < len(result.split.holdout) / ROWS < 0.45


def test_copies_under_different_keys_join_their_groups(understood, loans):
    frame = pd.concat([loans(300)] * 2).assign(customer_id=np.arange(ROWS) // 3)
    split = understood(frame).split
    assert_kept_together(frame["income"], sides(split))
    assert_kept_together(frame["customer_id"], sides(split))


def test_the_key_that_best_predicts_the_target_groups_the_rows(understood, loans, rng, roles):
    customer = rng.integers(0, 120, 1500)
    frame = loans(1500).assign(store_id=rng.integers(0, 60, 1500), customer_id=customer, y=customer % 2)
    result = understood(frame)
    assert (result.split.kind, result.split.group_column) == ("group", "customer_id")
    assert (roles(result)["store_id"], roles(result)["customer_id"]) == ("input", "group")


@pytest.mark.parametrize(("setting", "role"), [("id", "id"), ("drop", "dropped"), ("keep", "input")])
def test_a_key_groups_the_rows_whatever_else_the_brief_does_with_it(understood, loans, roles, setting, role):
    result = understood(loans().assign(customer_id=np.arange(ROWS) % 100), **{setting: ["customer_id"]})
    assert (result.split.group_column, roles(result)["customer_id"]) == ("customer_id", role)


def test_no_grouping_when_switched_off_and_a_stand_in_is_no_key(understood, loans, said):
    frame = loans().assign(customer_id=np.arange(ROWS) % 100)
    assert understood(frame, group=False).split.all_rows.groups is None
    frame.loc[:199, "customer_id"] = -1
    result = understood(frame)
    assert 40 < np.count_nonzero(result.split.holdout.rows < 200) < 80
    assert_kept_together(frame["customer_id"].where(frame.index > 199, -1 - frame.index), sides(result.split))
    assert "over 20%" in said(result, "repeated_entity")


def test_too_few_groups_are_refused(understood, loans):
    with pytest.raises(BadInput, match="'branch' has 2 groups"):
        understood(loans().assign(branch=np.arange(ROWS) % 2), group="branch")


@pytest.mark.parametrize("seed", range(6))
def test_no_timestamp_is_ever_on_both_sides_and_tests_come_later(understood, loans, seed):
    rng = np.random.default_rng(seed)
    offsets = (rng.integers(12, 900) * rng.random(ROWS) ** rng.uniform(0.5, 2)).astype(int)
    result = understood(loans(seed=seed).assign(day=days(offsets)))
    split = result.split
    assert_sound(result)
    assert (split.kind, split.time_column, len(split.in_time_folds)) == ("time", "day", 5)
    assert all(offsets[earlier].max() < offsets[later].min() for earlier, later in sides(split))
    assert abs(len(split.holdout) - 180) <= np.bincount(offsets).max() / 2


def test_the_time_column_is_the_first_date_fit_for_it(understood, loans, rng, roles, said):
    frame = loans().assign(
        founded=days(-rng.integers(0, 20_000, ROWS)),
        date_of_birth=days(-rng.integers(7000, 9000, ROWS)),
        review=days(rng.integers(0, 4, ROWS)),
        called=days(rng.integers(0, 300, ROWS)).where(rng.random(ROWS) < 0.9),
        applied=days(rng.integers(0, 300, ROWS)),
        signed=days(rng.integers(0, 300, ROWS)),
    )
    result = understood(frame)
    assert (result.contract.named("time"), roles(result)["signed"]) == (["applied"], "input")
    assert "split by applied" in said(result, "time_column")
    assert understood(frame, time=False).split.kind == "random"
    assert "called is blank" in said(understood(frame, drop=["applied", "signed", "review"]), "time_column")


@pytest.mark.parametrize("spell", [lambda n: 2010 + n, lambda n: 202401 + n, lambda n: f"2024 week {n + 5}"])
def test_numbers_and_periods_can_be_the_time(understood, loans, spell):
    period = np.arange(ROWS) % 10
    result = understood(loans().assign(period=[spell(n) for n in period]), time="period")
    assert set(period[result.split.holdout.rows]) == {7, 8, 9}
    assert result.contract.named("time")[0] == "period"


def test_rows_without_a_time_only_ever_train(understood, loans, said):
    result = understood(loans().assign(day=days(np.arange(ROWS)).where(np.arange(ROWS) % 20 > 0)), time="day")
    assert all(set(range(0, ROWS, 20)) <= set(training) for training, _ in sides(result.split))
    assert "30 of 600" in said(result, "time_column")


@pytest.mark.parametrize(("time", "cause"), [("region", "no clear order"), ("year", "2 different times")])
def test_an_unusable_time_column_is_refused(understood, loans, time, cause):
    with pytest.raises(BadInput, match=cause):
        understood(loans().assign(year=2020), time=time)


def test_a_date_that_settles_the_class_is_no_time_column(understood, loans, said):
    frame = loans().assign(day=days(np.arange(ROWS)), y=["good"] * 450 + ["bad"] * 150)
    result = understood(frame)
    assert (result.split.kind, [question.column for question in result.questions]) == ("random", ["day"])
    assert "not split by day" in said(result, "time_column")


def test_time_wins_over_groups_and_the_overlap_is_given(understood, loans):
    customer = np.where(np.arange(ROWS) < 510, np.arange(ROWS) % 60, 100 + np.arange(ROWS) % 30)
    split = understood(loans().assign(day=days(np.arange(ROWS)), customer_id=customer)).split
    assert (split.kind, split.group_column, split.group_overlap) == ("time", "customer_id", 0.5)
    assert_kept_together(customer, places(split.in_time_folds))
