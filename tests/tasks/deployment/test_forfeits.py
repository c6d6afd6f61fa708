"""A champion against a new brief, against the champions before it, and a holdout that is looked at again and again."""

import shutil

import numpy as np
import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas.brief_file import build_brief, parse_setting
from crispflow.store import Project
from crispflow.store.champion import promote
from crispflow.tasks.deployment.comparison import compare_versions

QUICK = ("modelling.models=linear", "modelling.folds=2", "modelling.effort=quick", "preparation.balance=none")
BRIEF = {
    "name": "shop",
    "data": {"target": "y", "time": "day", "id": ["key"]},
    "derive": {"load": "debt / 10"},
    "tables": {"orders": {"key": "key", "time": "at", "windows": ["30d"]}},
}


@pytest.fixture(scope="module")
def shop():
    """Customers, whose age, debt and orders each say something of `y`. Those in the north are flagged far more."""
    random, keys = np.random.default_rng(0), 900
    pull = random.normal(size=(3, keys))
    who = np.repeat(np.arange(keys), 4)
    at = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(90, size=len(who)), "D")
    orders = pd.DataFrame({"key": who, "at": at, "size": (pull[2][who] + random.normal(size=len(who)) / 3).round(2)})
    rows = pd.DataFrame({"key": np.arange(keys), "day": pd.Timestamp("2023-04-01"), "age": pull[0], "debt": pull[1]})
    rows["region"] = np.where(pull[2] + random.normal(size=keys) / 2 > 0, "north", "south")
    rows["y"] = (random.logistic(size=keys) < [1.2, 1.2, 1.2] @ pull) * 1
    return rows, orders


@pytest.fixture(scope="module")
def train(shop):
    def run(workspace, *settings):
        brief = build_brief(BRIEF, map(parse_setting, (*QUICK, "compute.workers=1", "data.drop=region", *settings)))
        with unrecorded():
            return crisp_dm(brief, shop[0], workspace, {"orders": shop[1]})

    return run


@pytest.fixture(scope="module")
def champion(train, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("champion")
    assert train(workspace).promoted
    return workspace


@pytest.fixture
def challenge(train, champion, tmp_path):
    shutil.copytree(champion, tmp_path, dirs_exist_ok=True)
    return lambda *settings: train(tmp_path, *settings).promotion


@pytest.mark.parametrize(
    ("setting", "broken"),
    [
        ("modelling.monotone={age='down'}", "modelling.monotone"),
        ("tables.orders.delay=20d", "tables.orders.delay"),
        ("tables.orders.where='size < 0'", "tables.orders.where"),
        ("derive.load='abs(debt)'", "derive.load"),
        ("evaluation.capacity=0.1", "evaluation.capacity"),
        ("evaluation.costs={false_positive=1, false_negative=2}", "evaluation.costs"),
        ("evaluation.grades={A=0.3, B=1}", "evaluation.grades"),
        ("evaluation.criteria=['recall >= 0.9']", "evaluation.criteria"),
    ],
)
def test_a_champion_that_breaks_a_rule_of_the_new_brief_forfeits(challenge, setting, broken):
    promotion = challenge(setting)
    assert (promotion.promoted, promotion.contest.broken) == (True, (broken,))
    assert broken in promotion.reason


def test_a_champion_that_reads_a_column_dropped_from_its_events_forfeits(challenge):
    promotion = challenge("tables.orders.drop=size")
    assert (promotion.promoted, promotion.contest.forfeited) == (True, ("size",))
    assert promotion.contest.champion_lead.low > 0


def test_a_champion_that_misses_a_new_fairness_criterion_forfeits(train, shop, tmp_path):
    shut_out = ("data.protected=region", "data.drop=[]")
    assert train(tmp_path, *shut_out).promoted
    fair = train(tmp_path, *shut_out, "tables.orders.drop=size", "evaluation.criteria=['impact_ratio >= 0.7']")
    assert fair.promotion.contest.broken == ("evaluation.criteria",)


@pytest.mark.parametrize(
    "settings",
    [
        ("modelling.models=oner", "evaluation.criteria=['roc_auc >= 0.55']", "derive.load='debt/10'"),
        ("preparation.max_inputs=1", "tables.orders.windows=['60d']", "tables.orders.delay=0d"),
    ],
)
def test_a_better_champion_that_meets_the_new_brief_stays(challenge, settings):
    promotion = challenge(*settings)
    assert (promotion.promoted, promotion.contest.forfeited, promotion.contest.broken) == (False, (), ())


def test_a_challenger_must_also_match_the_earlier_champions_that_meet_the_brief(challenge, tmp_path):
    project = Project.find(tmp_path)
    challenge("modelling.models=oner")
    promote(project, 2)
    promotion = challenge("preparation.max_inputs=2")
    assert (promotion.promoted, promotion.contest.champion, promotion.contest.is_earlier) == (False, 1, True)
    assert compare_versions(project, 1, 3).better == 1
    assert challenge("tables.orders.drop=size").promoted


def test_a_forfeited_place_goes_to_an_earlier_champion_that_beats_the_challenger(challenge, tmp_path):
    project = Project.find(tmp_path)
    challenge("data.drop=[]")
    promote(project, 2)
    promotion = challenge("preparation.max_inputs=2", "deployment.promote=manual")
    assert (promotion.restored, project.registry().champion) == (None, 2)
    promotion = challenge("preparation.max_inputs=2")
    assert (promotion.promoted, promotion.restored, project.registry().champion) == (False, 1, 1)


def test_looks_count_the_versions_that_were_tested_on_much_the_same_holdout(reported, loans, tmp_path):
    frame, grown = loans(400), pd.concat([loans(400), loans(30, seed=1)])
    runs = [
        (frame, ()),
        (frame, ("data.drop=noise",)),
        (frame, ("modelling.seed=1",)),
        (loans(400, seed=2), ()),
        (grown, ()),
        (frame[::-1], ("data.drop=housing",)),
        (frame, ("data.drop=debt",)),
    ]
    results = [reported(rows, "status", *QUICK, *settings, workspace=tmp_path).result for rows, settings in runs]
    assert [result.looks for result in results] == [1, 2, 1, 1, 3, 4, 5]
    assert ["flattered" in " ".join(result.cautions) for result in results] == [False] * 6 + [True]
