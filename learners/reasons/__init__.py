"""What drives a model, for any family: how its output moves when one input is given its usual values instead."""

from .drivers import MOST_FEATURES, find_drivers
from .effects import row_effects
from .sentences import effect_words, row_reasons

__all__ = ["MOST_FEATURES", "effect_words", "find_drivers", "row_effects", "row_reasons"]
