import numpy as np
import pytest

from crispflow.measures.level import class_level, number_level


def departures(rows, rate, factor, draws=300):
    random, found = np.random.default_rng(0), []
    for _ in range(draws):
        chances = random.beta(2, 2 / rate - 2, rows)
        actual = (random.random(rows) < factor * chances).astype(int)
        found.append(class_level(actual, np.column_stack([1 - chances, chances]), ("no", "yes"), None).departed)
    return np.mean(found)


@pytest.mark.parametrize(("rows", "rate"), [(20, 0.3), (100, 0.01), (500, 0.1), (5000, 0.01)])
def test_chance_alone_rarely_leaves_the_level(rows, rate):
    assert departures(rows, rate, 1) <= 0.015


@pytest.mark.parametrize(("rows", "rate"), [(250, 0.2), (500, 0.1), (5000, 0.01)])
def test_a_doubling_of_fifty_expected_cases_is_caught(rows, rate):
    assert departures(rows, rate, 2) >= 0.99


def test_a_small_miss_is_no_departure_however_sure_it_is():
    assert departures(100_000, 0.1, 1.1, draws=1) == 0


def test_the_class_that_left_its_level_is_the_one_named():
    actual = np.repeat([0, 1, 2], [560, 340, 100])
    level = class_level(actual, np.tile([0.62, 0.35, 0.03], (1000, 1)), ("a", "b", "c"), None)
    assert (level.label, level.departed) == ("c", True)


def test_rare_claims_that_double_are_caught_and_a_quiet_few_are_not():
    claims = np.random.default_rng(0).poisson(0.1, 1000).astype(float)
    assert number_level(claims, np.full(1000, 0.05), 0.22, None).departed
    assert not number_level(np.zeros(30), np.full(30, 0.05), 0.22, None).departed
