import numpy as np
import pandas as pd

from crispflow.schemas.objections import MissedCriterion

LINEAR = "modelling.models=linear"


def test_a_missed_recall_among_many_classes_steps_back_to_weighted_classes(evaluated):
    random = np.random.default_rng(0)
    kind = random.choice(3, 3000, p=[0.62, 0.19, 0.19])
    frame = pd.DataFrame(np.eye(3)[kind][:, 1:] * 1.4 + random.normal(size=(3000, 2)), columns=["a", "b"])
    frame["y"] = np.array(["usual", "early", "late"])[kind]
    settings = (LINEAR, "evaluation.metric=accuracy", "evaluation.criteria=recall >= 0.9")
    run = evaluated(frame, "y", *settings)
    assert run.leaderboard.step_back.change == "The classes were weighted equally."
    assert isinstance(run.evaluation.chosen.objections[0], MissedCriterion)
    assert evaluated(frame, "y", *settings, "preparation.balance=none").leaderboard.step_back is None


def test_with_no_eligible_candidate_rows_with_gaps_are_tried_the_other_way(evaluated, loans):
    frame = loans(2000)
    frame.loc[::200, "noise"] = np.nan
    unreachable = "evaluation.criteria=roc_auc >= 0.99"
    assert evaluated(frame, "status", LINEAR, unreachable).leaderboard.step_back.change == (
        "Rows with gaps were kept in training."
    )
    assert evaluated(frame, "status", LINEAR, unreachable, "preparation.missing=listwise").leaderboard.step_back is None
    assert evaluated(frame, "status", LINEAR).leaderboard.step_back is None
