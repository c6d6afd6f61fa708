import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from crispflow.learners.segments import Segmenter
from crispflow.schemas.errors import BadInput


def planted(k, seed, rows=600, columns=3):
    """Groups of unequal size, 8 deviations apart or more, in units that differ by powers of ten."""
    random = np.random.default_rng(seed)
    sizes = random.uniform(1, 4, k)
    truth = random.choice(k, rows, p=sizes / sizes.sum())
    centres = np.column_stack([random.permutation(k) for _ in range(columns)]) * 6
    values = (centres[truth] + random.normal(size=(rows, columns))) * 10.0 ** random.integers(-2, 5, columns)
    return pd.DataFrame(values).add_prefix("n"), truth, random


def used(segmenter):
    return [axis.name for axis in segmenter.axes_]


@pytest.mark.parametrize("k", range(2, 9))
def test_numbers_with_outliers_and_noise_columns_are_recovered(k):
    table, truth, random = planted(k, seed=k)
    table.iloc[:3] = table.max() * 1000
    table.iloc[3:6, 0] = table["n0"].std() * np.array([-50, 200, 1e6])
    table = table.assign(flat=random.random(600), skewed=random.lognormal(size=600), count=random.poisson(2, 600))
    found = Segmenter().fit(table)
    assert (len(found.centres_), found.distance_, found.structure_) == (k, "euclidean", "clear")
    assert (used(found), np.flatnonzero(found.outliers_).tolist()) == (["n0", "n1", "n2"], list(range(6)))
    assert adjusted_rand_score(truth, found.labels_) >= 0.9


@pytest.mark.parametrize("k", range(2, 9))
def test_mixed_columns_with_gaps_and_noise_are_recovered(k):
    table, truth, random = planted(k, seed=10 + k)
    for name in ("plan", "region"):
        table[name] = np.where(random.random(600) < 0.9, random.permutation(k)[truth], random.integers(k, size=600))
    table = table.assign(coin=random.integers(2, size=600), die=random.integers(6, size=600))
    table = table.astype(dict.fromkeys(["plan", "region", "coin", "die"], "category"))
    found = Segmenter().fit(table.mask(random.random(table.shape) < 0.05))
    assert (len(found.centres_), found.distance_) == (k, "gower")
    assert used(found) == ["n0", "n1", "n2", "plan", "region"]
    assert adjusted_rand_score(truth, found.labels_) >= 0.9


def test_categories_alone_are_recovered():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=400)
    levels = np.where(random.random((400, 6)) < 0.9, truth[:, None], random.integers(3, size=(400, 6)))
    assert adjusted_rand_score(truth, Segmenter().fit_predict(pd.DataFrame(levels.astype(str)))) >= 0.9


def test_near_groups_are_not_lumped_because_another_is_far():
    truth = np.arange(600) % 3
    values = np.array([[0, 0], [5, 5], [40, 40]])[truth] + np.random.default_rng(0).normal(size=(600, 2))
    found = Segmenter().fit(pd.DataFrame(values))
    assert max(found.trials_, key=lambda trial: trial.silhouette).k == 2
    assert adjusted_rand_score(truth, found.labels_) >= 0.99


def test_a_small_far_group_is_a_segment_and_not_outliers():
    values = np.random.default_rng(0).normal(size=(1000, 2))
    values[:40] += 60
    found = Segmenter().fit(pd.DataFrame(values))
    assert (np.bincount(found.labels_).tolist(), found.outliers_.any()) == ([960, 40], False)


def test_many_gaps_make_no_segment_of_their_own():
    table, truth, random = planted(2, seed=0, columns=2)
    table.loc[random.random(600) < 0.4, "n0"] = np.nan
    table.iloc[0] = np.nan
    found = Segmenter().fit(table)
    assert adjusted_rand_score(truth, found.labels_) >= 0.95
    assert (np.flatnonzero(found.blank_).tolist(), found.labels_[0]) == ([0], 0)


