import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "later.csv", index=False)
        return str(tmp_path / "later.csv")

    return save


def test_the_file_is_the_holdout_and_the_whole_source_is_for_development(understood, loans, saved):
    later = loans(200, seed=1).assign(region=lambda frame: frame["region"].replace("east", "west"))
    result = understood(loans().assign(note_id=np.arange(600)), validation=saved(later.rename(columns=str.upper)))
    split = result.split
    assert (len(split.development), list(result.source_rows[split.holdout.rows])) == (600, list(range(200)))
    assert list(split.holdout.column("region")) == list(later["region"])
    assert [result.target.labels[code] for code in split.holdout.y] == list(later["y"])


def test_rows_that_are_in_both_are_named_and_not_trained_on(understood, loans, saved, said):
    frame = loans().round(6)
    result = understood(frame, validation=saved(pd.concat([loans(100, seed=1), frame[:40]])))
    assert (len(result.split.holdout), list(result.source_rows[result.split.development.rows])) == (
        140,
        list(range(40, 600)),
    )
    assert "40 rows whose inputs are also in" in said(result, "duplicate_rows")


def test_keys_that_are_in_both_are_named(understood, loans, saved, said):
    later = loans(200, seed=1).assign(client_id=np.arange(200) + 570)
    result = understood(loans().assign(client_id=np.arange(600)), validation=saved(later))
    assert list(result.split.seen) == [True] * 30 + [False] * 170
    assert "30 of the 200 rows of later.csv" in said(result, "repeated_entity")


def test_a_horizon_parts_the_source_from_a_later_file(understood, loans, saved):
    frame = loans(900).assign(day=pd.date_range("2021-01-01", periods=900))
    split = understood(frame[:600], validation=saved(frame[600:]), horizon="30d").split
    assert (len(split.development), len(split.holdout), len(split.folds)) == (571, 270, 5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame.drop(columns="debt"), "lacks 'debt'"),
        (lambda frame: frame.drop(columns="y"), "No column 'y'"),
        (lambda frame: frame.assign(y=(frame["y"] == "bad").astype(int)), "outcomes alike"),
        (lambda frame: frame.assign(y=None), "outcome is known"),
    ],
)
def test_a_file_that_does_not_fit_the_source_is_refused(understood, loans, saved, change, cause):
    with pytest.raises(BadInput, match=cause):
        understood(loans(), validation=saved(change(loans(200, seed=1))))
