import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.tables import read_table
from crispflow.tasks.data_understanding import understand
from crispflow.tasks.data_understanding.leaks.holdout import questions_on_holdout

ROWS = 600
LEAKS = {
    "copy": lambda bad, rng: np.where(bad, "bad", "good"),
    "recoding": lambda bad, rng: np.where(bad, 7, 3),
    "numbered status": lambda bad, rng: np.where(bad, rng.choice([2, 5], ROWS), rng.choice([1, 3, 4], ROWS)),
    "status that is often blank": lambda bad, rng: np.where(rng.random(ROWS) < 0.5, np.where(bad, "a", "b"), None),
    "finer status": lambda bad, rng: np.where(
        bad, rng.choice(["lost", "late"], ROWS), rng.choice(["paid", "open"], ROWS)
    ),
    "filled for one class": lambda bad, rng: np.where(bad, rng.normal(size=ROWS), np.nan),
    "filled for part of a class": lambda bad, rng: np.where(bad & (rng.random(ROWS) < 0.3), "court", None),
    "filled for most of the majority": lambda bad, rng: np.where(~bad & (rng.random(ROWS) < 0.7), "repaid", None),
    "amount that is mostly 0": lambda bad, rng: np.where(bad & (rng.random(ROWS) < 0.3), rng.random(ROWS) * 900, 0),
    "date of the outcome": lambda bad, rng: pd.Series(pd.date_range("2020-01-01", periods=ROWS)).where(bad),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_the_class_away_is_dropped(understood, loans, rng, flagged, roles, kind):
    frame = loans()
    result = understood(frame.assign(after=LEAKS[kind](frame["y"].eq("bad").to_numpy(), rng)))
    assert flagged(result, "leak") == ["after"]
    assert roles(result)["after"] == "dropped"
    assert "after" not in dict(result.profile.skills)


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_survives_a_mistyped_target_and_strong_neighbours(understood, loans, rng, flagged, kind):
    frame = loans()
    bad = frame["y"].eq("bad").to_numpy()
    frame = frame.assign(after=LEAKS[kind](bad, rng), sensor=bad + 0.1 * rng.normal(size=ROWS))
    frame.loc[np.flatnonzero(bad & frame["after"].notna() & frame["after"].ne(0))[:1], "y"] = "good"
    assert flagged(understood(frame), "leak") == ["after"]


def test_known_does_not_keep_a_leak(understood, loans, roles):
    frame = loans()
    assert roles(understood(frame.assign(after=frame["y"]), known=["after"]))["after"] == "dropped"


def test_keep_overrides_a_leak_and_the_finding_says_so_once(understood, loans, flagged, said, roles):
    frame = loans()
    result = understood(frame.assign(after=frame["y"]), keep=["after"])
    assert (roles(result)["after"], flagged(result, "leak")) == ("input", ["after"])
    assert "stays an input" in said(result, "leak")
    assert result.questions == ()


def test_the_incumbent_is_never_an_input_and_never_a_leak(understood, loans, flagged, roles):
    frame = loans()
    result = understood(frame.assign(today=frame["y"]), evaluation={"incumbent": "Today"})
    assert (roles(result)["today"], flagged(result, "leak")) == ("dropped", [])


def test_a_copy_is_found_in_a_small_table_with_a_one_row_class(understood, iris, flagged):
    iris.loc[0, "y"] = "hybrid"
    assert flagged(understood(iris.assign(code=iris["y"].factorize()[0])), "leak") == ["code"]


def test_a_table_whose_only_input_leaks_is_refused(understood, loans):
    frame = loans()
    with pytest.raises(BadInput, match=r"after \(leak\).*data.keep"):
        understood(frame[["y"]].assign(after=frame["y"]))


@pytest.mark.parametrize("without", [None, "setosa", "virginica", "versicolor"])
def test_petal_length_stays_in(understood, iris, flagged, without):
    result = understood(iris[iris["y"] != without])
    assert len(result.contract.named("input")) == 4
    if without in ("virginica", "versicolor"):
        assert "Petal.Length" in flagged(result, "suspicious")


def test_odour_stays_in_with_a_question(understood, rng, flagged):
    rows = 2000
    poisonous = rng.random(rows) < 0.48

    def sign(reliability, bad, good):
        return np.where(poisonous == (rng.random(rows) < reliability), rng.choice(bad, rows), rng.choice(good, rows))

    frame = pd.DataFrame({f"part {n}": sign(0.8, ["a", "b", "c"], ["d", "e"]) for n in range(8)})
    frame = frame.assign(odour=sign(0.985, ["foul", "fishy", "spicy"], ["none", "anise"]), y=poisonous)
    result = understood(frame)
    assert (flagged(result, "leak"), flagged(result, "suspicious")) == ([], ["odour"])


def test_telling_blanks_are_no_leak_where_nearly_all_rows_are_one_class(understood, rng, flagged):
    fraud = rng.random(40_000) < 0.008
    known = rng.random(40_000) < np.where(fraud, 0.4, 0.8)
    result = understood(pd.DataFrame({"age": np.where(known, rng.normal(size=40_000), np.nan), "y": fraud}))
    assert (flagged(result, "leak"), flagged(result, "missing_not_at_random")) == ([], ["age"])


def test_a_value_fixed_for_each_customer_has_no_skill(understood, rng):
    customer = np.repeat(np.arange(60), 20)
    frame = pd.DataFrame({"customer_id": customer, "height": rng.normal(size=60)[customer]})
    result = understood(frame.assign(spend=rng.normal(size=1200), y=rng.integers(0, 2, 60)[customer]))
    assert dict(result.profile.skills)["height"] < 0.5


def numbers(rng, columns, rows=ROWS):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        ("x0 + x1", ["x0", "x1"]),
        ("3 * x0 + 0.5 * x2 + x4 + 10", ["x0", "x2", "x4"]),
        ("-exp(x3)", ["x3"]),
        ("x0 + x1 + 0.05 * noise", []),
        ("x0 + x1 + x2 + x3 + x5", ["x0", "x1", "x2", "x3", "x5"]),
        ("200 * x0 + 0.5 * noise", []),
    ],
)
@pytest.mark.parametrize("columns", [6, 150])
def test_parts_of_a_number_target_are_dropped(understood, rng, flagged, formula, parts, columns):
    frame = numbers(rng, columns)
    target = frame.assign(noise=rng.normal(size=ROWS)).eval(formula).round(2)
    assert flagged(understood(frame.assign(y=target)), "leak") == parts


