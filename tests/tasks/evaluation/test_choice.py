from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.measures.business_score import business_score
from crispflow.measures.objective import aim_at
from crispflow.schemas import Weights
from crispflow.schemas.brief import EvaluationSettings
from crispflow.schemas.contract import Target
from crispflow.schemas.objections import NoBetterThanBaseline
from crispflow.selection.frontier import bounded
from crispflow.selection.trial import FoldRun, Trial

VALIDATION_ONLY = "evaluation.weights={stability=0, training=0, validation=1}"


def test_stable_tree_beats_more_accurate_forest():
    tree = business_score(training=72 / 75, validation=71 / 75, weights=Weights())
    forest = business_score(training=1.0, validation=72 / 75, weights=Weights())
    assert (tree, forest) == pytest.approx((0.9693, 0.9680), abs=1e-4)


def test_on_validation_alone_the_forest_wins():
    weights = Weights(stability=0, training=0, validation=1)
    assert (business_score(72 / 75, 71 / 75, weights), business_score(1.0, 72 / 75, weights)) == pytest.approx(
        (0.9467, 0.96), abs=1e-4
    )


def test_a_tie_goes_to_the_more_explainable_and_eligibility_comes_first():
    plain, opaque = (Trial("cart", {}, [FoldRun(None, None, ease)], score=0.9) for ease in (1, 0.2))
    ineligible = Trial("cart", {}, plain.runs, score=0.99, objections=(NoBetterThanBaseline(),))
    assert max([opaque, plain, ineligible], key=lambda trial: trial.standing) is plain


@pytest.fixture(scope="module")
def with_interaction():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1200, 4)).round(3), columns=list("abcd"))
    return frame.assign(y=(random.logistic(size=1200) < 2.5 * frame.a + 1.8 * frame.b * frame.c).astype(int))


def test_weights_decide_and_the_report_says_why(reported, with_interaction):
    rivals = ('modelling.models=["linear", "forest"]', "modelling.params.forest={min_samples_leaf=1, n_estimators=80}")
    unbounded = "evaluation.max_sacrifice=1"
    stable, accurate = (reported(with_interaction, "y", *rivals, more).result for more in (unbounded, VALIDATION_ONLY))
    assert (stable.chosen, accurate.chosen) == ("linear", "forest")
    assert stable.choice.most_accurate == "forest"
    assert (stable.choice.alternatives[0].weights.stability, stable.choice.alternatives[0].model) == (0, "forest")
    assert "more accurate in validation" in Path(stable.report).read_text(encoding="utf-8")


def test_the_explainability_weight_can_buy_a_tree(evaluated, loans):
    boards = [
        evaluated(loans(), "status", *more).leaderboard for more in ([], ["evaluation.weights.explainability=10"])
    ]
    assert [board.leader.model for board in boards] in (["linear", "cart"], ["linear", "oner"])


def test_a_candidates_score_does_not_depend_on_which_others_ran(evaluated, loans):
    alone, among = (
        evaluated(loans(), "status", f"modelling.models={names}", "evaluation.max_sacrifice=1").leaderboard
        for names in (["vote"], ["cart", "vote", "linear"])
    )
    assert alone.trials["vote"].score == among.trials["vote"].score


def test_over_and_under_fitting_are_named(evaluated, loans):
    settings = (
        'modelling.models=["forest", "oner", "linear"]',
        "modelling.params.forest.min_samples_leaf=1",
        "modelling.params.oner.min_rows=60",
    )
    fits = {row.model: row.fit for row in evaluated(loans(), "status", *settings).leaderboard.candidates}
    assert fits == {"forest": "over-fitting", "oner": "under-fitting", "linear": None, "baseline": None}


def test_the_holdout_never_steers_a_choice(evaluated, loans):
    frame = loans().assign(loan_id=[f"L{number:04}" for number in range(900)])
    first = evaluated(frame, "status")
    spoiled, rows = frame.copy(), first.understanding.split.holdout.rows
    spoiled.loc[rows, ["income", "debt"]] = frame.loc[rows[::-1], ["income", "debt"]].to_numpy()
    second = evaluated(spoiled, "status")
    assert second.leaderboard.candidates == first.leaderboard.candidates
    assert (first.evaluation.decision, second.evaluation.decision) == ("go", "no-go")


@pytest.fixture(scope="module")
def products():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(700, 5)).round(3), columns=list("abcde"))
    return frame.assign(y=0.5 * frame.a + frame.b * frame.c + random.normal(0, 0.4, 700))


def test_the_choice_gives_up_little_and_says_truly_how_much(evaluated, products):
    rivals = 'modelling.models=["linear", "boosting"]'
    usual, free, best = (
        evaluated(products, "y", rivals, "preparation.reduce=none", *more).evaluation
        for more in ([], ["evaluation.weights.stability=50"], [VALIDATION_ONLY])
    )
    assert (usual.decision, usual.chosen.model, free.chosen.validation < 0.4) == ("go", "boosting", True)
    assert usual.chosen.validation > best.chosen.validation - 0.02 > 0.6
    assert free.choice.given_up == pytest.approx(best.chosen.validation - free.chosen.validation)


def test_a_gap_criterion_vetoes_and_binds_no_bound(evaluated, products):
    run = evaluated(products, "y", 'modelling.models=["linear", "boosting"]', "evaluation.criteria=gap <= 0.05")
    assert (run.evaluation.decision, run.evaluation.chosen.gap <= 0.05) == ("go", True)
    assert run.evaluation.choice.given_up > 0.1


def trial_of(training, by_fold):
    trial = Trial("cart", {}, [FoldRun(None, None, 1)], training=training, validation=np.mean(by_fold), by_fold=by_fold)
    return trial.weighed(Weights())


@pytest.mark.parametrize(
    ("losses", "wins"), [([0.009] * 4, True), ([0.08, -0.04, 0.07, -0.03], True), ([0.021, 0.019, 0.02, 0.02], False)]
)
def test_a_steadier_model_wins_where_its_loss_is_small_or_within_sampling_error(losses, wins):
    objective = aim_at(EvaluationSettings(), Target(name="y", task="regression"), 100)
    accurate, steady = trial_of(1.0, [0.85] * 4), trial_of(0.85, [0.85 - loss for loss in losses])
    assert (bounded(steady, accurate, objective).standing > accurate.standing) == wins
