"""A whole model in a database, against `score`; and as rules."""

import re
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import deployment
from crispflow.learners.families import families
from crispflow.learners.learner import Shape
from crispflow.schemas import BadInput
from crispflow.selection.trial import Judge
from crispflow.store import Project, load_model

DIALECTS = ["sqlite", "postgres", "duckdb", "mariadb"]
AMOUNT, OWNER, TABLE = 'net "amount" %', "owner's kind; --", 'new "loans"'
LEVELS = ["O'Brien", 'the "firm"', "Écu", "x'); DROP TABLE t; --", "back\\slash", "résumé", "resume", "red\x1b[31m"]
TARGETS = {"binary": "flag's", "multiclass": "grade", "regression": "price"}
CASES = [(name, task) for name in ("oner", "c45", "cart", "linear", "boosting") for task in TARGETS]
CASES = [case for case in CASES if case not in (("oner", "regression"), ("c45", "regression"))]
CASES += [("points", "binary"), ("vote", "binary"), ("vote", "regression"), ("linear", "pca"), ("boosting", "costs")]


def awkward(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "loan_id": [f"L{seed}{number:05}" for number in range(rows)],
            AMOUNT: random.normal(5, 2, rows).round(1),
            "age": random.integers(18, 70, rows).astype(float),
            OWNER: random.choice(LEVELS, rows),
            "insured": random.choice([True, False], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1200 * 24, rows), unit="h"),
        }
    )
    level = frame[AMOUNT] / 2 + frame.age / 20 + 1.5 * frame[OWNER].isin([*LEVELS[:2], "résumé"]) + frame.insured
    level += (
        1.5 * (frame.opened.dt.day_of_week > 4)
        + (frame.opened.dt.month < 5)
        + (frame.opened.dt.hour < 8)
        + random.normal(0, 0.7, rows)
    )
    frame.loc[random.random(rows) < 0.1, AMOUNT] = np.nan
    frame.loc[random.random(rows) < 0.03, AMOUNT] = -999
    frame.loc[random.random(rows) < 0.1, OWNER] = None
    labels = {
        "flag's": np.where(level > 7.5, "it's bad", "fine"),
        "grade": np.digitize(level, [6, 8]),
        "price": np.exp(level / 2),
    }
    return frame, labels


def new_rows(model):
    """With gaps where training had none, unseen levels, other letter cases, and values on the model's own cuts."""
    frame = awkward(400, 1)[0]
    frame.loc[:9, "age"] = np.nan
    frame.loc[5:15, "opened"] = pd.NaT
    frame.loc[10:30, OWNER] = "never seen"
    frame.loc[31:40, OWNER] = [
        " o'brien ",
        "ÉCU",
        "O’Brien.",
        "RESUME\r",
        "Résumé",
        "resumé",
        "The   “firm”",
        "N/A",
        "",
        "?",
    ]
    frame.loc[41:44, AMOUNT] = [1e9, -50, 0, 1e-12]
    formula, features = model.predictor.learner.members()[0].learner.formula(), model.predictor.preparation.outputs
    cuts = {
        (test.feature, test.high)
        for tree in formula.trees
        for path, _ in tree.leaves()
        for test in path
        if test.high < 1e9
    }
    cuts |= {(curve.feature, knot) for curve in formula.curves for knot in curve.knots}
    for row, (feature, cut) in enumerate(sorted(cuts)[:300], start=50):
        if features[feature]["column"] in frame:
            frame.loc[row, features[feature]["column"]] = cut
    return frame


@pytest.fixture(scope="module")
def same_scores(answer):
    def check(model, frame, dialect):
        expected = model.score(frame, force=True).drop(columns=["row", "warnings", "model_version"])
        query = model.to_sql(TABLE, dialect)
        found = answer(dialect, {TABLE: frame}, query).sort_values("loan_id", ignore_index=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-6)
        assert not re.search("[\x00-\x09\x0b-\x1f]", query)
        return found

    return check


