"""From an analyst's table to a stable, explainable model and a go or no-go decision.

>>> import crispflow
>>> run = crispflow.run(frame, target="Status")
>>> run.decision
'go'
>>> run.model.predict_proba(new_rows)

`check` looks at a table without modelling it, and `load_model` opens a stored version.
"""

# This file installs as the package itself, with the other folders inside it. The type checker sees them beside it.
# pyright: reportMissingImports=false

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.calls import check, run
    from .api.results import Check, Run
    from .schemas import BadInput, Brief, RejectedBatch
    from .store import load_model

__all__ = ["BadInput", "Brief", "Check", "RejectedBatch", "Run", "check", "load_model", "run"]
_MODULES = {
    "check": "api.calls",
    "run": "api.calls",
    "Check": "api.results",
    "Run": "api.results",
    "load_model": "store",
}

# The package's code lies in several folders. import-linter follows them only if it claims no single place.
__spec__.has_location = False  # pyright: ignore[reportOptionalMemberAccess]


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that the command starts quickly and a model loads without Prefect."""
    if name not in __all__:
        raise AttributeError(f"module 'crispflow' has no attribute '{name}'")
    return getattr(import_module(f".{_MODULES.get(name, 'schemas')}", __name__), name)


def __dir__() -> list[str]:
    return __all__