def test_revenue_and_cost_are_found_though_each_says_little(understood, rng, flagged):
    frame = numbers(rng, 600)
    profit = frame["x0"] + frame["x1"] + rng.normal(size=ROWS)
    cost = 1000 * rng.normal(size=ROWS)
    result = understood(frame.assign(revenue=cost + profit, cost=cost, y=profit))
    assert [question.column for question in result.questions] == ["revenue", "cost"]


@pytest.mark.parametrize("returned", [0.3, 0.7])
def test_a_total_of_which_the_target_is_a_part_is_asked_about_and_stays(understood, rng, roles, returned):
    total = rng.uniform(20, 400, ROWS).round(2)
    refund = total * (rng.random(ROWS) < returned)
    frame = numbers(rng, 1).assign(total=total, kept=total - refund, y=refund)
    result = understood(frame)
    assert (roles(result)["total"], {question.column for question in result.questions}) == ("input", {"total", "kept"})
    assert understood(frame, known=["total"], drop=["kept"]).questions == ()


def test_the_parts_of_a_total_are_left_out_until_one_is_said_to_be_known(understood, rng):
    frame = numbers(rng, 3).assign(y=lambda table: table["x0"] + table["x1"])
    first, _ = understood(frame).questions
    assert first.answers == ('data.known = ["x0"]', 'data.drop = ["x0", "x1"]')
    result = understood(frame, known=["x0"])
    assert result.contract.named("input") == ["x0", "x2"]
    assert [question.answers[1] for question in result.questions] == ['data.drop = ["x1"]']


