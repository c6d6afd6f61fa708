"""Each candidate as a Prefect task, on threads or on a Dask cluster."""

import pickle
import socket
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from prefect.context import FlowRunContext
from prefect.settings import get_current_settings
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from ...schemas.errors import BadInput
from ...schemas.progress import SMALL_ROWS, reporting
from ...selection.folds import PreparedFold
from ...selection.tuning import Tuned, tune
from ..step import as_task, is_recorded
from .lineup import Lineup

CONNECT_SECONDS = 10


def tune_all(folds: tuple[PreparedFold, ...], lineup: Lineup, dask: str | None) -> dict[str, Tuned | BaseException]:
    """A candidate's failure is returned in its place, and stops no other."""
    if not is_recorded():
        with ThreadPoolExecutor(lineup.at_once) as pool:
            started = {search.model: pool.submit(tune, folds, search) for search in lineup.searches}
        return {model: future.exception() or future.result() for model, future in started.items()}
    with _on_cluster(dask, folds) if dask else _on_threads(lineup.at_once, folds) as (runner, shared):
        futures = {
            search.model: runner.submit(as_task(tune, task_run_name=search.model), {"folds": shared, "search": search})
            for search in lineup.searches
        }
        with reporting(lambda: _status(futures), len(folds[-1].training.real) < SMALL_ROWS):
            return {model: _outcome(future) for model, future in futures.items()}


def _status(futures: Mapping[str, Any]) -> str:
    waiting = [model for model, future in futures.items() if not future.wrapped_future.done()]
    return (
        f"{len(futures) - len(waiting)} of {len(futures)} candidates done"
        + bool(waiting) * f"; left: {', '.join(waiting)}"
    )


def _outcome(future: Any) -> Tuned | BaseException:
    try:
        return future.result(raise_on_failure=False)
    except Exception as lost:  # Dask gives up on a task that keeps killing its workers
        return lost


@contextmanager
def _on_threads(count: int, folds: tuple[PreparedFold, ...]) -> Iterator[tuple[Any, Any]]:
    with ThreadPoolTaskRunner(max_workers=count) as runner:
        yield runner, quote(folds)


@contextmanager
def _on_cluster(address: str, folds: tuple[PreparedFold, ...]) -> Iterator[tuple[Any, Any]]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise BadInput("compute.dask needs crispflow's dask extra, here and on every worker. Install it.") from None

    # The flow's parameters travel with every task, and ours hold the table.
    context: Any = FlowRunContext.get()
    bare = context.model_copy(update={"parameters": {}})
    with bare, DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        try:
            client: Any = runner.client
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, ValueError):
            raise BadInput(f"No Dask scheduler with a worker answers at {address}. Check compute.dask.") from None
        api = urlsplit(get_current_settings().api.url or "")
        elsewhere = set(client.run(socket.gethostname).values()) - {socket.gethostname()}
        if elsewhere and api.hostname in ("127.0.0.1", "localhost"):
            raise BadInput(
                "Dask workers on other machines cannot reach a Prefect server on 127.0.0.1. "
                "Set PREFECT_API_URL to a server that they can reach."
            )
        # As a task, which the scheduler can repeat: scattered data is lost with the last worker that holds it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that the task is large
            shared = client.submit(pickle.loads, pickle.dumps(folds), pure=False)
        yield runner, shared
