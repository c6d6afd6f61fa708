"""Everything that is fitted, with its reasons and rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .c45 import C45Classifier
    from .oner import OneRClassifier

__all__ = ["C45Classifier", "OneRClassifier"]


def __getattr__(name: str) -> Any:
    """They import scikit-learn, which takes a second, and which most stored models do not need."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".c45" if name == "C45Classifier" else ".oner", __name__), name)
