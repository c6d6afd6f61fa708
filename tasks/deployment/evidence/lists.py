"""What the top of a ranked list is worth."""

import numpy as np

from ....measures.outcome import Outcome
from ....measures.slices import weights_of
from ....schemas.evidence import TopOfList


def top_of_list(outcome: Outcome, lists: np.ndarray, size: int | None) -> TopOfList:
    """`lists` says which list each row is on, such as its as-of date. With no `size`, the top is a tenth of each."""
    weight = weights_of(outcome) / weights_of(outcome).mean()
    members = [np.flatnonzero(lists == each) for each in np.unique(lists)]
    if size is not None and size >= len(lists) / len(members):  # the holdout cannot show so long a list
        size = None
    inside, at_random = np.zeros(len(lists)), np.zeros(len(lists))
    for rows in members:
        total = weight[rows].sum()
        room = min(total, size or total / 10)
        ranks = np.unique(-outcome.outputs[rows, -1], return_inverse=True)[1]
        tied = np.bincount(ranks, weight[rows])
        # Rows with equal scores share the room that is left, so that the order of the file flatters nothing.
        taken = (room - (tied.cumsum() - tied)).clip(0, tied)
        inside[rows] = weight[rows] * np.divide(taken, tied, out=np.zeros(len(tied)), where=tied > 0)[ranks]
        at_random[rows] = weight[rows] * room / (total or 1)
    return TopOfList(
        size=size,
        lists=len(members),
        rows=round(len(lists) / len(members)),
        mean=np.average(outcome.actual, weights=inside),
        at_random=np.average(outcome.actual, weights=at_random),
    )