@pytest.mark.parametrize("spell", [lambda bought: bought.astype(int), lambda bought: np.where(bought, "yes", "no")])
def test_the_twin_of_a_leak_is_stopped_however_few_rows_it_marks(understood, loans, rng, flagged, spell):
    visit = rng.random(4000) < 0.15
    spend = np.where(visit & (rng.random(4000) < 0.06), rng.uniform(30, 400, 4000), 0)
    result = understood(loans(4000).assign(y=visit, spend=spend, conversion=spell(spend > 0)))
    assert (flagged(result, "leak"), [question.column for question in result.questions]) == (["spend"], ["conversion"])


@pytest.mark.parametrize("earlier", [np.nan, 0, "honest"])
def test_a_leak_in_the_holdout_alone_raises_a_question_there(loans, rng, brief_of, earlier):
    frame = loans(1500).assign(opened=pd.date_range("2021-01-01", periods=1500))
    bad, honest = frame["y"] == "bad", rng.poisson(1, 1500)
    frame["reminders"] = np.where(
        frame.index > 1120, rng.poisson(np.where(bad, 4, 0.05)), honest if earlier == "honest" else earlier
    )

    def asked(table, *settings):
        brief = brief_of("y", *settings)
        found = understand(read_table(brief.data, table), brief)
        return found.questions, [question.column for question in questions_on_holdout(brief, found)]

    assert asked(frame) == ((), ["reminders"])
    assert asked(frame, "data.known=reminders") == asked(frame, "data.drop=reminders") == ((), [])
    assert asked(frame.assign(reminders=rng.poisson(1 + bad))) == ((), [])


@pytest.mark.parametrize("flaw", ["blank means 0", "not written down", "mistyped", "wild"])
def test_a_sum_is_found_in_untidy_rows(understood, rng, flagged, flaw):
    frame, some = numbers(rng, 5) + 5, rng.random(ROWS) < 0.2
    frame["y"] = frame["x0"] + frame["x1"].mask(some & (flaw == "blank means 0"), 0)
    if flaw == "mistyped":
        frame.loc[:4, "y"] += 3
    elif flaw == "wild":
        frame.loc[:2, "x0"], frame.loc[3:5, "y"] = 1e7, 1e9
    else:
        frame.loc[some, "x1"] = np.nan
    assert flagged(understood(frame), "leak") == ["x0", "x1"]


def test_every_breakdown_of_a_total_is_asked_about(understood, rng, flagged):
    frame = numbers(rng, 4).assign(y=lambda table: table["x0"] + table["x1"])
    result = understood(frame.assign(rest=frame["y"] - frame["x2"]))
    assert sorted(question.column for question in result.questions) == ["rest", "x0", "x1", "x2"]
    assert sorted(flagged(result, "leak")) == ["rest", "x0", "x1", "x2"]


def test_a_number_target_spelt_as_a_category_is_dropped(understood, rng, flagged):
    grade = rng.integers(0, 15, ROWS)
    frame = numbers(rng, 2).assign(letter=np.array(list("qwertzuiopasdfg"))[grade], y=grade)
    assert flagged(understood(frame), "leak") == ["letter"]


def test_carat_stays_in_for_price(understood, rng, roles):
    carat = rng.lognormal(-0.4, 0.6, ROWS).round(2)
    price = (4000 * carat**1.7 * rng.lognormal(0, 0.12, ROWS)).round()
    assert roles(understood(numbers(rng, 2).assign(carat=carat, y=price)))["carat"] == "input"


