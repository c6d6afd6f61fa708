import shutil
from contextlib import ExitStack

import httpx
import pytest

from crispflow.service.server import serving


@pytest.fixture(scope="session")
def trained(reported, loans, tmp_path_factory):
    """A workspace whose project has two versions with other inputs. The second is the champion."""
    from crispflow.store import Project
    from crispflow.store.champion import promote

    workspace = tmp_path_factory.mktemp("runs")
    frame = loans(600).assign(loan_id=[f"{number:06}" for number in range(600)])
    shared = ("name=loans", "modelling.models=linear", "modelling.folds=2", "data.columns.income.min=0")
    for settings in (("data.drop=housing",), ()):
        reported(frame, "status", *shared, *settings, workspace=workspace)
    promote(Project.find(workspace), 2)
    return workspace


@pytest.fixture
def workspace(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "runs")


@pytest.fixture
def client_of(monkeypatch):
    """Starts a real server on loopback, and gives a client of it."""
    monkeypatch.delenv("CRISPFLOW_API_TOKEN", raising=False)
    with ExitStack() as stack:

        def start(workspace, **options):
            url = stack.enter_context(serving(workspace, 0, **options))
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120))

        yield start


@pytest.fixture
def client(client_of, workspace):
    return client_of(workspace)


@pytest.fixture
def rows(loans):
    return loans(60, seed=1).drop(columns="status").assign(loan_id=[f"{n:04}" for n in range(60)]).to_dict("records")
