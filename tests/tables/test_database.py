import datetime as dt
import os
import socket
import sqlite3
import traceback
import uuid
from contextlib import closing

import pytest
import sqlalchemy

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.schemas.errors import BadInput, SourceUnavailable
from crispflow.tables import read_batches, read_table

SETUP = (
    "create table {0} (key bigint, amount numeric(9, 3), opened date, repaid boolean, city text)",
    "insert into {0} values (1234567890123456789, 1.234, '2024-01-31', true, 'Zürich: 5%')",
    "insert into {0} values (2, null, null, false, null)",
)


def load(source, query):
    return read_table(DataSettings(source=source, query=query))


@pytest.fixture
def postgres():
    url = os.environ.get("CRISPFLOW_TEST_POSTGRES")
    if not url:
        pytest.skip("CRISPFLOW_TEST_POSTGRES names no PostgreSQL server")
    name = f"loans_{uuid.uuid4().hex}"
    address = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(address, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        for statement in SETUP:
            connection.execute(sqlalchemy.text(statement.format(name)))
        yield url.replace("+psycopg", ""), name
        connection.execute(sqlalchemy.text(f"drop table {name}"))


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "loans #1.db")) as connection:
        connection.executescript(";".join(SETUP).format("loans"))
    return f"sqlite:///{tmp_path}/loans #1.db", "loans"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def test_query_is_read_whole_and_in_batches(database, values):
    url, name = database
    query = f"-- all; of them\nselect * from {name} where city like '%: 5%' or key = 2 order by key desc;"
    table = load(url, query)
    assert values(table.frame["key"]) == ["1234567890123456789", "2"]
    assert values(table.frame["amount"]) == [1.234, None]
    assert values(table.frame["opened"]) == [dt.datetime(2024, 1, 31), None]
    assert values(table.frame["city"]) == ["Zürich: 5%", None]
    batches = read_batches(Reading(source=url, query=query), table.contract, ["amount", "repaid"], chunk_rows=1)
    assert [values(batch.frame["amount"]) for batch in batches] == [[1.234], [None]]


@pytest.mark.parametrize(
    "query",
    [
        "delete from {0}",
        "select 1; delete from {0}",
        "with gone as (delete from {0} returning *) select * from gone",
        "with one as (select 1) delete from {0}",
        "select absent from {0}",
        "select * from {0} where 1 = 0",
        "select 'open from {0}",
        None,
    ],
)
def test_bad_query_fails_at_once_and_changes_nothing(database, query):
    url, name = database
    with pytest.raises(BadInput) as error:
        load(url, query and query.format(name))
    assert not isinstance(error.value, SourceUnavailable)
    assert len(load(url, f"select * from {name}").frame) == 2


def test_failing_cast_does_not_quote_the_cell(postgres):
    url, name = postgres
    with pytest.raises(BadInput, match="query failed") as error:
        load(url, f"select city::integer from {name}")
    assert "Zürich" not in str(error.value)


def test_unknown_database_is_not_retried(postgres):
    url = sqlalchemy.make_url(postgres[0]).set(database="absent").render_as_string(hide_password=False)
    with pytest.raises(BadInput, match="refused the connection") as error:
        load(url, "select 1")
    assert not isinstance(error.value, SourceUnavailable)


def test_absent_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(BadInput, match="No database file"):
        load(f"sqlite:///{tmp_path}/absent.db", "select 1")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("from_variable", [False, True])
@pytest.mark.parametrize(
    ("scheme", "kind", "message"),
    [
        ("postgresql", SourceUnavailable, "Connection refused"),
        ("postgresql+pg8000", BadInput, "Install pg8000"),
        ("nosuchbase", BadInput, "no such database"),
    ],
)
def test_password_is_in_no_error(monkeypatch, scheme, kind, message, from_variable):
    password = "hunter@two/" + "secret"
    monkeypatch.setenv("PASSWORD", password)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound but not listening, like a server that is down
        url = f"{scheme}://ann:{'${PASSWORD}' if from_variable else password}@127.0.0.1:{closed.getsockname()[1]}/db"
        with pytest.raises(kind, match=message) as error:
            load(url, "select 1")
    shown = "".join(traceback.format_exception(error.value))
    assert "hunter" not in shown
    assert "two/" not in shown
    assert error.value.__context__ is None
