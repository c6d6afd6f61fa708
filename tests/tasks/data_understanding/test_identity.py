import numpy as np
import pandas as pd
import pytest

ROWS = 1000


def table(kind, seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 4, (ROWS, 7)) if kind != "measures" else rng.normal(size=(ROWS, 7)).round(3)
    frame = pd.DataFrame(cells, columns=list("abcdefg"))
    frame["y"] = (frame["a"] - frame["b"] + 2 * rng.normal(size=ROWS) > 1).astype(int)
    keys = {"key": {"folio": rng.permutation(ROWS) + 5000}, "groups": {"client_id": rng.integers(0, 400, ROWS)}}
    return frame.assign(**keys.get(kind, {}))


@pytest.mark.parametrize("kind", ["measures", "levels", "key", "groups"])
def test_the_holdout_stays_put(understood, kind):
    def held(frame, **settings):
        result = understood(frame, **settings)
        return set(frame.index[result.source_rows[result.split.holdout.rows]])

    frame = table(kind)
    first, fewer = held(frame), frame.sample(frac=0.8, random_state=1)
    assert len(first & held(frame, drop=["c", "d"])) > 0.9 * len(first)
    assert len(first & held(frame.sample(frac=1, random_state=0).rename(columns={"a": "A"}))) > 0.95 * len(first)
    assert len(first & held(fewer)) > 0.85 * len(first & set(fewer.index))
    assert len(first & held(frame, modelling={"seed": 1})) < 0.45 * len(first)
    if kind in ("key", "groups"):
        assert held(frame.assign(a=frame["a"] + 1), id=[frame.columns[-1]]) == first


def test_rows_alike_by_chance_give_one_holdout_in_any_order(understood):
    frame = table("levels")[["a", "b", "y"]]
    one, other = (understood(rows).split.holdout.columns(frame) for rows in (frame, frame[::-1]))
    assert (len(one), one.value_counts().to_dict()) == (300, other.value_counts().to_dict())


def test_rows_keep_their_numbers_in_the_source_where_others_are_left_out(understood):
    frame = table("key")
    result = understood(frame.assign(y=frame["y"].mask(frame.index % 3 == 0)))
    assert list(frame["a"][result.source_rows]) == list(result.split.all_rows.column("a"))
