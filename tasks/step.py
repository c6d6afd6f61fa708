"""Plain functions as Prefect tasks whose tables are never hashed, walked or stored."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.utilities.annotations import quote

from .withheld import errors_withheld

P = ParamSpec("P")
R = TypeVar("R")


def is_recorded() -> bool:
    """Whether we are inside a flow run. Outside one, steps are plain calls and nothing is published."""
    return FlowRunContext.get() is not None


def if_recorded(function: Callable[P, R]) -> Callable[P, R | None]:
    """For what speaks to the server, and so does nothing outside a flow run."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R | None:
        return function(*args, **kwargs) if is_recorded() else None

    return call


def as_task(function: Callable[..., Any], **options: Any) -> Task[..., Any]:
    name = function.__name__.replace("_", " ").capitalize()
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False, **{"task_run_name": name, **options})


def step(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """`function`, run as a task. `options` are those of a Prefect task."""
    task = as_task(errors_withheld(function), **options)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not is_recorded():
            return function(*args, **kwargs)
        return task(*map(quote, args), **{name: quote(value) for name, value in kwargs.items()})

    return call
