import datetime as dt
import os
import socket
import sqlite3
import traceback
import uuid
from contextlib import closing
from pathlib import PureWindowsPath

import duckdb
import pytest
import sqlalchemy

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.schemas.errors import BadInput, SourceUnavailable
from crispflow.tables import read_batches, read_table
from crispflow.tables.formats.database import sqlite_uri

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


@pytest.fixture
def duck(tmp_path):
    with duckdb.connect(tmp_path / "loans.duckdb") as connection:
        connection.execute(";".join(SETUP).format("loans"))
    return f"duckdb:///{tmp_path}/loans.duckdb", "loans"


@pytest.fixture
def mariadb():
    url = os.environ.get("CRISPFLOW_TEST_MARIADB")
    if not url:
        pytest.skip("CRISPFLOW_TEST_MARIADB names no MariaDB server")
    name = f"kinds_{uuid.uuid4().hex}"
    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"create table {name} (flag bit(1), mask bit(8), d double, takes time)")
        connection.exec_driver_sql(
            f"insert into {name} values (1, 49, 1.29, '01:30'), (0, 200, 2.5, '36:00'), (null, 0, 3, '00:15')"
        )
        yield url.replace("+pymysql", ""), name
        connection.exec_driver_sql(f"drop table {name}")


@pytest.fixture(params=["sqlite", "postgres", "duck"])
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


@pytest.mark.parametrize("server", ["postgres", "duck"])
def test_failing_cast_does_not_quote_the_cell(request, server):
    url, name = request.getfixturevalue(server)
    with pytest.raises(BadInput, match="query failed") as error:
        load(url, f"select city::integer from {name}")
    assert "Zürich" not in str(error.value)


def test_unknown_database_is_not_retried(postgres):
    url = sqlalchemy.make_url(postgres[0]).set(database="absent").render_as_string(hide_password=False)
    with pytest.raises(BadInput, match="refused the connection") as error:
        load(url, "select 1")
    assert not isinstance(error.value, SourceUnavailable)


def test_mysql_bits_times_and_functions_named_like_statements(mariadb, values):
    url, name = mariadb
    frame = load(url, f"select flag, mask, truncate(d, 1) as d, takes from {name}").frame
    assert [values(column) for _, column in frame.items()] == [
        [1, 0, None],
        [49, 200, 0],
        [1.2, 2.5, 3],
        [1.5, 36, 0.25],
    ]
    with pytest.raises(BadInput, match="one select statement"):
        load(url, f"truncate {name}")


@pytest.mark.parametrize("server", ["postgres", "duck"])
def test_intervals_are_numbers(request, server):
    spans = "(interval '36 hours'), (interval '2 days'), (interval '-1 day 6 hours')"
    url, _ = request.getfixturevalue(server)
    assert load(url, f";with t(span) as (values {spans}) select * from t").frame["span"].tolist() == [1.5, 2, -0.75]


@pytest.mark.parametrize("server", ["sqlite", "duck"])
def test_a_database_file_needs_no_url_and_for_one_table_no_query(request, server):
    path = request.getfixturevalue(server)[0].split(":///")[1]
    assert (len(load(path, None).frame), len(load(path, "select * from loans where repaid").frame)) == (2, 1)
    with closing((sqlite3 if server == "sqlite" else duckdb).connect(path)) as connection:
        connection.execute("create table rates (rate real)")
    with pytest.raises(BadInput, match="holds the tables 'loans' and 'rates'"):
        load(path, None)


def test_sqlite_on_a_windows_share_or_drive(sqlite):
    assert sqlite_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db?mode=ro"
    assert sqlite_uri(PureWindowsPath(r"C:\data\a.db")) == "file:///C:/data/a.db?mode=ro"
    # Here a path that starts with two slashes is an ordinary one, so SQLite itself can show that it takes the form.
    with closing(
        sqlite3.connect(sqlite_uri(PureWindowsPath(sqlite[0].removeprefix("sqlite://"))), uri=True)
    ) as connection:
        assert connection.execute("select count(*) from loans").fetchone() == (2,)


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_absent_database_file_is_not_created(tmp_path, scheme):
    with pytest.raises(BadInput, match="No database file"):
        load(f"{scheme}:///{tmp_path}/absent.db", "select 1")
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
