"""Counts and rates of many levels, pairs and codes, in a database and as rules. Words are refused."""

import numpy as np
import pandas as pd
import pytest

from crispflow.learners.features import columns_of
from crispflow.schemas import BadInput

SELLERS = np.array([f"Café d'Or {first}{second}" for first in "abcde" for second in "klmnopqr"])
PARTS = np.array([f"P-{number}" for number in range(36)])
QUICK = ("data.id=row_id", "data.group=false", "modelling.folds=2", "modelling.models=linear")


def sales(rows, seed):
    """The price hangs on the seller, on the store's number as a code, and on the pair of seller and part."""
    random, effects = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(40, 50))
    seller, store = random.integers(0, 40, rows), random.integers(1, 46, rows)
    part = (seller + random.integers(0, 3, rows)) % 36
    price = effects[seller, 49] + effects[0, store] + 2 * effects[seller, part] + random.normal(0, 0.3, rows)
    frame = pd.DataFrame({"seller": SELLERS[seller], "part": PARTS[part], "store": store, "price": price.round(2)})
    frame.loc[::40, "seller"] = None
    return frame.assign(row_id=[f"R{at:05}" for at in range(rows)])


@pytest.fixture(scope="module")
def model(model_of):
    return model_of(
        sales(2500, 0), "price", *QUICK, "data.columns.part.type=text", "data.keep=part", "deployment.export=sql"
    )


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mariadb"])
def test_the_query_gives_the_scores(answer, model, dialect):
    looked_up = {tuple(sorted(columns_of(each))) for each in model.predictor.preparation.features if "lookup" in each}
    assert looked_up >= {("seller",), ("part",), ("store",), ("part", "seller")}
    batch = sales(300, 1).drop(columns="price").astype({"store": float})
    batch.loc[::7, "seller"], batch.loc[::11, "part"], batch.loc[::13, "store"] = " CAFÉ D'OR  AK", "p-1", 99
    batch.loc[::17, "seller"], batch.loc[::19, "part"], batch.loc[::23, "store"] = "new", None, np.nan
    batch.loc[::29, "part"], batch.loc[::31, "part"] = "P-7", " P-3 "
    found = answer(dialect, {"batch": batch}, model.to_sql("batch", dialect)).sort_values("row_id")
    np.testing.assert_allclose(found.prediction, model.score(batch, force=True).prediction, atol=1e-9)


def test_rules_list_each_values_rate(model):
    rate = next(
        each for each in model.predictor.preparation.features if (each["column"], each["part"]) == ("store", "rate")
    )
    assert f"rate of store:\n    1: {rate['lookup']['figures'][0]:.12g}\n" in model.to_rules()


def test_a_model_that_reads_words_is_refused_with_the_setting(model_of):
    random = np.random.default_rng(0)
    words = np.array(
        [f"{first}{second}" for first in ("ta", "mo", "ki", "su") for second in ("ble", "ral", "nd", "st")]
    )
    notes = pd.Series([" ".join(random.choice(words, 6)) for _ in range(500)])
    frame = pd.DataFrame({"row_id": range(500), "note": notes, "size": random.normal(size=500).round(2)})
    model = model_of(
        frame.assign(y=2 * notes.str.count("table") + random.normal(size=500)), "y", *QUICK, "data.keep=note"
    )
    for export in (model.to_sql, model.to_rules):
        with pytest.raises(BadInput, match=r'words in note.*deployment\.export = "sql"'):
            export()
