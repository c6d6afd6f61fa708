import numpy as np
import pytest
from scipy.special import expit

from crispflow.measures.intervals import estimates, with_unseen_losses
from crispflow.measures.metrics import measure
from crispflow.measures.outcome import Outcome
from crispflow.measures.stakes import evened_out
from crispflow.measures.threshold import costs_at


def flagged_from(threshold, chance, actual, **more):
    chance = np.array(chance)
    outputs, costs = np.column_stack([1 - chance, chance]), np.array([[0, 1], [5, 0]])
    return Outcome(np.array(actual), outputs, (chance >= threshold) * 1, costs, **more)


@pytest.mark.parametrize(("capacity", "total"), [(None, 1), (0.8, 1), (0.6, 6), (0.4, 11), (0.2, 10)])
def test_only_the_likeliest_flags_that_fit_are_priced_and_ties_share_the_room(capacity, total):
    outcome = flagged_from(0.5, [0.6, 0.9, 0.1, 0.6, 0.8], [1, 1, 0, 1, 0], capacity=capacity)
    assert 5 * measure("cost", outcome) == pytest.approx(total)
    assert costs_at(np.array([0.5]), outcome.outputs[:, 1], outcome) == pytest.approx([total / 5])


def test_the_capacity_counts_weights_and_goes_to_the_flags_that_save_most():
    stakes = np.array([[1.0, 10], [1, 100], [1, 10]])
    outcome = flagged_from(0.5, [0.9, 0.6, 0.1], [1, 1, 0], stakes=stakes, capacity=0.25, weight=np.array([1, 2, 5]))
    assert outcome.case_costs.tolist() == [10, 0, 0]


def frauds(rows, seed, spread):
    random = np.random.default_rng(seed)
    chance, amount = expit(random.normal(-3.8, 1.4, rows)), random.lognormal(4, spread, rows)
    stakes = np.column_stack([amount / 20, amount])
    return flagged_from(1 / 21, chance, (random.random(rows) < chance) * 1, stakes=stakes)


def intervals(spread, seeds):
    """Resampled, and with unseen losses, as shares of the true cost."""
    found = []
    for seed in range(seeds):
        outcome = frauds(800, seed, spread)
        plain = estimates(["cost"], outcome, None, seed)["cost"]
        found.append([(one.low, one.high) for one in (plain, with_unseen_losses(plain, outcome, None, seed))])
    return np.array(found) / measure("cost", frauds(500_000, 99, spread))


def test_the_interval_of_a_long_tailed_cost_covers_the_true_one():
    found = intervals(1.5, 30)
    plain, widened = ((found[..., 0] <= 1) & (found[..., 1] >= 1)).mean(axis=0)
    assert plain < 0.9 <= widened


def test_the_interval_of_an_even_cost_hardly_widens():
    plain, widened = np.ptp(intervals(0.1, 6), axis=2).mean(axis=0)
    assert widened < 1.1 * plain


def test_evening_out_keeps_the_total_and_the_cheaper_cases():
    stakes, weight = np.column_stack([np.full(20, 3), np.arange(20) ** 3]), np.arange(1.0, 21)
    evened = evened_out(stakes, weight)
    assert weight @ evened == pytest.approx(weight @ stakes)
    assert (evened[:18] == stakes[:18]).all()
    assert evened[18, 1] == evened[19, 1]
