import logging
import time

import pytest

from crispflow.schemas.progress import progress, reporting


@pytest.fixture
def said(monkeypatch):
    lines, handler, level = [], logging.Handler(), progress.level
    handler.emit = lambda record: lines.append(record.getMessage().strip())
    monkeypatch.setattr(progress, "handlers", [handler])
    progress.setLevel(logging.DEBUG)
    yield lines
    progress.setLevel(level)


def test_a_quick_step_says_nothing(said):
    with reporting(lambda: "half way"):
        pass
    assert said == []


def test_a_long_step_says_each_status_once_and_nothing_after_its_end(said, monkeypatch):
    monkeypatch.setattr("crispflow.schemas.progress.PATIENCE_SECONDS", 0.001)
    statuses = ["3 done", "2 done", "2 done", "1 done", "1 done"]
    with reporting(lambda: statuses.pop() if len(statuses) > 1 else statuses[0]):
        while len(said) < 3:
            time.sleep(0.001)
    statuses[0] = "too late"
    time.sleep(0.02)
    assert said == ["1 done", "2 done", "3 done"]


def test_a_slow_run_tells_its_rows_candidates_and_fits(server, cli, monkeypatch):
    monkeypatch.setattr("crispflow.schemas.progress.PATIENCE_SECONDS", 0.00005)
    told = cli("run", "credit", "--set", "modelling.models=boosting", "--set", "modelling.effort=quick").err
    for part in (
        "rows read from credit.csv",
        "0 of 1 candidates done; left: boosting",
        "Fitting boosting on 4,454 rows",
    ):
        assert part in told
