"""The Prefect flows. Each is imported on first use, so that a server can start while the libraries load."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .. import tasks as tasks  # turns Prefect's telemetry off before Prefect is imported
from .liveness import end_with_serve

if TYPE_CHECKING:
    from .lifecycle import crisp_dm
    from .monitoring import monitor
    from .phases import business_understanding, data_preparation, data_understanding, deployment, evaluation, modelling
    from .scoring import score
    from .segmentation import segment

__all__ = [
    "business_understanding",
    "crisp_dm",
    "data_preparation",
    "data_understanding",
    "deployment",
    "evaluation",
    "modelling",
    "monitor",
    "score",
    "segment",
]
_MODULES = {"crisp_dm": "lifecycle", "monitor": "monitoring", "score": "scoring", "segment": "segmentation"}

end_with_serve()  # Prefect starts a served run by importing this package


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f".{_MODULES.get(name, 'phases')}", __name__), name)
