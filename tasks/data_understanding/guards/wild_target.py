"""Cells of a number target that lie so far out that they alone would decide every fit and figure."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..study import Study, where_in_file
from .guard import Remark, table_guard

MOST_WILD, WILD_SHARE = 3, 0.01
TAIL = 20  # the sound values that show how fast the tail thins
FEWEST_IN_TAIL = 8
LEAST_GAP = 3  # times as far from the median as any sound value
CHANCE = 0.001
LEAST_WEIGHT = 0.05  # of the other rows' squared distances


@table_guard(Code.OUTLIER, order=5)
def wild_targets(study: Study) -> Iterator[Remark]:
    if study.target is None or study.target.labels or not (wild := _wild(study.y)).any():
        return
    name, count = study.target.name, np.count_nonzero(wild)
    cells = study.cells(name, wild)
    found = f"{name} is far from all its other values in {count:,} {'row' if count == 1 else 'rows'}"
    if name in study.named.keep:
        action = "It is used as it is, because data.keep names it."
    else:
        # The row stays, since it may be real, and then it is at least this extreme.
        study.y = np.clip(study.y, study.y[~wild].min(), study.y[~wild].max())
        action = f"It counts as the nearest of them. Correct it, or if it is real, name {name} in data.keep."
    yield Remark(name, f"{found} ({where_in_file(cells)}). {action}", cells=cells)


def _wild(y: np.ndarray) -> np.ndarray:
    """Marks the values beyond a gap that the tail's own pace does not explain. Claims and incomes have long tails."""
    distances = np.abs(y - np.median(y))
    most = min(max(MOST_WILD, int(WILD_SHARE * len(y))), len(y) // FEWEST_IN_TAIL)
    kept = min(len(y), most + TAIL + 1)
    far = -np.sort(np.partition(-distances, kept - 1)[:kept])
    far = far[far > 0]
    for count in np.flatnonzero(far[:-1] >= LEAST_GAP * far[1:])[::-1] + 1:
        tail = np.log(far[count : count + TAIL + 1])
        if count > most or len(tail) <= FEWEST_IN_TAIL:
            continue
        # In a power-law tail the gaps between logarithms are exponential, each shrunk by the values beyond it.
        paces = -np.diff(tail) * np.arange(1, len(tail))
        gap = np.log(far[count - 1]) - tail[0]
        chance = (paces.sum() / (paces.sum() + gap)) ** len(paces)
        wild = distances > far[count]
        if chance < CHANCE and np.linalg.norm(far[:count]) > LEAST_WEIGHT**0.5 * np.linalg.norm(distances[~wild]):
            return wild
    return np.zeros(len(y), dtype=bool)
