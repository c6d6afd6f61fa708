import tomllib

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.tables.building import Builder

START = pd.Timestamp("2021-01-01")


def dated(rows=900, days=730, seed=0, rate=lambda age: 0.3):
    """Rows over `days`, whose chance of a 1 is `rate` of their age in days, give or take the input."""
    rng = np.random.default_rng(seed)
    day, x = rng.integers(0, days, rows), rng.normal(size=rows)
    y = rng.random(rows) < rate(days - day) * (1 + 0.8 * np.tanh(x))
    return pd.DataFrame({"x": x, "when": START + pd.to_timedelta(day, "D"), "y": y.astype(int)})


def pairs(split):
    return [(split.development, split.holdout), *split.folds]


SPELLINGS = {
    "yyyymm": lambda when: {"cycle": when.dt.year * 100 + when.dt.month},
    "yyyyww": lambda when: {"wk": when.dt.year * 100 + (when.dt.day_of_year - 1) // 7 + 1},
    "quarters": lambda when: {"booked": when.dt.to_period("Q").astype(str)},
    "quarter first": lambda when: {"booked": "Q" + when.dt.quarter.astype(str) + " " + when.dt.year.astype(str)},
    "parts": lambda when: {"sale_day": when.dt.day, "sale_month": when.dt.month_name(), "sale_year": when.dt.year},
    "unnamed parts": lambda when: {"rok": when.dt.year, "miesiac": when.dt.month},
    "year and quarter": lambda when: {"FY": when.dt.year, "Qtr": when.dt.quarter},
    "named as a key": lambda when: {"month_id": when.dt.year * 100 + when.dt.month},
    "lettered parts": lambda when: {
        "fiscal_year": "FY" + when.dt.year.astype(str),
        "quarter": "Q" + when.dt.quarter.astype(str),
    },
    "seconds": lambda when: {"timestamp": (when - pd.Timestamp(0)).dt.total_seconds()},
    "year": lambda when: {"year": when.dt.year},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_periods_and_dates_in_parts_split_by_time(understood, spelling):
    frame = dated(days=1090)
    table = frame.assign(**SPELLINGS[spelling](frame["when"])).drop(columns="when")
    split = understood(table).split
    assert frame["when"][split.development.rows].max() < frame["when"][split.holdout.rows].min()
    named = understood(table, time=split.time_column).split
    assert list(named.holdout.rows) == list(split.holdout.rows)


def test_what_only_looks_like_a_time_stays_an_input(understood, rng, said):
    frame = dated().drop(columns="when")
    year = rng.integers(2008, 2024, len(frame))
    frame = frame.assign(year_built=year[::-1], x2=frame["x"] ** 2, month_sold=rng.integers(1, 13, len(frame)))
    result = understood(
        frame.assign(year=year, price=rng.integers(1900, 2100, len(frame)) * 100, y=year + 5 * rng.random(900))
    )
    assert result.split.kind == "random"
    assert {"year", "year_built", "month_sold", "price"} <= set(result.contract.named("input"))
    assert "not split by year" in said(result, "time_column")


@pytest.mark.parametrize("odd", [None, "1900-01-01", "2031-05-05", "2202-03-04"])
def test_an_odd_date_is_named_and_never_tested_on(understood, odd):
    frame = dated()
    frame.loc[17, "when"] = pd.Timestamp(odd)
    result = understood(frame)
    assert result.split.kind == "time"
    assert all(17 in training.rows for training, _ in pairs(result.split))
    assert [cell.line for each in result.findings if each.code == "time_column" for cell in each.cells] == [18]


def test_a_placeholder_in_many_rows_is_no_time(understood):
    frame = dated()
    frame.loc[:149, "when"] = pd.Timestamp("1900-01-01")
    assert np.isnan(understood(frame).split.all_rows.time).sum() == 150


def test_a_number_that_may_count_time_is_pointed_out(understood, said):
    result = understood(dated().assign(when=0, wave=np.arange(900) % 5))
    assert (result.split.kind, "wave may count time" in said(result, "time_column")) == ("random", True)


def test_a_dropped_date_orders_the_rows_only_if_the_brief_says_so(understood, said):
    result = understood(dated(), drop=["when"])
    assert (result.split.kind, "the brief drops it" in said(result, "time_column")) == ("random", True)
    assert understood(dated(), drop=["when"], time="when").split.kind == "time"


def test_a_later_cohort_after_a_pause_is_no_stray(understood):
    frame = dated(days=200)
    frame.loc[:69, "when"] += pd.Timedelta(days=700)
    assert set(range(70)) <= set(understood(frame).split.holdout.rows)


@pytest.mark.parametrize("count", [2, 3])
def test_the_last_of_a_few_snapshots_is_the_holdout_and_folds_keep_whole_keys(understood, count):
    row = np.arange(900)
    frame = dated().assign(joined=lambda table: table["when"] - pd.Timedelta(days=800), member_id=row // count)
    split = understood(frame.drop(columns="when").assign(at=START + pd.to_timedelta(row % count * 91, "D"))).split
    assert (split.time_column, list(split.holdout.rows)) == ("at", list(row[row % count == count - 1]))
    assert not any(set(one.rows // count) & set(other.rows // count) for one, other in split.folds)


def test_one_date_and_a_slip_are_not_two_times(understood):
    frame = dated().assign(when=START)
    frame.loc[3, "when"] = START + pd.Timedelta(days=1)
    assert understood(frame).split.kind == "random"


def test_a_long_series_is_split_by_time_and_a_long_span_of_foundings_is_not(understood, said):
    series = dated(480).assign(when=pd.date_range("1980-01-01", periods=480, freq="MS"))
    assert understood(series.sample(frac=1, random_state=0)).split.kind == "time"
    result = understood(dated(days=20_000))
    assert (result.split.kind, "not split by when" in said(result, "time_column")) == ("random", True)


def test_a_date_that_the_outcome_sets_is_never_the_time(understood, rng):
    frame = dated()
    idle = np.where(frame["y"], rng.integers(20, 300, len(frame)), rng.integers(0, 45, len(frame)))
    frame.insert(0, "visited", START + pd.to_timedelta(1100 - idle, "D"))
    assert understood(frame).split.time_column == "when"
    assert understood(frame.drop(columns="when")).split.kind == "random"
    stays = dated().assign(y=rng.integers(1, 40, 900))
    stays.insert(0, "discharged", stays["when"] + pd.to_timedelta(stays["y"], "D"))
    assert understood(stays).split.time_column == "when"


def test_a_date_with_one_value_for_each_customer_gives_way_to_the_rows_own(understood, rng):
    frame, customer = dated(), rng.integers(0, 60, 900)
    frame.insert(0, "paperless_since", START + pd.to_timedelta(rng.integers(0, 700, 60)[customer], "D"))
    assert understood(frame.assign(customer_id=customer)).split.time_column == "when"


def test_an_orders_date_stays_the_time_though_its_lines_are_shipped_apart(understood, rng):
    frame, order = dated(), np.arange(900) // 3
    frame["when"] = frame["when"].to_numpy()[order]
    frame["shipped"] = frame["when"] + pd.to_timedelta(rng.integers(0, 20, 900), "D")
    assert understood(frame.assign(order_id=order)).split.time_column == "when"


def test_a_horizon_leaves_out_unripe_rows_and_parts_training_from_every_test(understood):
    frame, horizon = dated(1500), pd.Timedelta(days=60)
    result = understood(frame, horizon="60d")
    ripe = frame["when"] + horizon <= frame["when"].max()
    assert (list(result.source_rows), result.unripe_rows) == (list(frame.index[ripe]), (~ripe).sum())
    assert len(result.split.folds) == 5
    for training, test in pairs(result.split):
        assert 0 <= (test.column("when").min() - horizon - training.column("when").max()).days < 5
    assert [period.unripe for period in result.profile.periods] == [False] * 22 + [True] * 2
    assert sum(period.class_rows[1] for period in result.profile.periods) == frame["y"].sum()


def test_rows_that_wait_for_their_outcome_show_how_far_the_table_reaches(understood):
    frame = dated()
    waiting = frame["when"] > frame["when"].max() - pd.Timedelta(days=90)
    assert understood(frame.assign(y=frame["y"].mask(waiting)), horizon="90d").unripe_rows == 0


def test_nine_monthly_dates_can_bear_a_horizon_of_ninety_days(understood):
    frame = dated().assign(when=np.resize(pd.date_range("2024-01-01", periods=9, freq="MS"), 900))
    split = understood(frame, horizon="90d").split
    assert (split.holdout.column("when").min() - split.development.column("when").max()).days >= 90


@pytest.mark.parametrize(("settings", "cause"), [({"horizon": "13mo"}, "too few rows"), ({"time": False}, "no date")])
def test_a_horizon_that_cannot_be_kept_is_refused(understood, settings, cause):
    with pytest.raises(BadInput, match=cause):
        understood(dated(), **{"horizon": "30d", **settings})


@pytest.mark.parametrize(
    ("rate", "least", "most"),
    [
        (lambda age: 0.2 * np.clip((age - 60) / 140, 0, 1), 5, 9),
        (lambda age: 0.3 * (age > 45), 1, 3),
        (lambda age: np.interp(age, [0, 150], [0.5, 0.15]), 2, 7),
    ],
)
def test_outcomes_that_thin_out_or_pile_up_raise_a_question_that_its_answers_close(checked, rate, least, most):
    frame = dated(3000, rate=rate)
    (question,) = checked(frame).questions
    spans = [answer.split('"')[1] for answer in question.answers]
    assert (question.code, question.column, spans[1]) == ("immature", "when", "0d")
    assert least <= int(spans[0].removesuffix("mo")) <= most
    assert not any(checked(frame, horizon=span).questions for span in spans)


@pytest.mark.parametrize(
    "rate",
    [
        lambda age: 0.1,
        lambda age: np.interp(age, [0, 730], [0.1, 0.35]),
        lambda age: 0.4 * np.exp(-age / 350),
        lambda age: 0.25 - 0.18 * np.cos(age / 365 * 2 * np.pi),
        lambda age: np.where(age % 365 < 40, 0.4, 0.12),
    ],
)
def test_a_trend_or_a_season_raises_no_question(checked, rate):
    assert not checked(dated(4000, rate=rate)).questions


def test_a_question_about_a_distance_is_answered_under_the_name_of_its_date(checked, rng):
    frame = dated()
    frame["closed"] = frame["when"] + pd.to_timedelta(np.where(frame["y"], 5, 28) + rng.integers(0, 25, 900), "D")
    (question,) = checked(frame).questions
    assert question.answers == ('data.known = ["closed"]', 'data.drop = ["closed"]')
    assert not checked(frame, known=["closed"]).questions + checked(frame, drop=["closed"]).questions


def test_a_few_snapshots_have_no_weekday(evaluated, rng):
    frame = dated().assign(when=START + pd.to_timedelta(rng.choice([0, 100, 250, 300, 410], 900), "D"))
    assert evaluated(frame, "y", "modelling.models=oner").prepared.plan.columns == ["x"]


def test_a_share_that_grows_to_a_new_level_raises_no_question(checked):
    assert not checked(dated(4000, rate=lambda age: np.interp(age, [150, 200], [0.45, 0.1]))).questions


def snapshots(months, window, seed=0):
    """Loans by month, with whether each falls into arrears within `window` months."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=300)
    arrears = rng.random((300, months + window)) < 0.3 / window * np.exp(score[:, None] / 2)
    book = pd.DataFrame({"loan_id": np.arange(300), "score": score})
    return pd.concat(
        book.assign(taken=START + pd.DateOffset(months=at), y=arrears[:, at : at + window].any(axis=1))
        for at in range(months)
    ).reset_index(drop=True)


@pytest.mark.parametrize(("months", "window", "choices"), [(15, 12, 2), (36, 6, 3)])
def test_outcomes_that_overlap_raise_a_question_that_each_answer_closes(checked, months, window, choices):
    frame = snapshots(months, window)
    (question,) = checked(frame).questions
    assert (question.code, len(question.choices), "data.horizon" in question.message) == ("immature", choices, True)
    for answer in question.answers:
        assert not checked(frame, **tomllib.loads(answer)["data"]).questions
    assert choices == 2 or question.answers[0] in (f'data.horizon = "{span}mo"' for span in (5, 6, 7))


def test_a_panel_whose_outcomes_do_not_overlap_raises_no_question(checked):
    frame = snapshots(15, 1)
    assert not checked(frame).questions
    assert not checked(frame.assign(y=frame["score"] + np.random.default_rng(1).normal(size=len(frame)) / 2)).questions


@pytest.mark.parametrize(
    "spelling", ["yyyymm", "quarters", "quarter first", "unnamed parts", "year and quarter", "year"]
)
def test_a_period_gets_a_date_that_a_batch_works_out_alike(understood, brief_of, spelling):
    frame = dated(days=1090)
    table = frame.assign(**SPELLINGS[spelling](frame["when"])).drop(columns="when")
    result = understood(table)
    _, name = result.contract.named("time")
    dates = Builder(result.contract, brief_of("y")).conform(table, [name]).frame[name]
    assert dates.astype("datetime64[s]").astype("int64").tolist() == result.split.all_rows.time.tolist()
    assert len(understood(table, modelling={"time": "none"}).contract.named("time")) == 1
