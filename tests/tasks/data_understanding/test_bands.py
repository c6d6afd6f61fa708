import re

import numpy as np
import pandas as pd
import pytest

from crispflow.tasks.data_understanding import describe_bands


def labelled(values, most):
    codes, labels = describe_bands(pd.Series(values), most)
    return [labels[code] for code in codes]


def test_numbers_get_round_ranges_and_blanks_their_own_band():
    labels = describe_bands(pd.Series([*np.linspace(0.3, 39.7, 400), np.nan]), 4)[1]
    assert labels == ("under 10", "10 to under 20", "20 to under 30", "30 or more", "blank")


def test_dates_are_cut_at_the_start_of_a_period():
    labels = describe_bands(pd.Series(pd.date_range("2020-01-01", "2021-12-31")), 2)[1]
    assert labels == ("before 2021-01-01", "2021-01-01 or later")


def test_a_number_with_few_common_values_shows_them():
    assert labelled([0.0, 1.0] * 5, 4) == ["0", "1"] * 5


@pytest.mark.parametrize("seed", range(30))
def test_every_number_lies_in_its_range_and_no_extreme_is_shown(seed):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(0, 2, 200) * 10.0 ** rng.integers(-4, 7) * rng.choice([-1, 1])
    values = np.where(rng.random(200) < seed / 40, 0, values.round() if seed % 3 == 0 and values.std() > 50 else values)
    labels = labelled(values, 6)
    assert 2 <= len(set(labels)) <= 6
    for value, label in zip(values, labels, strict=True):
        edges = [float(word) for word in re.findall(r"-?\d[\d.e+-]*", label.replace(",", ""))]
        assert all(values.min() < edge < values.max() for edge in edges)
        assert "under" not in label or value < edges[-1]
        assert label.startswith("under") or value >= edges[0]


def test_rare_levels_of_a_long_list_are_pooled():
    values = pd.Categorical(["a"] * 9 + ["b"] * 5 + ["c"] * 4 + list("defghijklm") + [None])
    assert labelled(values, 8) == ["a"] * 9 + ["b"] * 5 + ["other"] * 14 + ["blank"]


def test_a_short_list_shows_its_commonest_levels_however_rare():
    assert labelled(pd.Categorical(list("abbccc")), 3) == list("abbccc")
    assert labelled(pd.Categorical(list("abbccc")), 2) == ["other"] * 3 + ["c"] * 3


def test_levels_called_other_or_blank_make_no_second_band_of_that_name():
    values = pd.Categorical(["other"] * 4 + ["blank"] * 3 + ["a", "b", None])
    assert describe_bands(pd.Series(values), 2)[1] == ("'blank'", "other", "blank")


def test_ids_and_text_are_never_shown():
    assert set(labelled(pd.Series(["AC001"] * 20, dtype="str"), 5)) == {"other"}
