import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput

LINEAR = 'modelling.models=["linear"]'


@pytest.mark.parametrize(
    ("rows", "blank", "expected"),
    [
        (2000, lambda frame: frame.index % 200 == 0, "listwise"),
        (8000, lambda frame: frame.index % 30 == 0, "listwise"),
        (600, lambda frame: frame.index % 30 == 0, "impute"),
        (2000, lambda frame: frame.index % 8 == 0, "impute"),
        (8000, lambda frame: (frame.index % 25 == 0) & (frame.status == "bad") | (frame.index % 150 == 1), "impute"),
    ],
    ids=["negligible", "few and alike", "too few to tell", "many", "few but different"],
)
def test_auto_deletes_rows_only_where_that_is_sound(evaluated, loans, rows, blank, expected):
    frame = loans(rows)
    frame.loc[blank(frame), "noise"] = np.nan
    assert evaluated(frame, "status", LINEAR).prepared.plan.missing == expected


def test_listwise_deletion_that_leaves_nothing_is_refused(evaluated, loans):
    frame = loans()
    frame.loc[::2, "debt"] = frame.loc[1::2, "noise"] = np.nan
    with pytest.raises(BadInput, match="removes 100% of the rows"):
        evaluated(frame, "status", "preparation.missing=listwise")


def test_what_is_learned_from_rows_is_learned_inside_each_fold(evaluated, loans):
    run = evaluated(loans(), "status", LINEAR)
    for fold, prepared in zip(run.understanding.split.folds, run.prepared.folds, strict=True):
        assert prepared.training.preparation.features[0]["fill"] == loans().income[fold.training.rows].median()


@pytest.mark.parametrize(
    ("dates", "parts"),
    [
        (pd.date_range("2020-01-01", periods=1200), ["month", "weekday"]),
        (pd.date_range("2020-01-01", periods=1200, freq="h"), ["weekday", "hour"]),
        (pd.date_range("2020-01-01", periods=60, freq="MS").repeat(20), ["month"]),
        (pd.date_range("2020-01-01", periods=12).repeat(100), []),
    ],
)
def test_only_the_parts_of_a_date_that_recur_twice_are_inputs(evaluated, loans, dates, parts):
    inputs = evaluated(loans(1200).assign(day=dates), "status", LINEAR).prepared.plan.recipe.inputs
    assert [part for column, part in inputs if column == "day"] == parts


def test_a_category_of_50_000_levels_gives_a_few_bounded_columns(evaluated, loans):
    words = np.array([f"shop {chr(97 + number % 26)} {number}" for number in range(50_000)])
    frame = loans(60_000).assign(shop=words[np.minimum(np.arange(60_000), 49_999) % 50_000])
    settings = (LINEAR, "data.keep=shop", "data.group=false", "modelling.folds=2")
    training = evaluated(frame, "status", *settings).prepared.development
    assert training.X.shape[1] == 8, "its commonest levels, count, rate and adjusted rate"
    assert max(training.preparation.levels) <= 251
