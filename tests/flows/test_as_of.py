"""Models that build their rows from events, scored by hand and by a schedule."""

import shutil
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.flow_engine import run_flow
from prefect.states import Scheduled

from crispflow.flows import crisp_dm, monitor, score
from crispflow.flows.lifecycle import train
from crispflow.flows.phase import unrecorded
from crispflow.flows.serving import deployments_for

BRIEF = """
name = "idle"
[data]
source = "customers.csv"
[tables.orders]
source = "orders.csv"
key = "customer"
time = "at"
[outcome]
table = "orders"
measure = "none"
within = "30d"
every = "1mo"
active = "120d"
[modelling]
models = ["linear"]
effort = "quick"
[schedule]
score = "0 8 * * 1"
timezone = "Pacific/Auckland"
top = 5
carry = ["phone"]
"""


@pytest.fixture(scope="module")
def orders():
    """Each customer orders at a rate of their own, from January to October."""
    random = np.random.default_rng(0)
    customers = np.repeat(np.arange(200), random.poisson(random.choice([4, 25], 200)))
    times = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 303 * 24, len(customers)), unit="h")
    return pd.DataFrame({"customer": [f"C{number}" for number in customers], "at": times}).sort_values("at")


@pytest.fixture(scope="module")
def trained(orders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("idle")
    phones = {"customer": [f"C{number}" for number in range(200)], "phone": [f"0700 {9000 + n}" for n in range(200)]}
    pd.DataFrame(phones).to_csv(folder / "customers.csv", index=False)
    orders[orders["at"] < "2023-09-04"].to_csv(folder / "orders.csv", index=False)
    (folder / "idle.toml").write_text(BRIEF)
    with unrecorded():
        assert crisp_dm(folder / "idle.toml", workspace=folder / "crispflow-runs").promoted
    return folder


@pytest.fixture
def orders_until(trained, orders, tmp_path):
    """A copy of the project, and a way to bring its orders up to a date."""
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    return lambda end, name="orders.csv": orders[orders["at"] < end].to_csv(tmp_path / name, index=False)


def test_score_as_of_takes_every_active_key_from_the_events_given(cli, orders, orders_until):
    orders_until("2023-10-02", "later.csv")
    assert cli("score", "--as-of", "2023-10-02").status == 3, "the stored events stopped a month before"
    ran = cli("score", "--as-of", "2023-10-02", "--set", "tables.orders.source=later.csv", "--json")
    scores = pd.read_csv(ran.json["output"])
    active = orders[orders["at"].between("2023-06-04", "2023-10-02", inclusive="left")].customer
    assert (sorted(scores.customer), set(pd.to_datetime(scores.as_of))) == (
        sorted(set(active)),
        {pd.Timestamp("2023-10-02")},
    )
    case = cli(
        "explain", "--as-of", "2023-10-02", "--set", "tables.orders.source=later.csv", "--id", active.iloc[0], "--json"
    )
    assert case.json["probabilities"]["1"] == pytest.approx(scores.set_index("customer").probability_1[active.iloc[0]])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "--as-of DATE"),
        (["--as-of", "next week"], "not a date"),
        (["--as-of", "2023-09-01", "--set", "tables.order.source=x.csv"], "Did you mean 'orders'"),
        (["--as-of", "2023-09-01", "--output", "orders.csv"], "would be lost"),
    ],
)
def test_a_bad_request_for_a_date_is_exit_2(cli, orders_until, words, cause):
    ran = cli("score", *words)
    assert (ran.status, cause in ran.err) == (2, True)


def test_schedules_list_the_top_keys_as_of_their_own_date_and_check_it_once_ripe(server, orders_until, tmp_path):
    plans = deployments_for(tmp_path / "idle.toml", tmp_path / "crispflow-runs")
    deployments = {score: plans[1].apply(), monitor: plans[2].apply()}

    def run(flow, month, day):
        """In Auckland, that is the morning of the next day."""
        due = Scheduled(scheduled_time=datetime(2023, month, day, 20, tzinfo=UTC))
        with get_client(sync_client=True) as client:
            asked = client.create_flow_run_from_deployment(deployments[flow], state=due)
        return run_flow(flow, flow_run=asked, parameters=asked.parameters)

    [scored], again = run(score, 9, 3), run(score, 9, 3)
    calls = pd.read_csv(scored.output)
    assert (scored.batch, again, list(calls["rank"])) == ("2023-09-04", (), [1, 2, 3, 4, 5])
    assert list(calls.phone) == [f"0700 {9000 + int(customer[1:])}" for customer in calls.customer]
    orders_until("2023-10-09")
    ripe, today = sorted(run(monitor, 10, 8), key=lambda check: check.batch)
    assert (ripe.batch, ripe.performance.labelled_rows) == ("2023-09-04 with outcomes", scored.rows)
    assert (today.batch, today.performance.labelled_rows, run(monitor, 10, 8)) == ("2023-10-09", 0, ())


def test_a_change_in_a_related_table_is_new_data(orders_until, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "crispflow.flows.endings.datetime", type("", (), {"now": lambda _: datetime(2023, 9, 2, tzinfo=UTC)})
    )
    arguments = str(tmp_path / "idle.toml"), str(tmp_path / "crispflow-runs")
    with unrecorded():
        assert [len(score(*arguments)) for _ in range(2)] == [1, 0]
        orders_until("2023-10-09")
        assert [len(score(*arguments)), train(*arguments).version, train(*arguments)] == [1, 2, None]
