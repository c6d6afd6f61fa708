import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

from crispflow.learners.c45 import C45Classifier
from crispflow.learners.oner import OneRClassifier
from crispflow.learners.table_classifier import best_in_runs

LABELS = ["no"] * 8 + ["yes"] * 8
COLUMNS = {
    "text": pd.Series(["b"] * 8 + ["a"] * 7 + [None]),
    "objects": pd.Series(["b"] * 8 + [1] * 7 + [None], dtype=object),
    "booleans": pd.Series([True] * 8 + [False] * 8),
    "booleans with gaps": pd.Series([True] * 8 + [False] * 7 + [None]),
    "nullable booleans": pd.Series([True] * 8 + [False] * 7 + [None], dtype="boolean"),
    "nullable integers": pd.Series([*range(15), None], dtype="Int64"),
    "numbers as objects": pd.Series([*range(15), pd.NA], dtype=object),
    "infinities": pd.Series([*range(15), -np.inf]),
    "intervals": pd.cut(pd.Series(range(16)), 2),
}
each_learner = pytest.mark.parametrize("learner", [C45Classifier, OneRClassifier])


@each_learner
@pytest.mark.parametrize("kind", COLUMNS)
def test_each_kind_of_column_is_learned(learner, kind):
    table = COLUMNS[kind].to_frame("input")
    before = table.copy()
    assert learner().fit(table, LABELS).predict(table[:15]).tolist() == LABELS[:15]
    pd.testing.assert_frame_equal(table, before)


@each_learner
def test_a_mixed_list_keeps_its_numbers(learner):
    assert learner().fit([[row, "ab"[row % 2]] for row in range(16)], LABELS).levels_ == [None, ["a", "b"]]


@each_learner
def test_levels_are_matched_by_value_not_by_code(learner):
    model = learner().fit(pd.DataFrame({"kind": pd.Categorical(list("aaaaaaaabbbbbbbb"))}), LABELS)
    batch = pd.DataFrame({"kind": pd.Categorical(["a", "b"], categories=["c", "b", "a"])})
    assert model.predict(batch).tolist() == ["no", "yes"]


@each_learner
@pytest.mark.parametrize("order", [["no", "yes", "unused"], ["yes", "unused", "no"]])
def test_a_categorical_targets_order_breaks_ties(learner, order):
    model = learner().fit(np.zeros((16, 1)), pd.Categorical(LABELS, categories=order))
    assert (model.classes_.tolist(), model.predict([[0]])[0]) == (sorted(order), order[0])


@each_learner
def test_scikit_learns_scorers_read_a_categorical_target_the_right_way_round(learner):
    inputs, labels = np.arange(40.0)[:, None], pd.Categorical(["good"] * 20 + ["bad"] * 20, categories=["good", "bad"])
    assert get_scorer("roc_auc")(learner().fit(inputs, labels), inputs, labels) == 1


@each_learner
def test_dates_and_blank_classes_are_refused_by_name(learner):
    with pytest.raises(ValueError, match="'day' holds datetime"):
        learner().fit(pd.DataFrame({"day": pd.date_range("2024", periods=16)}), LABELS)
    with pytest.raises(ValueError, match="y has blanks"):
        learner().fit(np.zeros((3, 1)), pd.Series(["a", None, "b"]))


def test_a_later_figure_wins_only_by_beating_the_best_so_far():
    runs = np.random.default_rng(0).normal(scale=0.8e-6, size=(500, 12)).cumsum(axis=1)
    expected = []
    for figures in runs:
        best = 0
        for position, figure in enumerate(figures):
            best = position if figure > figures[best] + 1e-6 else best
        expected.append(best)
    starts = np.arange(500) * 12
    assert (best_in_runs(runs.ravel(), starts) - starts).tolist() == expected
