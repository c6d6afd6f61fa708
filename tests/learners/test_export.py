import os
import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlalchemy

from crispflow.schemas import BadInput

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


def in_sqlite(frame, query):
    with sqlite3.connect(":memory:") as connection:
        frame.to_sql(TABLE, connection, index=False)
        return pd.read_sql(query, connection)


def in_postgres(frame, query):
    if not (url := os.environ.get("CRISPFLOW_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL server: set CRISPFLOW_TEST_POSTGRES to its URL")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        database = connection.connection.driver_connection
        kinds = {"f": "double precision", "b": "boolean", "M": "timestamp"}
        columns = ", ".join(
            '"{}" {}'.format(name.replace('"', '""'), kinds.get(dtype.kind, "text"))
            for name, dtype in frame.dtypes.items()
        )
        database.execute(f'CREATE TEMPORARY TABLE "new ""loans""" ({columns})')
        with database.cursor().copy('COPY "new ""loans""" FROM STDIN') as copy:
            for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
                copy.write_row(row)
        found = database.execute(query)
        return pd.DataFrame(found.fetchall(), columns=[column.name for column in found.description])


def in_duckdb(frame, query):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register(TABLE, frame.astype({OWNER: object}) if OWNER in frame else frame)
        return database.sql(query).df()


def in_mariadb(frame, query):
    if not (url := os.environ.get("CRISPFLOW_TEST_MARIADB")):
        pytest.skip("no MariaDB server: set CRISPFLOW_TEST_MARIADB to its URL")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        cursor, kinds = connection.connection.cursor(), {"f": "double", "b": "boolean", "M": "datetime"}
        columns = ", ".join(f"`{name}` {kinds.get(dtype.kind, 'text')}" for name, dtype in frame.dtypes.items())
        cursor.execute(f"CREATE TEMPORARY TABLE `{TABLE}` ({columns})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        cursor.executemany(f"INSERT INTO `{TABLE}` VALUES ({', '.join(['%s'] * frame.shape[1])})", rows)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


DATABASES = {"sqlite": in_sqlite, "postgres": in_postgres, "duckdb": in_duckdb, "mariadb": in_mariadb}


def assert_same_scores(model, frame, dialect):
    expected = model.score(frame, force=True).drop(columns=["row", "warnings", "model_version"])
    query = model.to_sql(TABLE, dialect)
    found = DATABASES[dialect](frame, query).sort_values("loan_id", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-6)
    assert not re.search("[\x00-\x09\x0b-\x1f]", query)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def model(request, model_of):
    name, task = request.param
    target, more = {
        "pca": ("flag's", ["preparation.reduce=pca", "evaluation.costs={false_positive=1, false_negative=3}"]),
        "costs": ("grade", ["evaluation.costs={0={1=1, 2=1}, 1={0=1, 2=1}, 2={0=9, 1=4}}"]),
    }.get(task, (TARGETS.get(task), []))
    frame, labels = awkward(900, 0)
    settings = (f"modelling.models={name}", "modelling.folds=2", "data.time=false", "evaluation.weights.stability=0")
    more = [*more, "modelling.params.boosting.n_estimators=25"]
    return model_of(frame.assign(**{target: labels[target]}), target, *settings, *more)


@pytest.mark.parametrize("dialect", DATABASES)
def test_the_query_gives_the_scores(model, dialect):
    assert_same_scores(model, new_rows(model), dialect)


@pytest.mark.parametrize(
    ("task", "link"),
    [("binary", "identity"), ("multiclass", "identity"), ("regression", "identity"), ("regression", "log")],
)
def test_trees_that_start_from_curves_are_exported_with_them(model_of, task, link):
    frame, labels = awkward(900, 0)
    target = labels[TARGETS[task]]
    fixed = f"modelling.params.boosting={{curves=true, n_estimators=10, link='{link}'}}"
    settings = ("modelling.models=boosting", "modelling.folds=2", "data.time=false", fixed)
    model = model_of(frame.assign(y=abs(target) if link == "log" else target), "y", *settings)
    assert "a curve for each input" in model.result.description
    assert_same_scores(model, new_rows(model), "sqlite")


def test_sql_server_is_given_unicode_text(model_of, loans):
    frame = loans().replace({"Rent": "Loué"})
    assert "N'loué'" in model_of(frame, "status", "modelling.models=linear", "modelling.folds=2").to_sql(dialect="tsql")


def test_rules_speak_of_the_users_columns_and_include_the_decision(model):
    rules = model.to_rules()
    assert AMOUNT in rules
    assert "-999 means blank" in rules
    assert ("Decision" in rules) == bool(model.target.labels)
    assert ("Calibration" in rules) == (bool(model.target.labels) and model.result.chosen != "points")


def test_a_trees_rules_can_be_read_off(model_of):
    frame = pd.DataFrame({"age": np.tile(np.arange(20, 60), 10), "noise": np.random.default_rng(0).normal(size=400)})
    rules = model_of(
        frame.assign(y=np.where(frame.age > 44, "old", "young")), "y", "modelling.models=cart", "data.keep=age"
    ).to_rules()
    assert "IF age <= 44.5 THEN y = young" in rules
    assert "IF age > 44.5 THEN y = old" in rules


def test_another_family_says_which_can_be_exported(model_of, loans):
    with pytest.raises(BadInput, match="These can: boosting, c45, cart, linear, oner, points"):
        model_of(loans(), "status", "modelling.models=naive_bayes").to_sql()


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


@pytest.mark.parametrize("dialect", DATABASES)
def test_the_query_reads_spellings_and_exposure_as_scoring_does(claims_model, dialect):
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
    frame.loc[:4, "band"] = ["1", "2.0", "2.50", "2,5", "3"]
    frame.loc[10:12, "years"] = [0, np.nan, -1]
    assert claims_model.contract.by_name()["gene"].levels == ("AA", "Aa", "aa")
    assert_same_scores(claims_model, frame, dialect)


def test_postgres_does_not_plan_to_compile_a_large_model(model_of):
    frame, labels = awkward(900, 0)
    settings = ("modelling.models=boosting", "modelling.params.boosting.n_estimators=40", "modelling.folds=2")
    model = model_of(frame.assign(grade=labels["grade"]), "grade", "data.time=false", *settings)
    plan = in_postgres(awkward(20_000, 1)[0], f"EXPLAIN (FORMAT JSON) {model.to_sql(TABLE)}").iloc[0, 0][0]
    # It compiles by expected cost. That of reading the rows is under 0.1 each, and these trees would add 1.
    assert plan["Plan"]["Total Cost"] < 0.1 * 20_000
    assert_same_scores(model, new_rows(model), "postgres")
