import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from crispflow.schemas import BadInput

distributed = pytest.importorskip("distributed")
MODELS = 'modelling.models=["cart", "linear", "forest", "boosting", "bagging", "adaboost"]'


@pytest.fixture(scope="module")
def cluster(server, tmp_path_factory):
    """A real scheduler on loopback, with two worker processes that nothing restarts."""
    folder = tmp_path_factory.mktemp("dask")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
        options = ["--nthreads=1", "--no-dashboard", "--host=127.0.0.1"]
        workers = [subprocess.Popen([*command, *options], cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with distributed.Client(scheduler.scheduler_address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
                yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(run, loans, cluster):
    local = run(loans(), "status", MODELS)
    on_cluster = f"compute.dask={cluster.scheduler.address}"
    remote = run(loans(), "status", MODELS, on_cluster)
    assert (remote.candidates, remote.holdout) == (local.candidates, local.holdout)
    executed = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) == 1 + 6, "the folds, and each candidate"
    assert min(executed.values()) > 0

    victim, pid = next(iter(cluster.run(os.getpid).items()))

    def kill_when_busy():
        deadline = time.monotonic() + 120
        while not cluster.processing()[victim] and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(pid, signal.SIGKILL)

    killer = threading.Thread(target=kill_when_busy)
    killer.start()
    survived = run(loans(), "status", MODELS, on_cluster)
    killer.join()
    assert (survived.candidates, survived.holdout) == (local.candidates, local.holdout)
    assert len(cluster.nthreads()) == 1


def test_a_scheduler_that_does_not_answer_is_named(run, loans, closed_port, monkeypatch):
    monkeypatch.setattr("crispflow.tasks.modelling.dispatch.CONNECT_SECONDS", 1)
    with pytest.raises(BadInput, match="No Dask scheduler"):
        run(loans(), "status", f"compute.dask=tcp://127.0.0.1:{closed_port}")
