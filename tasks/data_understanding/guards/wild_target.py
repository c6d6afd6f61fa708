"""Cells of a number target that lie so far out that they alone would decide every fit and figure."""

import json

import numpy as np

from ....schemas.findings import Code
from ....tables import counted, number_text
from ..bands import round_between
from ..study import Study, where_in_file
from .guard import Query, Remark, Verdicts, table_guard

MOST_WILD, WILD_SHARE = 3, 0.01
TAIL = 20  # the sound values that show how fast the tail thins
FEWEST_IN_TAIL = 8
LEAST_GAP = 3  # times as far from the median as any sound value
CHANCE = 0.001
LEAST_WEIGHT = 0.05  # of the other rows' squared distances


@table_guard(Code.OUTLIER, order=5)
def wild_targets(study: Study) -> Verdicts:
    if study.target is None or study.target.labels or not (wild := _wild(study.y)).any():
        return
    name, cells = study.target.name, study.cells(study.target.name, wild)
    lines = where_in_file(cells, len(cells))
    found = f"{name} is far from all its other values in {counted(int(wild.sum()), 'row')} ({lines})."
    yield Remark(name, f"{found} Outcomes are used as they are, so correct any that is mistyped.", cells=cells)
    # They decide the verdict if they would outweigh all the other rows of a holdout.
    squares = (study.y - np.median(study.y)) ** 2
    if name not in study.named.keep and squares[wild].sum() > study.brief.modelling.holdout * squares[~wild].sum():
        share = squares[wild].sum() / squares.sum()
        message = (
            f"{found} That is {np.floor(100 * share):.0f}% of its variation, enough to decide the verdict. "
            "If that is real, keep it. If not, correct the source or leave such rows out."
        )
        yield Query(name, message, (study.naming("keep", name), _without(study, name, wild)))


def _without(study: Study, name: str, wild: np.ndarray) -> str:
    """The data.where that leaves the rows out. Its limits are round numbers, since no message may quote a cell."""
    y, column = study.y, '"' + name.replace('"', '""') + '"'
    low, high = y[~wild].min(), y[~wild].max()
    conditions = [f"({study.brief.data.where})"] if study.brief.data.where else []
    if (y < low).any():
        conditions.append(f"{column} > {number_text(round_between(y[y < low].max(), low))}")
    if (y > high).any():
        conditions.append(f"{column} < {number_text(round_between(high, y[y > high].min()))}")
    return f"data.where = {json.dumps(' and '.join(conditions), ensure_ascii=False)}"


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
