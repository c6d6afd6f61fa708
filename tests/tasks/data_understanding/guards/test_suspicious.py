import tomllib

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import Brief
from crispflow.tasks.building.steps import build_table
from crispflow.tasks.data_understanding import understand

ROWS = 1500
TODAY = pd.Timestamp("2024-06-30")


def sometimes(rng, share):
    return rng.random(ROWS) < share


def noise(rng):
    return rng.normal(size=ROWS)


def days_ago(days):
    return TODAY - pd.to_timedelta(np.round(days), "D")


def asked(result):
    return [question.column for question in result.questions if question.code == "suspicious"]


AFTER_A_CLASS = {
    "flag": lambda bad, rng: (bad & sometimes(rng, 0.8)).astype(int),
    "flag in few rows": lambda bad, rng: bad & sometimes(rng, 0.15),
    "flag with mistakes": lambda bad, rng: np.where(bad, sometimes(rng, 0.8), sometimes(rng, 0.02)),
    "flag of the usual class": lambda bad, rng: ~bad & sometimes(rng, 0.5),
    "word": lambda bad, rng: np.where(bad & sometimes(rng, 0.6), rng.choice(["moved", "price"], ROWS), "stayed"),
    "many rare words": lambda bad, rng: np.where(
        bad & sometimes(rng, 0.5), rng.choice(list("abcdefghijklmnopqrstuvwxyz"), ROWS), rng.choice(["on", "off"], ROWS)
    ),
    "blank": lambda bad, rng: np.where(bad & sometimes(rng, 0.5), np.nan, noise(rng)),
    "blank for the usual class": lambda bad, rng: np.where(
        ~bad & sometimes(rng, 0.7), None, rng.choice(["a", "b"], ROWS)
    ),
    "another model's score": lambda bad, rng: 1 / (1 + np.exp(2 - 4 * bad - noise(rng))),
    "score refreshed afterwards": lambda bad, rng: 1.9 * bad + noise(rng),
    "grade refreshed afterwards": lambda bad, rng: np.array(list("cadbe"))[
        np.searchsorted([-0.3, 0.5, 1.3, 2.1], 2.1 * bad + noise(rng))
    ],
    "score in a third of the rows": lambda bad, rng: np.where(sometimes(rng, 0.3), bad + 0.2 * noise(rng), np.nan),
    "amount written off": lambda bad, rng: np.where(bad, sometimes(rng, 0.98), sometimes(rng, 0.02)) * rng.random(ROWS),
    "amount that jumps": lambda bad, rng: rng.lognormal(size=ROWS) + 100 * (bad & sometimes(rng, 0.4)),
    "default amid the range": lambda bad, rng: np.where(bad & sometimes(rng, 0.6), 50, 50 + 10 * noise(rng)),
    "date last seen": lambda bad, rng: days_ago(rng.random(ROWS) * np.where(bad, 400, 90)),
}
HONEST_FOR_A_CLASS = {
    "strong flag": lambda bad, rng: np.where(bad, sometimes(rng, 0.7), sometimes(rng, 0.12)),
    "rare and risky": lambda bad, rng: np.where(bad, sometimes(rng, 0.1), sometimes(rng, 0.01)),
    "small safe group": lambda bad, rng: ~bad & sometimes(rng, 0.1),
    "strong score": lambda bad, rng: 1.4 * bad + noise(rng),
    "count whose few highest rows agree": lambda bad, rng: np.where(
        bad & sometimes(rng, 0.12), rng.integers(6, 8, ROWS), rng.poisson(1.2 + 0.5 * bad).clip(max=5)
    ),
    "telling blank": lambda bad, rng: np.where(
        np.where(bad, sometimes(rng, 0.66), sometimes(rng, 0.1)), np.nan, noise(rng)
    ),
    "date with a drift": lambda bad, rng: days_ago(700 * rng.random(ROWS) + 100 * bad),
    "many levels": lambda bad, rng: rng.choice(
        [f"town {chr(65 + n // 26)}{chr(97 + n % 26)}" for n in range(300)], ROWS
    ),
}
AFTER_A_NUMBER = {
    "estimate": lambda y, rng: y * rng.lognormal(0, 0.05, ROWS),
    "estimate in a third of the rows": lambda y, rng: y * rng.lognormal(0, 0.05, ROWS) * sometimes(rng, 0.3),
    "overwritten in a third of the rows": lambda y, rng: np.where(sometimes(rng, 0.3), y, y * rng.lognormal(size=ROWS)),
    "flag above a limit": lambda y, rng: (y > np.quantile(y, 0.75)) & sometimes(rng, 0.8),
    "band": lambda y, rng: np.array(list("cadb"))[np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)],
}
HONEST_FOR_A_NUMBER = {
    "size": lambda y, rng: y * rng.lognormal(0, 0.25, ROWS),
    "flag": lambda y, rng: np.log(y) + 0.6 * noise(rng) > 5.5,
    "grade": lambda y, rng: np.array(list("cadb"))[np.searchsorted([4.3, 5, 5.7], np.log(y) + 0.5 * noise(rng))],
}


