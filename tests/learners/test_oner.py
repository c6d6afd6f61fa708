import numpy as np
import pandas as pd
from sklearn.utils.estimator_checks import parametrize_with_checks

from crispflow.learners.oner import OneRClassifier


@parametrize_with_checks([OneRClassifier()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_intervals_fill_up_merge_and_meet_midway():
    # With 3 rows needed: aaba | baaa merge; bbb; then a short last one.
    rule = OneRClassifier(min_rows=3).fit(np.arange(12)[:, None], list("aababaaabbba"))
    assert rule.boundaries_.tolist() == [7.5, 10.5]
    assert rule.weight_.tolist() == [8, 3, 1, 0]
    assert rule.predict([[7.4], [7.5], [10.5]]).tolist() == ["a", "b", "a"]
    assert rule.predict_proba([[0]]).tolist() == [[0.75, 0.25]]


def test_blanks_and_unseen_levels_share_the_last_bucket():
    rule = OneRClassifier().fit(pd.DataFrame({"kind": ["x", "x", "y", None, None, None]}), list("aaabba"))
    assert rule.predict(pd.DataFrame({"kind": ["x", None, "new"]})).tolist() == ["a", "b", "b"]
    assert rule.to_text() == "kind:\n\tx\t-> a\n\ty\t-> a\n\t?\t-> b\n(5/6 instances correct)\n"


def test_a_bucket_without_rows_predicts_the_first_class():
    assert OneRClassifier().fit([[1], [2], [3]], list("abb")).predict([[np.nan], [1]]).tolist() == ["a", "b"]


def test_a_wholly_blank_number_is_skipped_unless_there_is_nothing_else():
    assert OneRClassifier().fit([[np.nan, 1]] * 3, list("abb")).feature_ == 1
    assert OneRClassifier().fit([[np.nan]] * 3, list("abb")).predict([[np.nan]]).tolist() == ["b"]


def test_adjacent_floats_are_parted():
    values, labels = np.repeat([1, np.nextafter(1, 2)], 6)[:, None], [0] * 6 + [1] * 6
    assert OneRClassifier().fit(values, labels).score(values, labels) == 1
