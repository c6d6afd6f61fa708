"""Cells of a number target that lie so far out that they alone could decide every fit and figure."""

import json

import numpy as np

from ....schemas.findings import Code, answer
from ....tables import counted, number_text
from ..bands import round_between
from ..statistics import CHOICE_ERROR, FEWEST_ROWS, SLIP_SHARE
from ..table import TypedTable, in_expression, where_in_file
from ..verdicts import Verdicts, ask, note

MOST_WILD = 3  # or a share of the rows, if that is more
TAIL = 20  # the sound values that show how fast the tail thins
LEAST_GAP = 3  # times as far from the median as any sound value


def wild_values(table: TypedTable) -> Verdicts:
    if table.target is None or table.target.kind.has_classes or not (wild := _wild(table.y)).any():
        return
    name, cells = table.target.name, table.cells(table.target.name, wild)
    lines = where_in_file(cells, len(cells))
    found = f"{name} is far from all its other values in {counted(int(wild.sum()), 'row')} ({lines})."
    message = f"{found} Outcomes are used as they are, so correct any that is mistyped."
    yield note(Code.OUTLIER, "warning", name, message, cells)
    # They decide the verdict if they would outweigh all the other rows of a holdout.
    squares = (table.y - np.median(table.y)) ** 2
    if name not in table.named.keep and squares[wild].sum() > table.brief.modelling.holdout * squares[~wild].sum():
        message = (
            f"{found} That is {np.floor(100 * squares[wild].sum() / squares.sum()):.0f}% of its variation, enough to "
            "decide the verdict. If that is real, keep it. If not, correct the source or leave such rows out."
        )
        real = answer("The values are real: keep them", table.setting("keep", name))
        yield ask(Code.OUTLIER, name, message, real, answer("Leave such rows out", _without(table, name, wild)))


def _without(table: TypedTable, name: str, wild: np.ndarray) -> str:
    """The data.where that leaves the rows out. Its limits are round numbers, since no message may quote a cell."""
    y, column = table.y, in_expression(name)
    low, high = y[~wild].min(), y[~wild].max()
    conditions = [f"({table.brief.data.where})"] if table.brief.data.where else []
    if (y < low).any():
        conditions.append(f"{column} > {number_text(round_between(y[y < low].max(), low))}")
    if (y > high).any():
        conditions.append(f"{column} < {number_text(round_between(high, y[y > high].min()))}")
    return f"data.where = {json.dumps(' and '.join(conditions), ensure_ascii=False)}"


def _wild(y: np.ndarray) -> np.ndarray:
    """The values beyond a gap that the tail's own pace does not explain. Claims and incomes have long tails."""
    distances = np.abs(y - np.median(y))
    most = min(max(MOST_WILD, int(SLIP_SHARE * len(y))), len(y) // FEWEST_ROWS)
    kept = min(len(y), most + TAIL + 1)
    far = -np.sort(np.partition(-distances, kept - 1)[:kept])
    far = far[far > 0]
    for count in np.flatnonzero(far[:-1] >= LEAST_GAP * far[1:])[::-1] + 1:
        tail = np.log(far[count : count + TAIL + 1])
        if count > most or len(tail) < FEWEST_ROWS:
            continue
        # In a power-law tail the gaps between logarithms are exponential, each shrunk by the values beyond it.
        paces, gap = -np.diff(tail) * np.arange(1, len(tail)), np.log(far[count - 1]) - tail[0]
        if (paces.sum() / (paces.sum() + gap)) ** len(paces) < CHOICE_ERROR:
            return distances > far[count]
    return np.zeros(len(y), dtype=bool)