@pytest.mark.parametrize("kind", AFTER_A_CLASS | HONEST_FOR_A_CLASS)
def test_only_a_column_that_decides_a_class_is_questioned_and_it_stays(understood, loans, rng, roles, flagged, kind):
    frame = loans(ROWS)
    extra = (AFTER_A_CLASS | HONEST_FOR_A_CLASS)[kind](frame["y"].eq("bad").to_numpy(), rng)
    result = understood(frame.assign(extra=extra), time=False)
    assert asked(result) == flagged(result, "suspicious") == ["extra"] * (kind in AFTER_A_CLASS)
    assert roles(result)["extra"] == "input"


@pytest.mark.parametrize("kind", AFTER_A_NUMBER | HONEST_FOR_A_NUMBER)
def test_only_a_column_that_decides_a_number_is_questioned_and_it_stays(understood, loans, rng, roles, kind):
    y = rng.lognormal(5, 0.8, ROWS).round(2)
    result = understood(loans(ROWS).assign(y=y, extra=(AFTER_A_NUMBER | HONEST_FOR_A_NUMBER)[kind](y, rng)))
    assert (asked(result), roles(result)["extra"]) == (["extra"] * (kind in AFTER_A_NUMBER), "input")


def test_a_strong_score_that_other_inputs_can_replace_is_not_questioned(understood, loans, rng):
    frame = loans(ROWS)
    bad = frame["y"].eq("bad")
    assert asked(understood(frame.assign(**{f"score {at}": 1.9 * bad + noise(rng) for at in range(3)}))) == []


def test_a_count_is_not_questioned_along_with_a_flag_that_decides(understood, loans, rng):
    frame = loans(ROWS)
    bad = frame["y"].eq("bad")
    calls = np.where(bad & sometimes(rng, 0.03), 7, rng.poisson(1.5, ROWS).clip(max=6))
    assert asked(understood(frame.assign(calls=calls, chased=bad & sometimes(rng, 0.5)))) == ["chased"]


def test_a_flag_that_is_set_only_where_an_amount_is_not_0(understood, loans, rng):
    claim = np.where(sometimes(rng, 0.2), rng.lognormal(7, 1, ROWS), 0)
    assert asked(understood(loans(ROWS).assign(y=claim, assessed=(claim > 0) & sometimes(rng, 0.6)))) == ["assessed"]


@pytest.mark.parametrize("formula", ["price * items", "price + items + fee"])
def test_the_parts_of_a_product_or_of_a_sum_that_mostly_holds_are_questioned(understood, rng, formula):
    frame = pd.DataFrame({"price": rng.uniform(5, 50, ROWS).round(2), "items": rng.integers(1, 40, ROWS)})
    total = frame.assign(fee=sometimes(rng, 0.25) * rng.uniform(1, 20, ROWS)).eval(formula)
    assert asked(understood(frame.assign(y=total.round(2), other=noise(rng)))) == ["price", "items"]


@pytest.mark.parametrize("classes", [["lost"], ["lost", "repaid"]])
def test_a_flag_of_some_among_many_classes(understood, loans, rng, classes):
    y = rng.choice(["lost", "repaid", "open", "late"], ROWS, p=[0.05, 0.35, 0.4, 0.2])
    flag = np.isin(y, classes) & sometimes(rng, 0.7 if len(classes) == 1 else 1)
    assert asked(understood(loans(ROWS).assign(y=y, closed=flag))) == ["closed"]


def test_two_amounts_whose_comparison_decides_the_class(understood, loans, rng):
    frame, due = loans(ROWS), rng.lognormal(8, 1, ROWS).round(2)
    paid = np.where(frame["y"] == "bad", due * rng.uniform(0.5, 0.99, ROWS), due).round(2)
    assert sorted(asked(understood(frame.assign(due=due, paid=paid)))) == ["due", "paid"]