@pytest.mark.parametrize("shape", ["normal", "uniform", "skewed", "correlated", "whole numbers", "categories"])
def test_noise_is_said_to_have_no_structure(shape):
    random = np.random.default_rng(1)
    normal = random.normal(size=(400, 3))
    values = {
        "normal": normal,
        "uniform": random.random((400, 2)),
        "skewed": np.exp(normal),
        "correlated": normal + 2 * random.normal(size=(400, 1)),
        "whole numbers": random.integers(4, size=(400, 2)),
        "categories": random.integers(2, size=(400, 3)).astype(str),
    }[shape]
    assert Segmenter().fit(pd.DataFrame(values)).structure_ == "none"


def piled_tables(rows=400):
    random = np.random.default_rng(3)
    noise, active, group = random.normal(size=(4, rows)), random.random(rows) < 0.6, random.integers(3, size=rows)
    alike, amount = noise + 2 * random.normal(size=rows), random.lognormal(4, 0.4, rows)
    return {
        "a cap": [np.minimum(random.exponential(20, rows).round(), 40), noise[0]],
        "a floor and a cap on columns that go together": list(alike.clip(-2, 2)),
        "zeros far from the other values": [active * (120 + 12 * noise[0]), noise[1]],
        "zeros among columns that go together": [active * (alike[0] + 12), alike[1], alike[2]],
        "zeros in a count": [active * random.poisson(6, rows), noise[0]],
        "a default value": [np.where(active, random.exponential(10, rows), 25), noise[0]],
        "round numbers": [np.where(active, amount, amount.round(-1)), noise[0]],
        "groups that touch a floor and a cap": [(8 * group + noise[0]).clip(0, 16), noise[1]],
        "groups beside a column of zeros": [active * amount, 7 * group + noise[0], 7 * group + noise[1]],
        "a group at zero that differs elsewhere too": [active * amount, 7 * active + noise[0]],
        "a group at zero in two columns": [active * (50 + 10 * noise[0]), active * (20 + 4 * noise[1])],
    }


@pytest.mark.parametrize("kind", piled_tables())
def test_a_pile_neither_fakes_groups_nor_hides_them(kind):
    found = Segmenter().fit(pd.DataFrame(np.column_stack(piled_tables()[kind])))
    if "group" in kind:
        assert (found.structure_, len(found.centres_)) == ("clear", 3 if "groups" in kind else 2)
    else:
        assert found.structure_ == "none"


def test_cosine_groups_by_mix_where_euclidean_groups_by_size():
    random = np.random.default_rng(0)
    mix, size = random.integers(2, size=(2, 400))
    amounts = (np.array([[3, 2], [2, 3]])[mix] + random.normal(0, 0.1, (400, 2))) * np.array([1, 20])[size, None]
    assert adjusted_rand_score(mix, Segmenter(2, "cosine").fit_predict(pd.DataFrame(amounts))) == 1
    assert adjusted_rand_score(size, Segmenter(2, "euclidean").fit_predict(pd.DataFrame(amounts))) == 1


def test_the_silhouette_is_that_of_the_standardised_columns():
    table, _, _ = planted(3, seed=0)
    found = Segmenter(k=3).fit(table)
    assert found.silhouette_ == pytest.approx(silhouette_score(table / table.std(), found.labels_), abs=1e-4)


@pytest.mark.parametrize("distance", ["euclidean", "gower"])
def test_rows_beyond_the_sample_are_assigned_alike_on_every_run(distance):
    table, truth, random = planted(4, seed=0, rows=8000)
    table = table.mask(random.random(table.shape) < 0.03)
    first, second = (Segmenter(4, distance).fit(table) for _ in range(2))
    assert first.labels_.tolist() == second.labels_.tolist() == first.predict(table).tolist()
    assert adjusted_rand_score(truth, first.labels_) >= 0.98
    assert (np.diff(np.bincount(first.labels_)) <= 0).all()


def test_keep_overrides_the_leaving_out_of_noise():
    table, _, random = planted(3, seed=0)
    assert "noise" in used(Segmenter(3, keep=["noise"]).fit(table.assign(noise=random.normal(size=600))))


def test_more_segments_than_kinds_of_row_are_refused():
    with pytest.raises(BadInput, match="Ask for 3 or fewer"):
        Segmenter(k=4).fit(pd.DataFrame({"plan": list("abc") * 20}))
    with pytest.raises(BadInput, match="All rows are alike"):
        Segmenter().fit(pd.DataFrame({"amount": [1.0, np.nan] * 20}))
