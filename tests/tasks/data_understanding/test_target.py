import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput


def with_target(values, rows=120):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=rows), "y": [values[row % len(values)] for row in range(rows)]})


@pytest.mark.parametrize(
    ("values", "labels", "label_type"),
    [
        ([1, 1, 2], ("1", "2"), "integer"),
        ([1, 2, 2], ("2", "1"), "integer"),
        ([1, 1, 0], ("0", "1"), "integer"),
        ([1.0, 1.0, -1.0], ("-1", "1"), "integer"),
        ([0.5, 0.5, 1.5], ("0.5", "1.5"), "float"),
        ([True, True, False], ("False", "True"), "boolean"),
        (["TRUE", "TRUE", "FALSE"], ("FALSE", "TRUE"), "boolean"),
        (["Yes", "Yes", "No"], ("No", "Yes"), "text"),
        (["good", "good", "bad"], ("good", "bad"), "text"),
        (["Yes", "Yes", "yes", "YES ", "No"], ("No", "Yes"), "text"),
    ],
)
def test_labels_are_as_typed_with_the_positive_class_last(understood, values, labels, label_type):
    target = understood(with_target(values)).target
    assert (target.task, target.labels, target.label_type) == ("binary", labels, label_type)


def test_class_codes_point_at_each_rows_label(understood):
    frame = with_target(["good", "bad", "good"])
    result = understood(frame)
    assert [result.target.labels[code] for code in result.split.all_rows.y] == frame["y"].tolist()


@pytest.mark.parametrize(
    ("values", "asked", "positive"),
    [
        (["good", "good", "bad"], " GOOD ", "good"),
        ([1, 1, 2], "1.0", "1"),
        (["Yes", "No"], False, "No"),
        (["Yes", "No"], True, "Yes"),
        ([True, False], "no", "False"),
        ([0, 1], "no", "0"),
    ],
)
def test_positive_class_is_matched_tolerantly(understood, values, asked, positive):
    assert understood(with_target(values), positive=asked).target.positive == positive


@pytest.mark.parametrize(
    ("values", "setting", "task"),
    [
        (range(40), "auto", "regression"),
        ([0.5, 1.5, 2.25], "auto", "regression"),
        ([3, 4, 5, 6], "auto", "multiclass"),
        ([3, 4, 5, 6], "regression", "regression"),
        (range(12), "classification", "multiclass"),
    ],
)
def test_task_follows_the_values_unless_the_brief_says(understood, values, setting, task):
    assert understood(with_target(values), task=setting).target.task == task


def test_numbered_classes_are_in_numeric_order(understood):
    assert understood(with_target([10, 9, 2])).target.labels == ("2", "9", "10")


@pytest.mark.parametrize(
    ("values", "settings", "cause"),
    [
        (["bad"], {}, "only one class"),
        ([4.5], {}, "only one class or value"),
        ([np.nan], {}, "blank in every row"),
        (["a", "b"], {"target": None}, "No target is given"),
        (["a", "b"], {"target": "yy"}, "Did you mean 'y'"),
        (pd.date_range("2020-01-01", periods=30), {}, "is a date"),
        ([f"the customer rang about order {n}" for n in range(120)], {}, "free text"),
        (["good", "bad"], {"positive": "badd"}, "Did you mean 'bad'"),
        (["a", "b", "c"], {"positive": "a"}, "needs two classes"),
        (range(40), {"positive": "1"}, "number to predict"),
        (["a", "b"], {"task": "regression"}, "holds text"),
        (["a", "b"], {"drop": ["y"]}, "both data.target and data.drop"),
        (["a", "b"], {"drop": ["x"], "keep": ["X"]}, "both data.keep and data.drop"),
        (["a", "b"], {"drop": ["x"]}, "no usable input"),
    ],
)
def test_unusable_targets_are_refused_with_the_cause(understood, values, settings, cause):
    with pytest.raises(BadInput, match=cause):
        understood(with_target(values), **settings)


def test_more_than_500_classes_are_refused(understood):
    with pytest.raises(BadInput, match="limit is 500 classes"):
        understood(with_target([f"kind {n}" for n in range(501)], rows=3006))
    assert len(understood(with_target([f"kind {n}" for n in range(500)], rows=3000)).target.labels) == 500


def test_rows_without_a_target_are_left_out_and_counted(understood, checked, said):
    frame = with_target(["a", "b", None, "a"])
    result = understood(frame)
    assert (result.rows_read, len(result.split.all_rows.table), len(result.split.all_rows.y)) == (120, 90, 90)
    assert "30 of 120" in said(result, "missing_target")
    summary = checked(frame).columns[0]
    assert (summary.distinct, summary.mean) == (120, pytest.approx(frame["x"].mean()))


def test_a_level_without_rows_is_no_class(understood):
    frame = with_target(["a", "b", "a"]).astype({"y": pd.CategoricalDtype(["a", "b", "unused"])})
    assert understood(frame).target.labels == ("a", "b")