def test_rare_flags_that_together_decide_a_rare_class_share_one_answer(understood, rng):
    rows, names = 6000, [f"mode {n}" for n in range(14)]
    failed, mode = rng.random(rows) < 0.04, rng.integers(0, len(names), rows)
    frame = pd.DataFrame({name: failed & (mode == at) for at, name in enumerate(names)})
    result = understood(frame.assign(y=failed, load=rng.normal(size=rows), night=rng.random(rows) < 0.003))
    assert sorted(asked(result)) == sorted(names)
    assert sorted(tomllib.loads(result.questions[0].answers[1])["data"]["drop"]) == sorted(names)


def test_each_answer_closes_the_question_and_keeps_the_earlier_settings(understood, loans, rng, roles):
    frame = loans(ROWS)
    frame = frame.assign(sensor=frame["y"].eq("bad") + 0.1 * noise(rng))
    (question,) = understood(frame, drop=["region"]).questions
    known, drop = (tomllib.loads(answer)["data"] for answer in question.answers)
    assert (known, drop) == ({"known": ["sensor"]}, {"drop": ["region", "sensor"]})
    for answer, role in [(known, "input"), ({"keep": ["sensor"]}, "input"), (drop, "dropped")]:
        result = understood(frame, **answer)
        assert (result.questions, roles(result)["sensor"]) == ((), role)


@pytest.mark.parametrize("rows", [30, 120])
def test_chance_among_many_flags_raises_no_question(understood, rng, rows):
    frame = pd.DataFrame(rng.random((rows, 400)) < rng.uniform(0.03, 0.5, 400)).add_prefix("flag ")
    result = understood(frame.assign(y=rng.random(rows) < 0.3))
    assert asked(result) == []


@pytest.mark.parametrize("is_exact", [False, True])
def test_what_a_dates_distance_gives_away_is_laid_at_the_dates_door(understood, loans, rng, flagged, is_exact):
    opened, days = days_ago(rng.integers(0, 2000, ROWS)), rng.integers(1, 90, ROWS)
    frame = loans(ROWS).assign(opened=opened, closed=opened + pd.to_timedelta(days, "D"))
    frame["y"] = days + (0 if is_exact else 2 * noise(rng))
    result = understood(frame, time="opened")
    assert (flagged(result, "leak"), asked(result)) == ((["closed"], []) if is_exact else ([], ["closed"]))
    assert any("closed" in name for name in result.contract.named("input")) != is_exact
    assert understood(frame, time="opened", known=["closed"]).questions == ()


def test_events_that_decide_get_one_question_and_so_does_a_date_from_the_future(loans, rng, tmp_path):
    frame = loans(ROWS).assign(customer_id=np.arange(ROWS), day=days_ago(rng.integers(100, 400, ROWS)))
    warned = frame.loc[frame["y"] == "bad", ["customer_id"]].assign(sent=days_ago(rng.integers(500, 600)))
    warned.to_csv(tmp_path / "warnings.csv", index=False)
    today = frame[["customer_id"]].assign(last_order=days_ago(rng.integers(0, 600, ROWS)))
    today.to_csv(tmp_path / "today.csv", index=False)
    tables = {
        "warnings": {"source": str(tmp_path / "warnings.csv"), "key": "customer_id", "time": "sent"},
        "today": {"source": str(tmp_path / "today.csv"), "key": "customer_id"},
    }
    brief = Brief.model_validate({"data": {"source": "made-up", "target": "y", "time": "day"}, "tables": tables})
    result = understand(build_table(brief, frame), brief)
    of_events, of_date = asked(result)
    assert (result.contract.by_name()[of_events].is_summary, of_date) == (True, "last_order")
    assert any(column.is_summary and column.role == "input" for column in result.contract.columns)
    assert not [finding for finding in result.findings if finding.code == "leak"]


@pytest.mark.parametrize("share", [0.025, 0.2])
def test_a_cause_that_leaves_a_gap_in_a_number_is_honest_and_a_flag_cut_from_it_is_not(understood, loans, rng, share):
    usual, festival = 200 + 15 * noise(rng), sometimes(rng, share)
    caused = loans(ROWS).assign(y=usual + 170 * festival, festival=np.where(festival, 1, np.nan))
    cut = loans(ROWS).assign(y=usual, large=np.where(usual > np.quantile(usual, 1 - share), 1, np.nan))
    assert (asked(understood(caused)), asked(understood(cut))) == ([], ["large"])
