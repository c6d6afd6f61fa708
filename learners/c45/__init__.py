"""Quinlan's C4.5, giving the trees of Weka's J48."""

from .classifier import C45Classifier

__all__ = ["C45Classifier"]
