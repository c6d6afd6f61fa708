"""The business score, by which settings are tuned and candidates are chosen."""

from ...schemas.brief import Weights
from ...schemas.results import Candidate


def stability(training: float, validation: float) -> float:
    return 1 - max(0.0, training - validation)


def business_score(training: float, validation: float, weights: Weights, explainability: float = 0.0) -> float:
    return (
        weights.stability * stability(training, validation)
        + weights.training * training
        + weights.validation * validation
        + weights.explainability * explainability
    ) / weights.total


def standing(candidate: Candidate) -> tuple[bool, float, float]:
    """Orders candidates: the eligible first, then by score, and a tie to the more explainable."""
    score = float("-inf") if candidate.score is None else round(candidate.score, 9)
    return candidate.eligible, score, candidate.explainability or 0.0