@pytest.fixture(scope="module")
def fitted(evaluated, tmp_path_factory):
    """One run for each task. Any family is then calibrated on its folds, and takes the place of its stored model."""

    @cache
    def stored(task):
        target, more = {
            "pca": ("flag's", ["preparation.reduce=pca", "evaluation.costs={false_positive=1, false_negative=3}"]),
            "costs": ("grade", ["evaluation.costs={0={1=1, 2=1}, 1={0=1, 2=1}, 2={0=9, 1=4}}"]),
        }.get(task, (TARGETS.get(task), []))
        frame, labels = awkward(900, 0)
        settings = (
            "modelling.models=cart",
            "modelling.folds=2",
            "data.time=false",
        )
        run = evaluated(frame.assign(**{target: labels[target]}), target, *settings, *more)
        with unrecorded():
            project = Project.at(tmp_path_factory.mktemp("runs"), run.brief.project)
            report = deployment(run.brief, run, project, "", time.monotonic()).result.report
        return run, load_model(Path(report).parent)

    def fit(name, task, **settings):
        run, model = stored(task)
        judge = Judge(run.prepared.folds, run.objective)

        def trial_of(name, settings):
            shape = Shape(*run.prepared.development.X.shape, run.objective.classes, multiplicative=task == "regression")
            recipe = families()[name].recipes(shape, "quick")[-1]
            middling = {
                key: value[len(value) // 2] if isinstance(value, list) else value for key, value in recipe.items()
            }
            middling |= {"n_estimators": 25} if name == "boosting" else {}
            return judge.finalised(judge.cross_validate(name, middling | settings))

        if name == "vote":
            members = (trial_of(name, {}) for name in ("linear", "cart", "boosting"))
            settings["members"] = [
                {"model": trial.model, "settings": trial.settings, "weight": weight, "calibration": trial.calibration}
                for trial, weight in zip(members, (0.5, 0.2, 0.3), strict=True)
            ]
        predictor = trial_of(name, settings).fit(run.prepared.development, 1)
        return replace(model, predictor=predictor, result=model.result.model_copy(update={"chosen": name}))

    return fit


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def model(request, fitted):
    return fitted(*request.param)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_query_gives_the_scores(same_scores, model, dialect):
    same_scores(model, new_rows(model), dialect)


@pytest.mark.parametrize(
    ("task", "link"),
    [("binary", "identity"), ("multiclass", "identity"), ("regression", "identity"), ("regression", "log")],
)
def test_trees_that_start_from_curves_are_exported_with_them(same_scores, fitted, task, link):
    model = fitted("boosting", task, curves=True, n_estimators=10, link=link)
    assert "a curve for each input" in model.predictor.learner.describe()
    same_scores(model, new_rows(model), "sqlite")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_single_precision_on_a_cut_gets_the_points_of_the_number_that_it_shows(same_scores, fitted, dialect):
    model = fitted("points", "binary", bins={AMOUNT: [3.3, 4.7, 5.1, 6.3]})
    frame = awkward(40, 1)[0].assign(**{AMOUNT: [3.3, 4.7, 5.1, 6.3] * 10})
    found = same_scores(model, frame.astype({AMOUNT: "float32"}), dialect)
    assert found.points.tolist() == model.score(frame, force=True).points.tolist()


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb"])
def test_times_with_a_zone_score_alike_on_a_connection_outside_utc(same_scores, fitted, dialect):
    frame = awkward(200, 1)[0]
    same_scores(fitted("linear", "binary"), frame.assign(opened=frame.opened.dt.tz_localize("UTC")), dialect)


def test_sql_server_is_given_unicode_text(claims_model):
    assert "N'москва'" in claims_model.to_sql(dialect="tsql")


def test_rules_speak_of_the_users_columns_and_include_the_decision(model):
    rules = model.to_rules()
    assert AMOUNT in rules
    assert "-999 means blank" in rules
    assert ("Decision" in rules) == bool(model.target.labels)
    assert ("Calibration" in rules) == (bool(model.target.labels) and model.result.chosen != "points")


def test_a_trees_rules_can_be_read_off(model_of):
    frame = pd.DataFrame({"age": np.tile(np.arange(20, 60), 10), "noise": np.random.default_rng(0).normal(size=400)})
    rules = model_of(
        frame.assign(y=np.where(frame.age > 44, "old", "young")),
        "y",
        "modelling.models=cart",
        "modelling.folds=2",
        "data.keep=age",
    ).to_rules()
    assert "IF age <= 44.5 THEN y = young" in rules
    assert "IF age > 44.5 THEN y = old" in rules


def test_another_family_says_which_can_be_exported(fitted):
    with pytest.raises(BadInput, match="These can: boosting, c45, cart, linear, oner, points"):
        fitted("naive_bayes", "binary").to_sql()


def spelled(rows, seed):
    """Levels that differ only in case, numbers as levels, and an exposure."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "loan_id": [f"L{seed}{number:05}" for number in range(rows)],
            "gene": random.choice(["aa", "Aa", "AA"], rows),
            "town": random.choice(["Straße", "Ørsted Øst", "Москва", "St. Ives", "Married"], rows),
            "band": random.choice(["01", "02", "2.5"], rows),
            "years": random.uniform(0.1, 2, rows).round(2),
        }
    )
    rate = 1 + frame.gene.map({"aa": 0, "Aa": 3, "AA": 7}) + frame.town.str.len() / 2 + frame.band.astype(float)
    return frame.assign(claims=random.poisson(rate * frame.years))


@pytest.fixture(scope="module")
def claims_model(model_of):
    settings = (
        "data.exposure=years",
        "data.columns.band.type=category",
        "modelling.models=linear",
        "modelling.folds=2",
    )
    return model_of(spelled(900, 0), "claims", *settings)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_query_reads_spellings_and_exposure_as_scoring_does(same_scores, claims_model, dialect):
    frame = spelled(200, 1).drop(columns="claims")
    frame.loc[:3, "gene"] = ["aA", " Aa ", "AA.", None]
    frame.loc[:7, "town"] = [
        "STRASSE",
        "ørsted  øst",
        "МОСКВА",
        "st. ives",
        "Married.",
        "St Ives",
        "Orsted Ost",
        "москва",
    ]
    frame.loc[:5, "band"] = ["1", "2.0", "2.50", "2,5", "3", "002"]
    frame.loc[10:12, "years"] = [0, np.nan, -1]
    assert claims_model.contract.by_name()["gene"].levels == ("AA", "Aa", "aa")
    same_scores(claims_model, frame, dialect)


def test_postgres_does_not_plan_to_compile_a_large_model(answer, same_scores, fitted):
    model, rows = fitted("boosting", "multiclass", n_estimators=40), {TABLE: awkward(2000, 1)[0]}
    query = model.to_sql(TABLE)
    plan = answer("postgres", rows, f"EXPLAIN (FORMAT JSON) {query}").iloc[0, 0][0]["Plan"]
    # It compiles by expected cost. That of reading the rows is under 0.1 each, and these trees would add 1.
    assert plan["Total Cost"] < 0.1 * 2000
    same_scores(model, new_rows(model), "postgres")
