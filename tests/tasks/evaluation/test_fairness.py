import numpy as np
import pandas as pd
import pytest

from crispflow.report import render_html, render_markdown
from crispflow.schemas.errors import BadInput
from crispflow.schemas.findings import Code

LINEAR = "modelling.models=linear"


@pytest.fixture(scope="module")
def applicants(loans):
    """Renters, who are riskier, are nearly all of the group b. `coin` has nothing to do with anything."""
    frame, random = loans(1500), np.random.default_rng(1)
    group = np.where(random.random(1500) < np.where(frame.housing == "Rent", 0.9, 0.1), "b", "a")
    return frame.assign(group=np.where(np.arange(1500) < 20, "c", group), coin=random.choice(["x", "y"], 1500))


@pytest.fixture(scope="module")
def audited(reported, applicants):
    criterion = 'evaluation.criteria=["impact_ratio >= 0.9"]'
    return reported(applicants, "status", LINEAR, 'data.protected=["group", "coin"]', criterion)


def test_protected_columns_are_audited_and_never_inputs(audited):
    result = audited.result
    assert not {"group", "coin"} & set(result.inputs)
    groups = {entry["group"]: entry for entry in result.model_dump(mode="json")["fairness"]}
    assert sum(groups[name]["rows"] for name in "abc") == result.rows.read
    assert groups["b"]["impact_ratio"]["high"] < groups["a"]["impact_ratio"]["value"] == 1
    assert (groups["c"]["rows"], groups["c"]["judged"]) == (20, False)


def test_a_planted_stand_in_is_named_and_no_other(audited):
    assert [(found.input, found.column) for found in audited.result.audit.stand_ins] == [("housing", "group")]
    assert "housing for group" in render_html(audited).split("</header>")[0]


def test_the_criterion_fails_for_the_column_whose_groups_fare_differently(audited):
    (reason,) = audited.result.reasons
    assert audited.result.decision == "no-go"
    assert "impact_ratio >= 0.9 fails for group: the lowest is 0." in reason
    assert any("holds for coin" in check.sentence for check in audited.result.checks)


def test_the_report_says_which_group_is_too_small_and_claims_no_compliance(audited):
    text = render_markdown(audited)
    assert "c (too few to judge)" in text
    assert "do not say whether the model complies" in text


def test_the_criterion_fails_when_only_one_group_is_large_enough(evaluated, loans):
    frame = loans().assign(group=np.where(np.arange(900) % 300, "many", "few"))
    run = evaluated(frame, "status", LINEAR, "data.protected=group", 'evaluation.criteria=["impact_ratio >= 0.1"]')
    assert run.evaluation.decision == "no-go"
    assert "under two of its groups" in str(run.evaluation.checks[-1])


FOUR_FIFTHS = (LINEAR, "data.protected=group", "evaluation.criteria=impact_ratio >= 0.8", "evaluation.threshold=0.5")


def with_small_group(frame, safe, risky):
    """The group `few` is made of plainly safe and plainly risky loans. About three in four others are accepted."""
    ranked = (frame.debt - 25 * np.log(frame.income)).sort_values().index
    few = [*ranked[:safe], *ranked[len(frame) - risky :]]
    return frame.assign(group=np.where(frame.index.isin(few), "few", "many"))


def test_a_group_too_small_for_the_holdout_that_is_shut_out_is_a_no_go(evaluated, loans):
    verdict = evaluated(with_small_group(loans(), 4, 21), "status", *FOUR_FIFTHS).evaluation
    assert (verdict.decision, verdict.questions) == ("no-go", ())
    assert "0.8 fails for group" in str(verdict.checks[-1])


def test_a_group_that_is_clearly_shut_out_cannot_be_accepted(evaluated, loans):
    accepted = 'evaluation.accepted_groups=["group=few"]'
    assert evaluated(with_small_group(loans(), 4, 21), "status", *FOUR_FIFTHS, accepted).evaluation.decision == "no-go"


