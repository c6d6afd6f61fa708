import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crispflow.measures.outcome import Outcome
from crispflow.report import render_markdown
from crispflow.schemas.contract import Target
from crispflow.tasks.evaluation.usefulness import NoWorseThanRule, RightLevel, UsefulFlags

LINEAR = "modelling.models=linear"
STRAIGHT = (LINEAR, "modelling.params.linear.curves=false")


def failed(run):
    return [type(check) for check in run.evaluation.checks if not check.passed]


def bent(rows=900):
    """The risk is high at both ends of `age`, and rises a little with `debt`."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["age", "debt"])
    return frame.assign(y=(random.random(rows) < expit(0.9 * frame.age**2 + 0.7 * frame.debt - 1.3)) * 1)


def test_a_model_that_a_plain_rule_clearly_beats_is_a_no_go_that_names_the_rule(evaluated):
    run = evaluated(bent(), "y", *STRAIGHT)
    assert failed(run) == [NoWorseThanRule]
    assert "clearly worse than a plain rule, bands of age" in str(run.evaluation.checks[-1])


def test_a_model_that_beats_the_rule_is_a_go_and_is_shown_beside_it(reported):
    report = reported(bent(), "y", LINEAR)
    (rule,) = report.result.rivals
    assert (report.result.decision, rule.name) == ("go", "bands of age")
    assert 0.6 < rule.value < report.result.holdout["roc_auc"].value
    assert "Bands of age" in render_markdown(report)


@pytest.mark.parametrize("limit", ["modelling.monotone.age=up", "data.drop=age"])
def test_a_rule_keeps_to_the_inputs_and_directions_that_the_brief_allows(evaluated, limit):
    run = evaluated(bent(), "y", *STRAIGHT, limit)
    assert run.evaluation.rivals[0].value < 0.7
    assert run.evaluation.decision == "go"


def test_a_model_that_only_matches_the_one_input_that_matters_is_a_go(evaluated):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(900, 4)).round(2), columns=list("abcd"))
    frame["plan"] = random.choice(["basic", "plus", "gold"], 900)
    frame["y"] = frame.plan.map({"basic": 10, "plus": 14, "gold": 20}) + random.normal(0, 4, 900)
    run = evaluated(frame, "y", LINEAR)
    assert (run.evaluation.rivals[0].name, run.evaluation.decision) == ("levels of plan", "go")


def test_flagging_nearly_everyone_is_a_no_go_and_fewer_flags_of_the_same_model_are_not(evaluated):
    costs = "evaluation.costs={false_positive=1, false_negative=25}"
    assert UsefulFlags in failed(evaluated(bent(), "y", LINEAR, costs))
    assert failed(evaluated(bent(), "y", LINEAR, costs, "evaluation.capacity=0.3")) == []


def test_many_flags_are_of_use_where_most_cases_are_positive():
    actual = np.repeat([1, 1, 0, 0], [910, 10, 45, 35])
    flags = np.repeat([1, 0, 1, 0], [910, 10, 45, 35])
    assert UsefulFlags.of(Outcome(actual, np.eye(2)[flags], flags)).passed


@pytest.mark.parametrize(
    ("mean", "predicted", "rows", "passes"),
    [
        (100, 60, 500, False),
        (100, 140, 500, False),
        (100, 85, 500, True),
        (100, 72, 5, True),  # off, but not clearly
        (0.5, 2, 500, True),  # four times the mean, and a tenth of the spread
        (0.5, 12, 500, False),
    ],
)
def test_a_level_fails_only_when_it_is_clearly_off_by_over_a_quarter(mean, predicted, rows, passes):
    actual, said = np.random.default_rng(0).normal(mean, 20, rows), np.full(rows, float(predicted))
    assert (
        RightLevel.of(Outcome(actual, said[:, None], said), Target(name="y", task="regression"), None).passed == passes
    )


def test_a_share_that_has_doubled_is_a_no_go_only_where_amounts_hang_on_it(evaluated):
    random, rows = np.random.default_rng(2), 2000
    frame = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    frame["opened"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(rows) // 10, "D")
    frame["y"] = (random.random(rows) < expit(frame.a + frame.b - 2 + 1.5 * (frame.index >= 0.7 * rows))) * 1
    brief = (LINEAR, "data.horizon=0d")
    assert RightLevel not in failed(evaluated(frame, "y", *brief))
    assert RightLevel in failed(evaluated(frame, "y", *brief, "evaluation.costs={false_positive=1, false_negative=3}"))
