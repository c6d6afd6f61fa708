import inspect
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from crispflow.learners.c45 import C45Classifier
from crispflow.learners.c45.pruning import estimated_errors
from crispflow.learners.c45.splits import Splitter
from crispflow.learners.c45.tree import Visits
from crispflow.learners.oner import OneRClassifier
from crispflow.learners.table_classifier import TrainingRows

DAYS = (
    "sunny hot high calm no, sunny hot high windy no, overcast hot high calm yes, rainy mild high calm yes, "
    "rainy cool normal calm yes, rainy cool normal windy no, overcast cool normal windy yes, sunny mild high calm no, "
    "sunny cool normal calm yes, rainy mild normal calm yes, sunny mild normal windy yes, "
    "overcast mild high windy yes, overcast hot normal calm yes, rainy mild high windy no"
)
WEATHER = pd.DataFrame(map(str.split, DAYS.split(",")), columns=["outlook", "temperature", "humidity", "wind", "play"])
INPUTS, PLAY = WEATHER.drop(columns="play"), WEATHER["play"]


def untidy_table(seed, rows=400):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"a": random.normal(size=rows).round(1), "b": random.choice(list("pqrs"), rows)})
    table["c"] = random.integers(20, size=rows)
    labels = (table["a"] + (table["b"] == "q") + random.normal(size=rows) > 0).astype(int) + (table["c"] > 15)
    return table.mask(random.random(table.shape) < 0.15), labels


def mixture(tree, row, node=0):
    """What the stored arrays say of one row, read the slow way."""
    if (column := tree.feature_[node]) < 0:
        return tree.probabilities_[node]
    value, levels, first = row[column], tree.levels_[column], tree.first_child_[node]
    if pd.isna(value):
        return sum(
            tree.share_[child] * mixture(tree, row, child) for child in first + np.arange(tree.n_children_[node])
        )
    return mixture(tree, row, first + (levels.index(value) if levels else int(value > tree.threshold_[node])))


@parametrize_with_checks([C45Classifier(), C45Classifier(pruned=False)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_weather_needs_five_leaves_and_one_rule_gets_ten_days():
    tree, rule = C45Classifier().fit(INPUTS, PLAY), OneRClassifier().fit(INPUTS, PLAY)
    assert (tree.get_n_leaves(), tree.get_depth(), tree.score(INPUTS, PLAY)) == (5, 2, 1)
    assert "outlook = rainy\n|   wind = calm: yes (3.0)\n|   wind = windy: no (2.0)\n" in tree.to_text()
    assert (INPUTS.columns[rule.feature_], rule.score(INPUTS, PLAY)) == ("outlook", 10 / 14)


def test_weather_has_the_textbook_entropy_gain_and_gain_ratio():
    (outlook, outlooks), (play, answers) = pd.factorize(WEATHER["outlook"]), pd.factorize(PLAY)
    training = TrainingRows(np.array([outlook, play], float), play, np.ones(14))
    splitter = Splitter(training, [list(outlooks), list(answers)], n_classes=2, min_rows=2)
    gain, information, _ = splitter.candidates(Visits.at_root(training.weights), np.array([14]))
    # A copy of the class gains all of its entropy.
    assert [gain[1, 0], gain[0, 0], gain[0, 0] / information[0, 0]] == pytest.approx([0.940, 0.247, 0.156], abs=5e-4)


def test_estimated_errors_in_each_case():
    counts = np.array([[9, 5], [0, 0], [6, 0], [0.7, 0.7], [2.5, 0.5]])
    # Three rows are estimated at 1.110 with no error and 2.044 with one.
    at_zero = 1.4 * (1 - 0.25 ** (1 / 1.4))
    expected = [6.761, 0, 6 * (1 - 0.25 ** (1 / 6)), at_zero + 0.7 * (1.4 - at_zero), (1.110 + 2.044) / 2]
    assert estimated_errors(counts, 0.25) == pytest.approx(expected, abs=1e-3)


def test_unknown_and_unseen_values_mix_the_branches_by_weight():
    days = pd.DataFrame([[None, "hot", "high", "calm"], ["foggy", "hot", "high", "calm"]], columns=INPUTS.columns)
    probabilities = C45Classifier().fit(INPUTS, PLAY).predict_proba(days)
    np.testing.assert_allclose(probabilities, [[5 / 14, 9 / 14]] * 2)


def test_an_unused_level_is_an_empty_leaf_with_its_parents_shares():
    inputs = pd.DataFrame({"kind": pd.Categorical(list("aaaaaabbbb"), categories=list("zba"))})
    tree = C45Classifier().fit(inputs, [0] * 6 + [1] * 4)
    assert tree.weight_.tolist() == [10, 0, 4, 6]
    assert tree.predict_proba(pd.DataFrame({"kind": ["z"]})).tolist() == [[0.6, 0.4]]


def test_a_threshold_is_a_training_value_and_goes_left():
    tree = C45Classifier().fit([[1], [2], [3], [10], [11], [12]], list("aaabbb"))
    assert tree.predict([[3], [3.001]]).tolist() == ["a", "b"]


def test_adjacent_huge_values_are_parted():
    values = np.repeat([2.0**60 + 256, 2.0**60 + 512], 5)[:, None]
    assert C45Classifier().fit(values, list("aaaaabbbbb")).score(values, list("aaaaabbbbb")) == 1


@pytest.mark.parametrize("seed", range(6))
def test_predictions_are_what_the_stored_arrays_say(seed):
    inputs, labels = untidy_table(seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(labels))
    tree = C45Classifier(pruned=bool(seed % 2)).fit(inputs, labels, weights)
    assert tree.get_depth() > 1
    assert tree.weight_[tree.feature_ < 0].sum() == pytest.approx(weights.sum())
    np.testing.assert_allclose(tree.predict_proba(inputs), [mixture(tree, row) for row in inputs.to_numpy()])


def test_a_large_batch_gets_the_answers_of_a_small_one():
    inputs, labels = untidy_table(0)
    tree = C45Classifier().fit(inputs, labels)
    large = tree.predict_proba(pd.concat([inputs] * 200))
    np.testing.assert_allclose(large, np.tile(tree.predict_proba(inputs), (200, 1)))


def test_a_table_of_many_blocks_gives_the_planted_tree():
    values = np.random.default_rng(0).integers(100, size=(90_000, 3))
    labels = np.where(values[:, 0] <= 59, values[:, 1] <= 9, values[:, 2] <= 89)
    tree = C45Classifier().fit(values, labels)
    assert (tree.feature_[:3].tolist(), tree.threshold_[:3].tolist(), tree.get_n_leaves()) == (
        [0, 1, 2],
        [59, 9, 89],
        4,
    )


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    values, labels = np.arange(3300)[:, None], np.arange(3300) // 30 % 2
    limit = sys.getrecursionlimit()
    C45Classifier().fit(values[:60], labels[:60])  # imports are done before the limit falls
    sys.setrecursionlimit(len(inspect.stack()) + 80)
    try:
        tree = C45Classifier().fit(values, labels)
        depth, text, accuracy = tree.get_depth(), tree.to_text(), tree.score(values, labels)
    finally:
        sys.setrecursionlimit(limit)
    assert (depth, text.count("(30.0)"), accuracy) == (109, 110, 1)


@pytest.mark.parametrize("setting", [{"confidence": 0}, {"confidence": 0.6}, {"min_rows": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        C45Classifier(**setting).fit(INPUTS, PLAY)
