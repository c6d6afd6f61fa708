import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from crispflow.measures.intervals import estimates, leads
from crispflow.measures.metrics import METRICS, measure
from crispflow.measures.outcome import Outcome


def from_counts(tp, fn, fp, tn):
    actual, predicted = np.repeat([1, 1, 0, 0], [tp, fn, fp, tn]), np.repeat([1, 0, 1, 0], [tp, fn, fp, tn])
    return Outcome(actual, np.eye(2)[predicted], predicted, np.array([[0, 1], [5, 0]]))


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((7, 2, 2, 3), (0.7143, 0.7778, 0.7778, 0.6000, 0.6000, 0.7778)),
        ((98, 34, 4, 353), (0.9223, 0.9608, 0.7424, 0.9888, 0.9121, 0.8376)),
        ((18, 33, 23, 137), (0.7346, 0.4390, 0.3529, 0.8562, 0.8059, 0.3913)),
    ],
)
def test_worked_confusion_matrices(counts, expected):
    found = [
        measure(name, from_counts(*counts)) for name in ("accuracy", "precision", "recall", "specificity", "npv", "f1")
    ]
    assert found == pytest.approx(expected, abs=1e-4)


def test_actual_classes_are_rows_and_cost_is_per_row():
    outcome = from_counts(tp=7, fn=2, fp=1, tn=10)
    assert outcome.confusion.tolist() == [[10, 1], [2, 7]]
    assert measure("cost", outcome) == pytest.approx((2 * 5 + 1) / 20)


def test_an_empty_denominator_is_undefined_not_zero():
    assert measure("precision", from_counts(0, 3, 0, 5)) is None
    assert measure("roc_auc", from_counts(0, 0, 2, 5)) is None


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4))
def test_weighted_metrics_with_ties_agree_with_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    y, weight = np.arange(60) % classes, random.integers(1, 4, 60).astype(float)
    outputs = random.integers(1, 5, (60, classes)).astype(float)
    outputs /= outputs.sum(axis=1, keepdims=True)
    outcome = Outcome(y, outputs, outputs.argmax(axis=1)).weighted(weight)
    scores = outputs[:, 1] if classes == 2 else outputs
    expected = {
        "roc_auc": reference.roc_auc_score(y, scores, sample_weight=weight, multi_class="ovr"),
        "balanced_accuracy": reference.balanced_accuracy_score(y, outcome.predicted, sample_weight=weight),
        "log_loss": reference.log_loss(y, outputs, sample_weight=weight),
        "brier": reference.brier_score_loss(y, scores, sample_weight=weight),
    }
    if classes == 2:
        false, true, _ = reference.roc_curve(y, scores, sample_weight=weight)
        expected |= {
            "ks": max(true - false),
            "average_precision": reference.average_precision_score(y, scores, sample_weight=weight),
        }
    assert {name: measure(name, outcome) for name in expected} == pytest.approx(expected)


def test_regression_metrics():
    predicted = np.array([1.0, 2, 5, 4])
    outcome = Outcome(np.array([1.0, 2, 3, 4]), predicted[:, None], predicted)
    assert [measure(name, outcome) for name in ("r2", "rmse", "mae")] == pytest.approx([0.2, 1.0, 0.5])


def test_the_interval_of_a_share_is_the_binomial_one():
    found = estimates(["accuracy"], from_counts(400, 100, 100, 400), None, seed=0)["accuracy"]
    half_width = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert (found.low, found.high) == pytest.approx((0.8 - half_width, 0.8 + half_width), abs=0.004)


def test_rows_without_an_error_still_leave_doubt():
    assert estimates(["accuracy"], from_counts(15, 0, 0, 15), None, seed=0)["accuracy"].low == pytest.approx(
        0.8843, abs=1e-3
    )


def test_a_model_has_no_lead_over_itself():
    outcome = from_counts(40, 10, 10, 40)
    assert dict(leads("cost", outcome, [outcome], None, seed=0)[0]) == {"value": 0, "low": 0, "high": 0}


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_resamples_measured_together_give_what_each_gives_alone(classes):
    """Twelve rows, so that some resamples lack a class and have no figure."""
    random = np.random.default_rng(classes)
    outputs = random.dirichlet(np.ones(classes), 12).round(1) if classes else random.random((12, 1))
    actual = random.integers(classes, size=12) if classes else random.poisson(0.5, 12) * 1.0
    predicted = outputs.argmax(axis=1) if classes else outputs[:, 0]
    capacity, costs = 0.3 if classes == 2 else None, 1 - np.eye(classes) if classes else None
    outcome = Outcome(actual, outputs, predicted, costs, random.random(12), power=1.5, capacity=capacity)
    weights = random.poisson(0.4, (60, 12)) * 1.0
    for name, metric in METRICS.items():
        if outcome.kind.task in metric.tasks:
            alone = np.array([measure(name, outcome.weighted(weight)) for weight in weights], float)
            np.testing.assert_allclose(metric.compute(outcome.weighted(weights)), alone, atol=1e-9, err_msg=name)


def test_a_weighted_holdout_with_no_error_still_has_an_interval():
    actual, weight = np.arange(14) % 5, np.random.default_rng(0).random(14)
    found = estimates(["accuracy"], Outcome(actual, np.eye(5)[actual], actual, weight=weight), None, seed=0)
    assert found["accuracy"].low == pytest.approx(0.025 ** (1 / 14))
