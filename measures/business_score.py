"""The business score, by which settings are tuned and candidates are chosen."""

from ..schemas.brief import Weights


def stability(training: float, validation: float) -> float:
    return 1 - max(0.0, training - validation)


def business_score(training: float, validation: float, weights: Weights, explainability: float = 0.0) -> float:
    return (
        weights.stability * stability(training, validation)
        + weights.training * training
        + weights.validation * validation
        + weights.explainability * explainability
    ) / weights.total
