"""How a task that reads is run: a passing fault is retried, and a bad file fails at once."""

from typing import Any

from prefect.client.schemas.objects import State

from ..schemas.errors import SourceUnavailable

RETRY_SECONDS = [2, 5, 10]


def _is_passing_fault(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), SourceUnavailable)


RETRIED = {"retries": len(RETRY_SECONDS), "retry_delay_seconds": RETRY_SECONDS, "retry_condition_fn": _is_passing_fault}
