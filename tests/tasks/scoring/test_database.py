"""Scores in a database: each batch once, whole or not at all, and only in a table that crispflow made."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pandas as pd
import pytest
import sqlalchemy as sa

from crispflow.schemas.errors import BadInput, SourceUnavailable
from crispflow.tables.database_output import BatchKey, ScoreTable

SERVERS = {"postgres": "CRISPFLOW_TEST_POSTGRES", "mariadb": "CRISPFLOW_TEST_MARIADB"}
KILLED_AFTER_AN_INSERT = """
import os, signal, sys, pandas, sqlalchemy
from crispflow.tables.database_output import BatchKey, ScoreTable

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("INSERT"):
        os.kill(os.getpid(), signal.SIGKILL)

with ScoreTable(*sys.argv[1:]).adding(BatchKey("p", "second", 1)) as added:
    added.add(pandas.DataFrame({"row": range(1, 6001), "prediction": 0.5, "model_version": 1}))
"""


@dataclass
class Database:
    url: str
    name: str
    engine: sa.Engine

    @property
    def table(self):
        return ScoreTable(self.url, self.name)

    def run(self, statement):
        with self.engine.begin() as connection:
            connection.exec_driver_sql(statement.format(self.name))

    def rows(self):
        return pd.read_sql(f"select * from {self.name}", self.engine)

    def add(self, batch, frame, **key):
        with self.table.adding(BatchKey("p", batch, **{"version": 1} | key)) as added:
            added.add(frame)
        return added.written

    def score(self, cli, *more):
        return cli("score", "new.csv", "--output", self.url, "--table", self.name, *more)


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path / 'crm.db'}"
    if request.param in SERVERS and not (url := os.environ.get(SERVERS[request.param])):
        pytest.skip(f"{SERVERS[request.param]} names no server.")
    found = Database(url, f"scores_{uuid.uuid4().hex[:8]}", sa.create_engine(url, poolclass=sa.NullPool))
    yield found
    found.run("drop table if exists {}")
    found.run("drop table if exists {}_old")


@pytest.fixture(scope="module")
def stored(reported, loans, tmp_path_factory):
    frame, workspace = loans(400).assign(ref=[f"{row:05}" for row in range(400)]), tmp_path_factory.mktemp("trained")
    reported(frame, "status", "modelling.models=linear", "data.id=ref", workspace=workspace)
    return frame.head(60), workspace


@pytest.fixture
def batch(stored, tmp_path):
    frame, workspace = stored
    shutil.copytree(workspace, tmp_path / "crispflow-runs")
    frame.to_csv(tmp_path / "new.csv", index=False)
    return frame


def scores(rows, **more):
    return pd.DataFrame({"row": range(1, rows + 1), "prediction": 0.5, "model_version": 1, **more})


def test_a_table_holds_what_a_score_file_does_and_each_batch_once(cli, batch, database):
    cli("score", "new.csv", "--output", "out.parquet", "--reasons", 1)
    first, again = (database.score(cli, "--reasons", 1, "--json").json for _ in range(2))
    assert [(ran["written"], ran["already_written"]) for ran in (first, again)] == [(60, False), (0, True)]
    file, rows = pd.read_parquet("out.parquet"), database.rows().sort_values("row", ignore_index=True)
    pd.testing.assert_frame_equal(rows[list(file)], file, check_dtype=False)
    assert (set(rows.batch), set(rows.project)) == ({first["batch_id"]}, {"made-up"})
    batch.tail(25).to_csv("new.csv", index=False)
    assert database.score(cli, "--top", 5).status == 0
    assert (len(database.rows()), sorted(database.rows()["rank"].dropna())) == (65, [1, 2, 3, 4, 5])


def test_a_rejected_batch_leaves_no_table(cli, batch, database):
    batch.assign(income=batch.income * 12).to_csv("new.csv", index=False)
    assert (database.score(cli).status, sa.inspect(database.engine).has_table(database.name)) == (3, False)


def test_a_table_of_the_users_own_is_never_written_even_if_it_is_a_copy_of_ours(database):
    database.add("first", scores(3))
    database.run("alter table {0} rename to {0}_old")
    database.run("create table {0} as select * from {0}_old")
    for name in (database.name, f"{database.name}_old"):
        with pytest.raises(BadInput, match="not made by crispflow"):
            Database(database.url, name, database.engine).add("second", scores(3))
    assert len(database.rows()) == 3
    database.run("drop table {}")
    assert database.add("second", scores(2)) == 2


def test_a_kill_in_the_middle_leaves_none_of_the_batch_and_the_next_try_adds_all(database):
    database.add("first", scores(3))
    ran = subprocess.run([sys.executable, "-c", KILLED_AFTER_AN_INSERT, database.url, database.name])
    assert (ran.returncode, len(database.rows())) == (-signal.SIGKILL, 3)
    assert (database.add("second", scores(6000)), len(database.rows())) == (6000, 6003)


def test_two_writers_of_one_batch_add_it_once(database):
    database.add("first", scores(1))
    with ThreadPoolExecutor(3) as pool:
        written = list(pool.map(lambda _: database.add("second", scores(500)), range(3)))
    assert (written.count(None), len(database.rows())) == (2, 501)


def test_another_version_adds_its_own_rows_and_a_grown_file_only_its_new_ones(database):
    assert [database.add("a", scores(3)), database.add("a", scores(3, model_version=2), version=2)] == [3, 3]
    assert database.add("a", scores(3, model_version=3), version=None) is None
    assert database.add("b", scores(5), grew_from=["a"]) == 2


def test_a_colleagues_column_and_notes_survive_later_batches(database):
    database.add("first", scores(1))
    database.run("alter table {} add column called text")
    database.run("update {} set called = 'yes'")
    assert [database.add(name, scores(1)) for name in ("first", "second")] == [None, 1]
    assert database.rows().sort_values("batch").called.fillna("").tolist() == ["yes", ""]


def test_any_name_and_cell_stays_text_and_another_type_is_refused(database):
    hostile = '\'); drop table x; -- 100% :a "é" `住宅` 😀'
    names = ['a"b %s :d', "b`c", "probability_A", "probability_a", "long" * 30, "long" * 31, "batch", "😀 "]
    database.add("first", scores(1))
    database.add("second", scores(1, flag=True, day=pd.Timestamp("2024-07-01"), **dict.fromkeys(names, hostile)))
    database.add("third", scores(1, flag=False, **dict.fromkeys(names, "a\0b")))
    second = database.rows().set_index("batch").loc["second"]
    assert (second.eq(hostile).sum(), second[names[0]], str(second.day)[:10]) == (len(names), hostile, "2024-07-01")
    with pytest.raises(BadInput, match="another type of value in its column 'prediction'"):
        database.add("fourth", scores(1, prediction="bad"))


def test_the_scores_can_go_to_the_database_that_the_batch_comes_from(cli, batch, tmp_path):
    url = f"sqlite:///{tmp_path / 'crm.db'}"
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    batch.to_sql("loans", engine, index=False)
    assert cli("score", url, "--set", "data.query=select * from loans", "--output", url).status == 0
    assert pd.read_sql('select ref from "made-up_scores"', engine).ref.tolist() == batch.ref.tolist()


def test_no_password_is_shown(cli, batch, closed_port, monkeypatch):
    url = f"postgresql://ann:hunter2@127.0.0.1:{closed_port}/crm"
    monkeypatch.setenv("CRM", url)
    for ran in (cli("score", "new.csv", "--output", output, "--json") for output in (url, "${CRM}")):
        assert (ran.status, "No rows were added" in ran.err, "hunter2" in ran.out + ran.err) == (2, True, False)
    with pytest.raises(SourceUnavailable):  # which a schedule tries again
        ScoreTable(url, "scores").check()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--table", "scores"], "needs a database URL"),
        (["--output", "sqlite://"], "names no file"),
        (["--output", "sqlite:///new.csv"], "not a database"),
        (["--output", "sqlite:///crm.db", "--table", "x" * 64], "cannot name a table"),
        (["--output", "${NOT_SET_ANYWHERE}"], "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_bad_destination_names_its_cause(cli, batch, words, cause):
    ran = cli("score", "new.csv", *words)
    assert (ran.status, cause in ran.err, len(pd.read_csv("new.csv"))) == (2, True, 60)
