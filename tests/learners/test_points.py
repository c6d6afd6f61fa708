import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from crispflow.learners.card import card_of
from crispflow.learners.families.points import BIN_PRICE, Points
from crispflow.learners.features import code_count, encode, learn_feature
from crispflow.schemas import BadInput

POINTS = ("modelling.models=points", "modelling.folds=2")


def with_gaps(frame):
    return frame.assign(debt=frame.debt.mask(frame.noise > 1.2), housing=frame.housing.mask(frame.noise < -1.5))


def printed(model):
    return pd.DataFrame([line.model_dump() for line in card_of(model.predictor, model.contract).bins])


def holds(label, cells):
    """Which cells a reader would put in the bin with this label."""
    found = cells.isna() & ("blank" in label.split("; "))
    for member in label.split("; "):
        if bounds := re.findall(r"(>=|<) (\S+)", member):
            found |= np.all([cells.lt(float(cut)) if sign == "<" else cells.ge(float(cut)) for sign, cut in bounds], 0)
        else:
            found |= cells == member
    return found


def by_hand(card, frame):
    return sum(holds(line.bin, frame[line.input]) * line.points for line in card.itertuples())


@pytest.fixture(scope="module")
def training(loans):
    return with_gaps(loans(2000))


@pytest.fixture(scope="module")
def model(model_of, training):
    return model_of(training, "status", *POINTS, "preparation.balance=over")


def test_adding_up_the_card_gives_the_score(model, loans):
    card, frame = printed(model), with_gaps(loans(500, seed=1))
    frame.loc[:5, "income"] = np.nan  # training had no such gap
    cuts = [float(cut) for cut in re.findall(r"< ([^;\s]+)", " ".join(card.bin[card.input == "debt"]))]
    frame.loc[10 : 9 + len(cuts), "debt"] = cuts
    chance = model.score(frame).probability_bad
    assert chance.tolist() == pytest.approx(1 / (1 + 50 * 2 ** ((by_hand(card, frame) - 600) / 20)), abs=1e-12)
    assert roc_auc_score(frame.status == "bad", chance) > 0.75
    assert len(card) < 40


def test_the_card_counts_the_real_rows_and_predicts_their_rate(model, training):
    bad = training.status == "bad"
    for line in printed(model).itertuples():
        rows = holds(line.bin, training[line.input])
        assert (line.rows, line.rate) == (rows.sum(), pytest.approx(bad[rows].mean()))
        if 0 < line.rate < 1:
            goods, bads = rows[~bad].mean(), rows[bad].mean()
            assert (line.woe, line.iv) == pytest.approx((np.log(goods / bads), (goods - bads) * np.log(goods / bads)))
    assert model.score(training).probability_bad.mean() == pytest.approx(bad.mean(), abs=0.02)


def test_a_flagged_rows_first_reason_is_where_it_lost_most(model, loans):
    card, frame = printed(model), with_gaps(loans(200, seed=1))
    lost = pd.DataFrame({name: lines.points.max() - by_hand(lines, frame) for name, lines in card.groupby("input")})
    scores = model.score(frame, reasons=1)
    flagged = scores.prediction == "bad"
    said = scores.reason_1[flagged].str.extract(r"^(\w+) .* raises .* scores (\d+) points below its best bin$")
    assert said[1].astype(int).tolist() == lost[flagged].max(axis=1).tolist()
    assert [lost.at[row, name] for row, name in said[0].items()] == lost[flagged].max(axis=1).tolist()


def test_a_brief_sets_the_scale_and_fixes_bins(model_of, loans):
    fixed = 'base=500, odds=10, double=40, bins={debt=[20, 32.5, 900], housing=[["Own", "Family"]]}'
    frame = loans()
    model = model_of(frame, "status", *POINTS, f"modelling.params.points={{{fixed}}}")
    card = printed(model)
    debt, housing = card[card.input == "debt"], card[card.input == "housing"]
    assert debt.bin.tolist() == ["< 20", ">= 20 and < 32.5; blank", ">= 32.5 and < 900", ">= 900"]
    assert debt.points.iloc[0] > debt.points.iloc[1] > debt.points.iloc[2]
    assert housing.bin.tolist() == ["Family; Own", "Rent; any other; blank"]
    chance = model.score(frame).probability_bad
    assert chance.tolist() == pytest.approx(1 / (1 + 10 * 2 ** ((by_hand(card, frame) - 500) / 40)))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("double=0", "points.double must be"),
        ("odds=[1, 2]", "points.odds must be"),
        ("bins={dept=[20]}", "Did you mean 'debt'"),
        ("bins={debt=[30, 20]}", "rising order"),
        ("bins={housing=[1, 2]}", "groups of levels"),
        ('bins={housing=[["Hut"]]}', "'Hut', which is no level"),
    ],
)
def test_a_wrong_setting_is_refused(evaluated, loans, setting, message):
    with pytest.raises(BadInput, match=message):
        evaluated(loans(200), "status", *POINTS, f"modelling.params.points={{{setting}}}")


@pytest.mark.parametrize("share", [0.004, 0.03, 0.25])
@pytest.mark.parametrize("written", [(0, 1), ("no", "yes"), (0, np.nan)])
def test_the_card_keeps_an_input_that_leaves_no_doubt(share, written):
    random = np.random.default_rng(0)
    risk, flag = random.normal(size=8000), random.random(8000) < share
    y = (flag | (random.logistic(size=8000) < risk - 2)).astype(int)
    frame = pd.DataFrame({"risk": risk, "noise": random.normal(size=8000), "flag": np.where(flag, *written[::-1])})
    features = [learn_feature(frame, name, None) for name in frame]
    X = encode(frame, features)
    card = Points({"bin_price": BIN_PRICE}, list(map(code_count, features)), 2, features=features).fit(X, y)
    assert {term["feature"] for term in card.terms_} >= {0, 2}
    assert card.predict(X)[flag, 1].mean() > 0.75
