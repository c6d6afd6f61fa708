import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.tasks.preflight import check_brief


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


@pytest.mark.parametrize(("amounts", "task"), [(600, "auto"), (300, "auto"), (300, "regression")])
def test_notes_in_a_number_target_are_named_as_the_cause(understood, amounts, task):
    values = [f"{100 + 1.37 * n:.2f}" for n in range(amounts)] + [f"See note {n}" for n in range(amounts // 3)]
    with pytest.raises(BadInput, match=r"notes among its numbers.*data\.columns\.y\.type") as refusal:
        understood(with_target(values, rows=len(values)), task=task)
    assert refusal.value.findings[0].cells[0].value == "See note 0"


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


def driven(rows, seed):
    """Three inputs, and the random numbers that made them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"]), rng


@pytest.mark.parametrize(("mean", "strength"), [(0.08, 0.5), (0.3, 0.2), (0.3, 1.0), (1.0, 0.5), (2.5, 0.4), (20, 0.6)])
def test_counts_are_a_number(understood, said, mean, strength):
    frame, rng = driven(2000, 1)
    visits = rng.poisson(mean * np.exp(strength * (frame["a"] - frame["b"] / 2)))
    frame["y"] = visits if mean > 5 else visits.clip(max=9)
    result = understood(frame)
    assert (result.target.task, result.target.count) == ("regression", True)
    assert mean > 5 or "data.task" in said(result, "target")
    assert understood(frame, task="regression").target.count


@pytest.mark.parametrize("kind", ["balanced", "ordered and balanced", "falling but unordered", "stars"])
def test_codes_and_ratings_stay_classes(understood, said, kind):
    frame, rng = driven(1500, 2)
    pulls, level = 1.5 * frame.to_numpy() + rng.gumbel(size=(1500, 3)), frame["a"] + rng.normal(size=1500)
    frame["y"] = {
        "balanced": pulls.argmax(axis=1),
        "ordered and balanced": np.digitize(level, [-0.6, 0.6]),
        "falling but unordered": (pulls + np.array([2.2, 1.0, 0])).argmax(axis=1),
        "stars": 1 + np.digitize(level, [-2.2, -1.4, -0.6, 0.5]),
    }[kind]
    result = understood(frame)
    assert (result.target.task, result.target.count) == ("multiclass", False)
    assert "data.task" in said(result, "target")


def test_whole_amounts_are_no_count(understood):
    frame, rng = driven(500, 3)
    assert not understood(frame.assign(y=rng.normal(170, 10, 500).round())).target.count


@pytest.mark.parametrize(
    ("positive", "other"),
    [
        ("bad", "good"),
        ("fire", "not fire"),
        ("Churned", "Retained"),
        ("left", "stayed"),
        ("Charged Off", "Fully Paid"),
        ("unpaid", "paid"),
        ("NOT OK", "OK"),
        ("invalid", "valid"),
        ("Attrited Customer", "Existing Customer"),
        ("tested_positive", "tested_negative"),
        ("abnormal", "normal"),
    ],
)
def test_the_class_of_interest_is_positive_though_it_is_the_commoner(understood, flagged, positive, other):
    result = understood(with_target([positive, positive, other]), evaluation={"capacity": 0.2})
    assert (result.target.positive, flagged(result, "positive_class")) == (positive, [])


@pytest.mark.parametrize(
    "goals",
    [
        {"costs": {"false_positive": 1, "false_negative": 5}},
        {"capacity": 0.1},
        {"metric": "f1"},
        {"criteria": ["recall >= 0.5"]},
    ],
)
def test_nothing_is_staked_on_a_guess_at_the_positive_class(understood, said, goals):
    frame = with_target(["left", "right", "right"])
    with pytest.raises(BadInput, match=r"data\.positive"):
        understood(frame, evaluation=goals)
    assert understood(frame, positive="right", evaluation=goals).target.positive == "right"
    assert "'left' is taken as positive" in said(understood(frame, evaluation={"metric": "accuracy"}), "positive_class")


@pytest.mark.parametrize(
    ("rare", "usual"),
    [
        ("illegal", "legal"),
        ("unstable", "stable"),
        ("unsubscribed", "subscribed"),
        ("leak", "no_leak"),
        ("smoker", "Non-smoker"),
        ("subscribed", "didn't subscribe"),
    ],
)
def test_a_bare_negation_is_only_a_guess(understood, flagged, rare, usual):
    frame = with_target([rare, usual, usual])
    result = understood(frame)
    assert (result.target.positive, flagged(result, "positive_class")) == (rare, ["y"])
    with pytest.raises(BadInput, match=r"evaluation\.costs.*data\.positive"):
        understood(frame, evaluation={"costs": {"false_positive": 1, "false_negative": 5}})


@pytest.mark.parametrize(
    ("x", "cause"), [(1, "no usable input"), (pd.date_range("2024-01-01", periods=120, freq="min"), "only dates")]
)
def test_check_refuses_a_table_with_no_usable_input(brief_of, x, cause):
    with pytest.raises(BadInput, match=cause):
        check_brief(brief_of("y", "data.time=false"), with_target(["a", "b"]).assign(x=x))


@pytest.mark.parametrize(("values", "stray"), [([0, 0, 1], 11), (["Yes", "No"], "Yse"), ([1, 2, 3], 2.5)])
def test_a_stray_among_classes_is_left_out_and_named(understood, values, stray):
    frame = with_target(values, rows=300).astype({"y": object})
    clean = understood(frame).target
    frame.loc[40, "y"] = stray
    result = understood(frame)
    (finding,) = (finding for finding in result.findings if finding.code == "outlier")
    assert (result.target, len(result.split.all_rows), finding.cells[0].value) == (clean, 299, str(stray))


def test_ratings_are_a_number_where_the_brief_measures_them_as_one(brief_of):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "y": rng.integers(1, 6, 300)})
    tasks = [check_brief(brief_of("y", f"evaluation.metric={metric}"), frame).target.task for metric in ("auto", "r2")]
    assert tasks == ["multiclass", "regression"]
