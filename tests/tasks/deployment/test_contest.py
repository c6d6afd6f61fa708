import numpy as np
import pandas as pd
import pytest

from crispflow.store import Project

LINEAR = "modelling.models=linear"


@pytest.fixture
def challenge(reported, loans, tmp_path):
    """Stores a champion, then runs a challenger against it."""

    def run(frame, *settings, target="status", champion=None):
        reported(loans(2000) if champion is None else champion, "status", LINEAR, workspace=tmp_path)
        result = reported(frame, target, LINEAR, *settings, workspace=tmp_path).result
        assert result.decision == "go"
        assert Project.find(tmp_path).registry().champion == (2 if result.promoted else 1)
        return result.promotion

    return run


def test_an_equally_good_challenger_on_new_rows_is_promoted(challenge, loans):
    promotion = challenge(loans(2000, seed=1))
    assert (promotion.promoted, promotion.contest.fresh_rows) == (True, 600)


def test_a_go_that_is_clearly_worse_on_fresh_rows_is_stored_and_not_promoted(challenge, loans):
    promotion = challenge(loans(2000, seed=1), 'data.drop=["income", "housing"]')
    assert not promotion.promoted
    assert promotion.contest.champion_lead.low > 0
    assert "crispflow promote 2" in promotion.reason


def test_rows_that_the_champion_trained_on_are_not_counted(challenge, loans):
    grown = pd.concat([loans(2000), loans(1000, seed=1)]).rename(columns=str.upper).assign(extra=np.arange(3000) % 3)
    assert 250 < challenge(grown, "data.rename={STATUS='status'}").contest.fresh_rows < 350


def test_without_fresh_rows_the_stored_interval_decides(challenge, loans):
    frame = loans(2000)
    leaking = frame.assign(calls=(frame.status == "bad") * 2 + np.random.default_rng(0).normal(size=2000))
    promotion = challenge(leaking, "data.drop=calls", champion=leaking)
    assert (promotion.promoted, promotion.contest.fresh_rows) == (False, 0)
    assert "leaked" in promotion.reason


def test_the_same_data_and_brief_are_not_promoted_again(challenge, loans):
    assert "those of version 1" in challenge(loans(2000).sample(frac=1, random_state=0), "compute.workers=1").reason


def test_another_positive_class_is_not_promoted(challenge, loans):
    assert "positive class" in challenge(loans(2000, seed=1), "data.positive=good").reason


def test_a_manual_promotion_waits(challenge, loans):
    promotion = challenge(loans(2000, seed=1), "deployment.promote=manual")
    assert not promotion.promoted
    assert "waits" in promotion.reason
