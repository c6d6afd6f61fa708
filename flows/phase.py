"""Flows that take tables without sending them to the server."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from prefect import Flow, State
from prefect.runtime import flow_run
from prefect.utilities.annotations import quote
from pydantic import BaseModel, WithJsonSchema

from ..schemas.brief import Brief, Settings
from ..schemas.progress import progress
from ..tasks.withheld import errors_withheld, withholding
from .liveness import alive
from .server import connected, one_client_for_subflows

P = ParamSpec("P")
R = TypeVar("R")

# Python may pass a brief itself. A form takes its path, and so is spared a field for every setting.
BriefOrPath = Annotated[Brief | str, WithJsonSchema({"type": "string"})]

_unrecorded = ContextVar("unrecorded", default=False)
# Parameters are not validated, since a failed validation would log every one of them.
UNSTORED: dict[str, Any] = {"validate_parameters": False, "persist_result": False}


@contextmanager
def unrecorded() -> Iterator[None]:
    """Flows called inside run as plain functions, with no server: for many runs in a row, as in a benchmark."""
    token = _unrecorded.set(True)
    try:
        yield
    finally:
        _unrecorded.reset(token)


def _is_setting(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float | Path | Settings)


def _sealed(value: Any) -> Any:
    return value if _is_setting(value) else quote(value)


def _shown(value: Any) -> Any:
    value = value.unwrap() if isinstance(value, quote) else value
    if not _is_setting(value):
        return f"<{type(value).__name__}>"
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    return str(value) if isinstance(value, Path) else value


class TableFlow(Flow[P, R]):
    """Prefect stores every parameter as JSON. This flow stores settings, and only the type's name of anything else."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {name: _shown(value) for name, value in parameters.items()}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        with withholding():
            return self._run(*args, **kwargs)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        if _unrecorded.get():
            returned = self.fn(*args, **kwargs)
            return returned.data if isinstance(returned, State) else returned
        with connected(), one_client_for_subflows():
            call: Any = super().__call__
            return call(*map(_sealed, args), **{name: _sealed(value) for name, value in kwargs.items()})


class Phase(TableFlow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        progress.info(self.name)
        return super().__call__(*args, **kwargs)


def table_flow(name: str, has_form: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a flow. If its process is killed, `serve` finds that out and marks its run as crashed.

    One that is deployed `has_form`, which Prefect makes from its types.
    """

    def declare(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def watched(*args: P.args, **kwargs: P.kwargs) -> R:
            with _sign_of_life():
                return errors_withheld(function)(*args, **kwargs)

        return TableFlow(watched if has_form else _untyped(watched), name=name, **UNSTORED)

    return declare


def _sign_of_life() -> AbstractContextManager[object]:
    """Outside the flow's own function, which is pickled for Dask with all that it names."""
    return nullcontext() if _unrecorded.get() else alive(f"{flow_run.id}.run")


def phase(name: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a phase: a flow that takes the `brief`, and whose runs are named for its project."""
    run_name = f"{{brief.name}}: {name.lstrip('0123456789 ').lower()}"
    return lambda function: Phase(_untyped(errors_withheld(function)), name=name, flow_run_name=run_name, **UNSTORED)


def _untyped(function: Callable[P, R]) -> Callable[P, R]:
    """Prefect takes a tenth of a second to make a form from a flow's types."""
    typed = signature(function)
    parameters = [parameter.replace(annotation=Parameter.empty) for parameter in typed.parameters.values()]
    vars(function)["__signature__"] = typed.replace(parameters=parameters)
    return function