def test_a_miss_that_chance_could_explain_is_asked_about_and_the_answer_makes_a_go(evaluated, loans):
    frame = with_small_group(loans(), 20, 20)
    verdict = evaluated(frame, "status", *FOUR_FIFTHS).evaluation
    (question,) = verdict.questions
    assert (verdict.decision, question.code, question.column) == ("review", Code.FAIRNESS, "group")
    assert question.choices[0].words.startswith("Yes, accept")
    assert question.answers[0] == 'evaluation.accepted_groups = ["group=few"]'
    answers = (question.answers[0], "evaluation.accepted_groups=Few", "evaluation.accepted_groups=group=many")
    decisions = [evaluated(frame, "status", *FOUR_FIFTHS, answer).evaluation.decision for answer in answers]
    assert decisions == ["go", "go", "review"]


def test_a_small_group_that_meets_the_criterion_is_only_named(evaluated, loans):
    verdict = evaluated(with_small_group(loans(), 9, 3), "status", *FOUR_FIFTHS).evaluation
    assert verdict.decision == "go"
    assert "Too few rows to be sure of: few." in str(verdict.checks[-1])


def test_a_group_found_only_in_rows_that_no_fold_tests_is_judged_but_its_mistakes_are_not(evaluated, loans):
    frame = with_small_group(loans(), 5, 35)
    days = np.where(frame.group == "few", 0, 1 + np.arange(900) // 3)
    frame["applied"] = pd.Timestamp("2023") + pd.to_timedelta(days, "D")
    verdict = evaluated(frame, "status", *FOUR_FIFTHS, "data.time=applied").evaluation
    few = next(group for group in verdict.fairness.groups if group.group == "few")
    assert (verdict.checks[-1].clearly_missed, few.rows, few.error.value) == (few, 40, None)


def test_an_input_whose_name_calls_for_it_is_audited_unasked_and_named_on_the_first_screen(reported, applicants):
    names = {"group": "ApplicantRace", "coin": "essex_branch", "debt": "race_time"}
    frame = applicants.rename(columns=names).assign(SEX=1 + np.arange(1500) % 2)
    report = reported(frame, "status", LINEAR, "data.favourable=BAD")
    assert {(group.column, group.group) for group in report.result.fairness} == {
        *(("ApplicantRace", group) for group in "abc"),
        *(("SEX", group) for group in "12"),
    }
    assert "It reads ApplicantRace and SEX" in render_html(report).split("</header>")[0]
    assert all(group.favoured == group.flagged for group in report.result.fairness)


def test_a_table_with_no_such_column_gets_no_audit(reported, loans):
    report = reported(loans(300), "status", LINEAR)
    assert (report.result.audit, report.result.fairness) == (None, ())
    assert "Fairness" not in render_html(report)


def test_many_classes_and_numbers_are_audited_by_what_applies(reported, applicants):
    frame = applicants.assign(tier=pd.qcut(applicants.debt + 10 * applicants.noise, 3, ["top", "mid", "low"]))
    settings = (LINEAR, "data.protected=coin", "data.drop=status")
    classes = reported(frame, "tier", *settings, "data.favourable=top")
    assert max(group.impact_ratio.value for group in classes.result.fairness) == 1
    number = reported(frame, "debt", *settings)
    assert all(group.impact_ratio.value is None and group.error.value > 0 for group in number.result.fairness)
    assert "Impact ratio" not in render_html(number)


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("status", ['evaluation.criteria=["impact_ratio >= 0.8"]'], "Name their columns in data.protected"),
        ("status", ["data.favourable=good"], "Name their columns in data.protected"),
        ("status", ["data.protected=coin", "data.favourable=goood"], "Did you mean 'good'"),
        ("status", ["data.protected=coins"], "Did you mean 'coin'"),
        ("status", ["data.protected=coin", 'evaluation.criteria=["impact_ratio >= 80"]'], "at most 1"),
        ("debt", ["data.protected=coin", 'evaluation.criteria=["impact_ratio >= 0.8"]'], "debt is a number"),
    ],
)
def test_an_audit_that_cannot_be_made_is_refused(evaluated, applicants, target, settings, message):
    with pytest.raises(BadInput, match=message):
        evaluated(applicants[:300], target, *settings)
