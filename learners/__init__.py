"""Everything that is fitted, with its reasons, rules and SQL."""

from .c45 import C45Classifier
from .oner import OneRClassifier

__all__ = ["C45Classifier", "OneRClassifier"]
