"""The loss by which a number is fitted."""

import numpy as np

from ...schemas.brief import Brief, Loss
from ...schemas.contract import Target
from ...schemas.errors import BadInput

MANY_ZEROS = 0.25  # of the rows: an amount that is mostly nothing, and now and then a lot


def choose_loss(brief: Brief, target: Target, development: np.ndarray, lowest: float) -> Loss:
    """From the development rows' target. `lowest` is that of all rows, since the stored model is fitted on all."""
    asked = brief.modelling.loss
    if asked == "squared" or (asked == "auto" and (target.labels or lowest < 0)):
        return "squared"
    if asked == "auto":
        if target.count:
            return "poisson"
        return "tweedie" if np.mean(development == 0) >= MANY_ZEROS else "squared"
    if target.labels:
        raise BadInput(f"{target.name} has classes, and modelling.loss is for a number. Remove it, or set data.task.")
    if lowest < 0 or (lowest == 0 and asked == "gamma"):
        remedy = "tweedie, which allows zeros" if lowest == 0 else "squared"
        raise BadInput(
            f"{target.name} goes down to {lowest:g}, which a {asked} loss cannot fit. Set modelling.loss to {remedy}."
        )
    return asked
