import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from sklearn.metrics import roc_auc_score

from crispflow.measures.fairness import best_told, group_figures
from crispflow.measures.outcome import Outcome


def decided(chance, actual, weight=None):
    return Outcome(actual, np.column_stack([1 - chance, chance]), (chance > 0.5).astype(int), weight=weight)


def drawn(rows, seed):
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    chance = random.uniform(0, 0.6 + 0.2 * group)
    return group, chance, (random.random(rows) < chance).astype(int)


@pytest.mark.parametrize("weight", [None, np.arange(900) % 7 + 0.5], ids=["plain", "weighted"])
def test_figures_agree_with_fairlearn(weight):
    group, chance, actual = drawn(900, 0)
    outcome = decided(chance, actual, weight)
    ours = group_figures("g", group, "abc", outcome, favourable=0)
    rates = {
        "flagged": fairlearn.selection_rate,
        "false_positive_rate": fairlearn.false_positive_rate,
        "false_negative_rate": fairlearn.false_negative_rate,
    }
    theirs = fairlearn.MetricFrame(
        metrics=rates,
        y_true=actual,
        y_pred=outcome.predicted,
        sensitive_features=group,
        sample_params={name: {"sample_weight": weight} for name in rates},
    ).by_group
    for name in rates:
        assert [getattr(figures, name).value for figures in ours] == pytest.approx(theirs[name].tolist())
    ratio = fairlearn.demographic_parity_ratio(
        1 - actual, 1 - outcome.predicted, sensitive_features=group, sample_weight=weight
    )
    assert min(figures.impact_ratio.value for figures in ours) == pytest.approx(ratio)
    gaps = [
        np.average(actual - chance, weights=(group == code) * (1 if weight is None else weight)) for code in range(3)
    ]
    assert [figures.calibration.value for figures in ours] == pytest.approx(gaps)


def test_intervals_cover_the_true_figures():
    covered = []
    for seed in range(200):
        group, chance, actual = drawn(400, seed)
        last = group_figures("g", group, "abc", decided(chance, actual), favourable=0)[2]
        truths = ((last.flagged, 0.5), (last.impact_ratio, 0.6))
        covered.append([found.low <= truth <= found.high for found, truth in truths])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_neither_a_weight_nor_a_keys_repeated_rows_narrow_an_interval():
    group, chance, actual = drawn(600, 0)
    plain = group_figures("g", group, "abc", decided(chance, actual), 0)[1].flagged
    heavy = group_figures("g", group, "abc", decided(chance, actual, np.full(600, 50.0)), 0)[1].flagged
    group, chance, actual, keys = (values.repeat(4) for values in (group, chance, actual, np.arange(600)))
    repeated = group_figures("g", group, "abc", decided(chance, actual), 0, keys)[1].flagged
    assert [heavy.low, repeated.low] == pytest.approx([plain.low] * 2)


def test_a_group_of_under_thirty_rows_is_too_few_to_judge_and_sets_no_standard():
    group = np.repeat([0, 1, 2], [100, 30, 29])
    chance = np.where((np.arange(159) % 2 == 0) & (group < 2), 0.9, 0.1)
    found = group_figures("g", group, "abc", decided(chance, np.zeros(159, int)), favourable=0)
    assert [(figures.judged, figures.impact_ratio.value) for figures in found] == [
        (True, pytest.approx(1)),
        (True, pytest.approx(1)),
        (False, None),
    ]


def test_a_group_that_is_never_favoured_has_a_ratio_of_zero_and_rows_without_outcomes_give_no_error_rates():
    group = np.repeat([0, 1], 50)
    outcome = decided(0.1 + 0.8 * group, np.zeros(100, int))
    _, worst = group_figures("g", group, "ab", outcome, favourable=0, known=np.zeros(100, bool))
    assert (worst.impact_ratio.value, worst.false_positive_rate.value) == (0, None)
    assert 0 < worst.impact_ratio.high < 0.1


def test_a_number_is_audited_by_its_error_and_its_level():
    group, predicted = np.repeat([0, 1], 40), np.arange(80.0)
    actual = predicted + 5 * group + np.tile([1, -1], 40)
    _, low = group_figures("g", group, "ab", Outcome(actual, predicted[:, None], predicted), favourable=None)
    assert (low.error.value, low.calibration.value, low.impact_ratio.value) == (5, 5, None)


def test_an_input_tells_a_group_by_its_roc_auc_but_many_levels_alone_tell_nothing():
    random = np.random.default_rng(0)
    group, half = random.choice(3, 3000, p=[0.6, 0.3, 0.1]), random.integers(2, size=3000)
    values = random.normal(size=3000) + 1.5 * (group == 2)
    told, area = best_told(values.argsort().argsort() // 150, group, half)
    assert (told, area) == (2, pytest.approx(roc_auc_score(group == 2, values), abs=0.02))
    assert best_told(random.integers(1500, size=3000), group, half)[1] == 0.5


def lowest_ratios(sizes, shares, seed):
    """The lowest plain ratio, the lowest pooled one, and the lowest that chance cannot explain."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    refused = np.random.default_rng(seed).random(len(group)) > np.array(shares)[group]
    none = np.zeros(len(group), bool)
    found = group_figures("g", group, "abcdefgh"[: len(sizes)], decided(refused * 1.0, none * 1), 0, known=none)
    return np.min([(one.impact_ratio.value, one.pooled_ratio.value, one.impact_ratio_at_best) for one in found], axis=0)


def test_groups_that_fare_alike_seldom_miss_the_pooled_ratio_and_never_miss_clearly():
    lowest = np.array([lowest_ratios([900, 300, 200, 150, 150, 120], [0.5] * 6, seed) for seed in range(150)])
    plain, pooled, at_best = (lowest < 0.8).mean(axis=0)
    assert (plain > 0.15, pooled < 0.07, at_best) == (True, True, 0)


@pytest.mark.parametrize(
    ("sizes", "shares"),
    [([1500, 400, 70], [0.5, 0.5, 0.15]), ([2000, 300, 2000], [0.4, 0.7, 0.4]), ([500] * 4, [0.7, 0.6, 0.5, 0.4])],
    ids=["one shut out", "one far ahead", "a slope"],
)
def test_pooling_hides_no_real_difference(sizes, shares):
    lowest = np.array([lowest_ratios(sizes, shares, seed) for seed in range(40)])
    _, pooled, at_best = (lowest < 0.8).mean(axis=0)
    assert (pooled, at_best > 0.7) == (1, True)
