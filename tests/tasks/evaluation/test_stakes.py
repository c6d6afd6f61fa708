import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.store import load_model

LINEAR = "modelling.models=linear"
BY_ROW = 'evaluation.costs={false_positive=100, false_negative="0.2 * amount"}'


@pytest.fixture(scope="module")
def lent(loans):
    return lambda rows, seed=0: loans(rows, seed).assign(
        amount=np.random.default_rng(9 + seed).lognormal(7, 1.2, rows).round()
    )


def test_each_case_is_decided_by_its_own_stakes_in_scores_and_in_sql(reported, lent):
    result = reported(lent(3000), "status", LINEAR, BY_ROW).result
    assert (result.decision, result.threshold) == ("go", None)
    assert set(result.inputs) == {"income", "debt", "housing", "noise", "amount"}
    assert "by its own costs" in Path(result.report).read_text(encoding="utf-8")

    model, later = load_model(Path(result.report).parent), lent(4000, seed=1)
    scores = model.score(later.drop(columns="status"))
    chance, flagged, bad = scores.probability_bad, scores.prediction == "bad", later.status == "bad"
    assert (flagged == (chance * 0.2 * later.amount >= (1 - chance) * 100)).all()

    def cost(flags):
        return 1000 * np.mean(100 * (flags & ~bad) + 0.2 * later.amount * (bad & ~flags))

    assert cost(flagged) < 0.9 * min(cost(chance >= threshold) for threshold in np.linspace(0, 1, 41))
    assert result.money.cost.value == pytest.approx(cost(flagged), rel=0.2)
    with sqlite3.connect(":memory:") as database:
        later.to_sql("batch", database)
        assert pd.read_sql(model.to_sql("batch", "sqlite"), database).prediction.tolist() == scores.prediction.tolist()
    assert "cost of a miss" in model.to_rules()


def test_under_a_capacity_the_cases_with_most_to_save_are_flagged(evaluated, lent):
    outcome = evaluated(lent(3000), "status", LINEAR, BY_ROW, "evaluation.capacity=0.1").evaluation.holdout.outcome
    saving = outcome.outputs[:, 1] * outcome.stakes[:, 1] - outcome.outputs[:, 0] * outcome.stakes[:, 0]
    assert 0.05 < outcome.predicted.mean() <= 0.1
    assert saving[outcome.predicted == 1].min() >= saving[outcome.predicted == 0].max()


def orders(signal, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"risk": random.normal(size=3000), "amount": random.lognormal(4, 1.5, 3000).round(2)})
    return frame.assign(fraud=(random.logistic(size=3000) < signal * frame.risk - 3.6) * 1)


def test_a_saving_that_a_few_large_cases_hide_in_the_holdout_is_settled_on_all_rows(reported):
    costs = 'evaluation.costs={false_positive="0.05 * amount", false_negative="amount"}'
    results = [reported(orders(1.5, seed), "fraud", LINEAR, costs, "modelling.holdout=0.1").result for seed in range(2)]
    assert any(policy.saving.low <= 0 for result in results for policy in result.money.policies[:2])
    assert not any("may not pay" in caution for result in results for caution in result.cautions)


def test_a_model_that_seldom_finds_a_case_worth_flagging_may_not_pay(reported):
    costs = 'evaluation.costs={false_positive="0.3 * amount", false_negative="amount"}'
    result = reported(orders(0.8, 0), "fraud", LINEAR, costs).result
    assert any("may not pay" in caution for caution in result.cautions)


@pytest.mark.parametrize(
    ("miss", "settings", "message"),
    [
        ("amont", [], "Did you mean 'amount'"),
        ("housing", [], "must give a number"),
        ("noise", [], "is below 0 in"),
        ("case when status = 'bad' then 5 else 1 end", [], "not known when|kept from the model"),
        ("amount", ["data.drop=amount"], "name it in data.known"),
    ],
)
def test_a_cost_that_cannot_price_a_case_is_refused(evaluated, lent, miss, settings, message):
    with pytest.raises(BadInput, match=message):
        evaluated(lent(300), "status", f'evaluation.costs={{false_positive=1, false_negative="{miss}"}}', *settings)