def test_one_huge_row_makes_no_sum(understood, rng, flagged):
    frame = numbers(rng, 3).assign(y=rng.normal(size=ROWS))
    frame.loc[::40, ["x0", "y"]] = 1e6
    assert not flagged(understood(frame), "leak")


@pytest.mark.parametrize("is_number", [False, True])
def test_wide_noise_has_no_findings(understood, rng, is_number):
    frame = numbers(rng, 1000, rows=300)
    assert understood(frame.assign(y=rng.normal(size=300) if is_number else rng.integers(0, 2, 300))).findings == ()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["random", "group", "time"])
def test_the_holdout_steers_no_decision(understood, loans, flagged, kind, seed):
    rng, frame = np.random.default_rng(seed), loans(seed=seed)
    bad = frame["y"].eq("bad").to_numpy()
    frame = frame.assign(after=LEAKS["filled for one class"](bad, rng), score=bad + 0.2 * rng.normal(size=ROWS))
    if kind == "random":
        frame["order_id"] = np.arange(ROWS) + 5000
    if kind == "group":
        frame = frame.assign(customer_id=rng.integers(0, 150, ROWS), store_id=rng.integers(0, 150, ROWS))
    if kind == "time":
        frame["day"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D")
    before = understood(frame, modelling={"seed": seed})
    held = before.split.holdout.rows
    for name in ("after", "score"):
        frame.loc[held, name] = rng.permutation(frame.loc[held, name])
    frame.loc[held, "income"] = bad[held] + rng.random(len(held)) / 10
    after = understood(frame, modelling={"seed": seed})
    assert (before.split.kind, flagged(before, "leak")) == (kind, ["after"])
    assert flagged(before, "suspicious") == ["score"]
    assert (after.findings, after.profile.skills) == (before.findings, before.profile.skills)
    assert after.profile.views == before.profile.views


def test_blanks_that_go_with_the_target_are_reported(understood, credit, loans, rng, flagged):
    assert "Income" in flagged(understood(credit, "Status"), "missing_not_at_random")
    frame = numbers(rng, 2).assign(y=rng.normal(size=ROWS))
    frame = frame.assign(x0=frame["x0"].mask(frame["y"] > 1), x1=frame["x1"].mask(rng.random(ROWS) < 0.2))
    assert flagged(understood(frame), "missing_not_at_random") == ["x0"]


def test_a_guard_that_cannot_run_says_so_and_leaves_a_question_open(understood, loans, said):
    frame = loans().assign(y=["bad"] + ["good"] * (ROWS - 1))
    result = understood(frame)
    assert "'leak' could not run" in said(result, "not_checked")
    assert [question.answers for question in result.questions] == [('data.known = ["income", "debt", "region"]',)]
    assert understood(frame, known=["income", "debt", "region"]).questions == ()


@pytest.mark.parametrize(("ordinary", "asked"), [({}, False), ({"age": np.arange(900) % 61}, True)])
def test_graded_signs_that_all_decide_make_an_easy_table_unless_they_stand_out(checked, rng, ordinary, asked):
    sick = rng.random(900) < 0.35
    signs = {f"sign {at}": np.where(sick, rng.integers(2, 11, 900), rng.geometric(0.75, 900)) for at in range(6)}
    found = checked(pd.DataFrame({**signs, **ordinary, "y": sick}))
    assert bool(found.questions) == asked
    assert any(finding.code == "suspicious" for finding in found.findings)


def test_a_band_of_the_target_is_questioned_and_a_grade_that_only_fills_its_low_end_is_not(checked, rng):
    price = rng.lognormal(10, 0.4, 900)
    cheap = price < np.quantile(price, 0.3)
    grades = {
        "band": 1 + np.digitize(price, np.quantile(price, [0.3, 0.7])),
        "cylinders": np.where(cheap, 4, rng.choice([4, 6, 8], 900)),
    }
    found = checked(pd.DataFrame({**grades, "doors": rng.choice([2, 4], 900), "y": price}))
    assert [question.column for question in found.questions] == ["band"]
