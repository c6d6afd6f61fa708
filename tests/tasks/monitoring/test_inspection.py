import numpy as np
import pandas as pd
import pytest

from crispflow.data import examples
from crispflow.measures.drift import compare
from crispflow.schemas.monitoring import Bins
from crispflow.tables import conform
from crispflow.tasks.monitoring.inspection import inspect_batches


def inspect(model, frame):
    return inspect_batches(model, [conform(frame, model.contract, [], [*model.inputs, model.target.name])])


@pytest.fixture(scope="module")
def model(model_of, loans):
    return model_of(loans(4000), "status", "modelling.models=linear", "evaluation.criteria=accuracy >= 0.7")


def test_psi_adds_a_half_to_each_count():
    # Shares of (0.5, 0.5) against (79.5, 20.5) / 100.
    found = compare(Bins(column="x", edges=(0,), rows=(500, 500, 0)), np.array([79, 20, 0]), columns=1)
    assert found.psi == pytest.approx(0.295 * np.log(0.795 / 0.205))
    assert found.drifted


def test_batches_like_the_training_rows_rarely_alert(model, loans):
    sizes = [50] * 80 + [200] * 60 + [1000] * 50 + [10_000] * 8 + [50_000] * 2
    batches = (loans(size, seed) for seed, size in enumerate(sizes, start=100))
    alerts = [
        bool(inspect(model, own if place % 10 == 0 and len(own) < 2000 else own.drop(columns="status")).alerts)
        for place, own in enumerate(batches)
    ]
    assert np.mean(alerts) <= 0.05


def test_rare_levels_and_rare_gaps_raise_no_false_alarms_in_small_batches(model_of):
    credit = pd.read_csv(examples()["credit"].with_suffix(".csv")).sample(frac=1, random_state=0)
    model, later = model_of(credit[:2500], "Status", "modelling.models=cart"), credit[2500:].drop(columns="Status")
    found = [inspect(model, later.sample(50, random_state=seed)) for seed in range(100)]
    assert np.mean([bool(own.alerts) for own in found]) <= 0.05
    assert all(drift.drifted == (drift.psi > drift.limit) for own in found for drift in own.drift)


def test_a_model_that_memorises_does_not_see_its_own_score_drift(model_of, loans):
    forest = model_of(loans(3000), "status", "modelling.models=forest", "modelling.params.forest.min_samples_leaf=1")
    assert not inspect(forest, loans(20_000, 1).drop(columns="status")).alerts


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("debt", lambda frame: frame.debt + 5),
        ("noise", lambda frame: np.nan),
        ("income", lambda frame: frame.income * 12),
        ("housing", lambda frame: frame.housing.where(frame.index % 5 > 0, "Boat")),
    ],
    ids=["half a standard deviation", "turns blank", "changes unit", "gains a level"],
)
def test_a_changed_input_is_an_alert_that_names_it(model, loans, column, change):
    found = inspect(model, loans(1000, 1).drop(columns="status").assign(**{column: change}))
    assert [own.column for own in found.drift if own.drifted] == [column]
    assert column in found.alerts[0]


def test_a_missing_input_is_an_alert(model, loans):
    found = inspect(model, loans(300, 1).drop(columns="debt"))
    assert found.alerts == ("The batch has no column 'debt', which the model needs.",)


def test_the_estimate_matches_what_labels_then_show(model, loans):
    performance = inspect(model, loans(5000, 1)).performance
    assert performance.estimated == pytest.approx(performance.realised, abs=0.02)


def test_a_changed_relation_shows_only_with_labels(model, loans):
    shuffled = loans(1000, 1).assign(status=loans(1000, 2).status)
    blind, labelled = inspect(model, shuffled.drop(columns="status")), inspect(model, shuffled)
    assert (blind.alerts, blind.performance.realised) == ((), None)
    assert "cannot see a change" in blind.performance.note
    assert ["clearly worse" in labelled.alerts[0], "accuracy >= 0.7 clearly fails" in labelled.alerts[1]] == [
        True,
        True,
    ]


def test_one_class_or_few_labels_report_what_can_be_measured(model, loans):
    frame = loans(600, 1)
    found = inspect(model, frame.assign(status=frame.status.where(frame.status == "good")))
    assert (found.performance.realised, found.performance.labelled_rows) == (None, (frame.status == "good").sum())
    assert "specificity" in found.performance.figures
    assert "single class" in found.performance.note


def test_parts_of_dates_never_alert(model_of, loans):
    model = model_of(
        loans(1500).assign(day=pd.date_range("2020-01-01", periods=1500)), "status", "modelling.models=linear"
    )
    found = inspect(model, loans(500, 1).assign(day=pd.Timestamp("2026-03-02")))
    assert max(own.psi for own in found.drift) > 1
    assert not found.alerts
