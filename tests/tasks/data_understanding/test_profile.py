import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier


def test_credit_is_described_as_pandas_describes_it(understood, credit):
    profile, frame = understood(credit, "Status").profile, pd.read_csv(credit)
    income = next(column for column in profile.columns if column.name == "Income")
    assert (profile.rows, profile.incomplete_rows) == (4454, 415)
    assert (income.missing, income.distinct, income.min, income.max) == (381, 351, 6, 959)
    expected = frame["Income"].agg(["mean", "median", "std"]).tolist()
    assert [income.mean, income.median, income.deviation] == pytest.approx(expected)
    assert (len(profile.skills), len(profile.views)) == (13, 12)


def test_figures_against_the_target_cover_the_development_rows(understood, loans):
    frame = loans()
    result = understood(frame)
    profile, seen = result.profile, frame.iloc[result.split.development.rows]
    assert [(band.label, band.rows) for band in profile.target_bands] == list(seen["y"].value_counts().items())
    region = next(view for view in profile.views if view.name == "region")
    crossed = pd.crosstab(seen["region"], seen["y"])[["good", "bad"]]
    assert {band.label: band.class_rows for band in region.bands} == dict(crossed.apply(tuple, axis=1))
    assert profile.correlations.values[0][1] == pytest.approx(seen["debt"].corr(seen["income"], method="spearman"))
    histogram = profile.views[0].histogram
    assert histogram.counts == tuple(np.histogram(seen[profile.views[0].name], histogram.edges)[0])


def test_the_pivot_holds_the_mean_target_of_each_cell(understood, rng):
    frame = pd.DataFrame({"a": rng.choice(["p", "q"], 400), "b": rng.choice(["r", "s", "t"], 400)})
    frame["y"] = 3 * frame["a"].eq("p") + 2 * frame["b"].eq("t") + rng.normal(size=400)
    result = understood(frame)
    pivot, means = result.profile.pivot, frame.iloc[result.split.development.rows].pivot_table("y", "a", "b")
    assert (pivot.down, pivot.across, pivot.label) == ("a", "b", None)
    assert np.allclose(pivot.values, means.loc[list(pivot.down_labels), list(pivot.across_labels)])


@pytest.mark.parametrize("share", [0.5, 0.05])
@pytest.mark.parametrize("shape", ["noise", "weak", "strong", "step", "middle"])
def test_skill_is_near_that_of_a_real_tree(understood, rng, shape, share):
    y, noise = rng.random(6000) < share, rng.normal(size=6000)
    x = {"noise": noise, "weak": noise + y, "strong": noise + 4 * y, "step": noise + 20 * y}
    x["middle"] = np.where(y, noise / 4, noise + 3 * np.sign(noise))
    result = understood(pd.DataFrame({"x": x[shape], "y": y}), keep=["x"])
    rows, tree = result.split.development.rows, DecisionTreeClassifier(max_leaf_nodes=4, class_weight="balanced")
    accuracy = cross_val_score(tree, x[shape][rows, None], y[rows], scoring="balanced_accuracy").mean()
    tolerance = 0.08 if shape in ("noise", "weak") else 0.02
    assert result.profile.skills[0][1] == pytest.approx(max(0, 2 * accuracy - 1), abs=tolerance)


def test_noise_has_little_skill_for_a_rare_class(understood, rng):
    frame = pd.DataFrame(rng.normal(size=(5000, 40))).add_prefix("x").assign(y=np.arange(5000) < 100)
    assert np.mean([skill for _, skill in understood(frame).profile.skills]) < 0.1


def test_a_kept_key_is_not_published(understood, loans):
    result = understood(loans().assign(ref=[f"AC{n % 50:05d}" for n in range(600)]), keep=["ref"])
    assert "ref" in [view.name for view in result.profile.views]
    assert "AC0" not in result.profile.model_dump_json()


def test_check_needs_no_target_and_says_what_it_could_not_do(checked, loans, roles, flagged):
    frame = loans().assign(day=pd.date_range("2021-03-01", periods=600), customer_id=np.arange(600) % 100, same=1)
    check = checked(frame, target=None)
    assert (check.target, check.time_column, check.group_column) == (None, "day", "customer_id")
    assert [roles(check)[name] for name in ("day", "customer_id", "same")] == ["time", "group", "dropped"]
    assert [(column.min, column.max) for column in check.columns if column.name == "day"] == [
        ("2021-03-01", "2022-10-21")
    ]
    assert flagged(check, "not_checked") == [None]
