import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crispflow.measures.histogram import histogram

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.lognormal(8, 2, 2000).round(),
        -RANDOM.lognormal(0, 2, 2000),
        np.append(RANDOM.normal(1000, 5, 2000), 1e9),
        np.append(np.zeros(400), RANDOM.pareto(1, 1600) * 500),
    ],
)
def test_skewed_values_are_spread_over_several_bars(values):
    counts = np.array(histogram(values).counts)
    assert (counts.sum(), counts.max() < len(values) / 2, (counts > 20).sum() > 2) == (len(values), True, True)


@pytest.mark.parametrize("values", [RANDOM.normal(size=500), RANDOM.poisson(1, 500).astype(float)])
def test_ordinary_values_have_even_bars(values):
    assert len(set(np.diff(histogram(values).edges).round(9))) == 1


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12).map(lambda value: round(value, 4)), min_size=2, max_size=30, unique=True))
def test_every_value_is_counted(values):
    found = histogram(np.array(values))
    assert (sum(found.counts), len(found.edges) - len(found.counts)) == (len(values), 1)
