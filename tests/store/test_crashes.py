import errno
import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import deployment
from crispflow.schemas import BadInput
from crispflow.store import Project, load_model

FAST = ("modelling.models=linear", "modelling.folds=2")
BRIEF = """
name = "made-up"
data = { source = "new.csv", target = "status" }
modelling = { models = ["linear"], folds = 2, effort = "quick" }
compute = { workers = 1 }
"""


@pytest.fixture(scope="module")
def store_in(evaluated, loans):
    """The last phase alone, for either of two runs that are made once."""
    runs = [evaluated(loans(400, seed), "status", *FAST) for seed in (0, 1)]

    def store(workspace, seed):
        run = runs[seed]
        with unrecorded():
            project = Project.at(workspace, run.brief.project)
            return deployment(run.brief, run, project, f"table {seed}", time.monotonic()).result

    return store


@pytest.fixture
def workspace(store_in, loans, tmp_path):
    """With a champion, and a brief on new rows whose run would replace it."""
    store_in(tmp_path / "runs", 0)
    loans(400, seed=1).to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "brief.toml").write_text(BRIEF)
    return tmp_path / "runs"


def assert_whole(workspace, batch, before):
    project = Project.find(workspace)
    pd.testing.assert_frame_equal(load_model(workspace).score(batch), before)
    assert [load_model(project.folder, number).version for number in project.versions()] == project.versions()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_a_run_killed_at_any_point_leaves_the_workspace_whole(workspace, loans, store_in, tmp_path):
    command = [sys.executable, Path(__file__).with_name("dying_run.py"), tmp_path / "brief.toml", workspace]
    lines = subprocess.check_output(list(map(str, command)), text=True).splitlines()
    killed, statuses = zip(*(map(int, line.split()) for line in lines), strict=True)
    assert (len(killed) >= 8, set(statuses)) == (True, {-signal.SIGKILL})
    before = load_model(workspace).score(loans(50))
    assert Project.find(f"{workspace}-{killed[-1]}").versions() == [1, 2], (
        "the last kill falls between storing and promoting"
    )
    for point in killed:
        assert_whole(f"{workspace}-{point}", loans(50), before)
        assert store_in(f"{workspace}-{point}", 1).promoted
        assert not list(Path(f"{workspace}-{point}").rglob(".unfinished*"))


def test_a_full_disk_at_any_write_leaves_the_workspace_whole(workspace, loans, store_in, monkeypatch):
    before, flush = load_model(workspace).score(loans(50)), os.fsync
    for failing in itertools.count():
        writes = itertools.count()

        def fsync(descriptor, writes=writes, failing=failing):
            if next(writes) == failing:
                os.ftruncate(descriptor, 10)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            flush(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            result = store_in(workspace, 1)
            break
        except BadInput as error:
            assert "No space left" in str(error)
        assert_whole(workspace, loans(50), before)
        assert sorted(path.name for path in (workspace / "made-up").glob("*") if path.name != ".lock") == [
            "registry.json",
            "v1",
        ]
    files = len(list((workspace / "made-up" / "v2").iterdir()))
    assert (failing > files, result.version, result.promoted) == (True, 2, True)


def test_runs_at_once_each_get_a_version(server, workspace, tmp_path):
    command = [Path(sys.executable).with_name("crispflow"), "run", tmp_path / "brief.toml", "--workspace", workspace]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    project = Project.find(workspace)
    assert project.versions() == [1, 2, 3]
    assert [entry.action for entry in project.registry().history] == ["promote", "promote", "store"]


def test_a_workspace_that_is_a_file_is_refused_before_any_work(server, workspace, tmp_path):
    with pytest.raises(BadInput, match="--workspace"):
        crisp_dm(tmp_path / "brief.toml", workspace=tmp_path / "new.csv")
