"""Snapshots whose outcomes cover the same months, so that a model can remember a key's class."""

import json

import numpy as np

from ....schemas.findings import Code, answer
from ..keys.detection import key_groups
from ..statistics import MOST, QUESTION_ERROR, is_shown_above
from ..table import TypedTable
from ..verdicts import Verdicts, ask
from .horizon import LONGEST_SHARE, NO_HORIZON, are_all_ripe, span_of

PERSISTENT = 0.6  # Cohen's kappa of a key's class from one of its dates to the next


def overlapping_windows(table: TypedTable, key: str | None, seen: np.ndarray | None) -> Verdicts:
    """`seen` says of each holdout row whether its key came earlier. A number's level persists honestly."""
    axis, target = table.time_axis, table.target
    if key is None or seen is None or axis is None or target is None or not target.kind.has_classes:
        return
    if table.brief.data.horizon is not None or are_all_ripe(table) or seen.mean() < 1 - MOST:
        return
    keys = key_groups(table, key)
    order = np.lexsort((axis.times, keys))
    keys, y, gaps = keys[order], table.y[order], np.diff(axis.times[order])
    follows = (np.diff(keys) == 0) & (gaps > 0)
    if not follows.any():
        return
    changes, shares = float((np.diff(y) != 0)[follows].mean()), target.kind.baseline(y)
    kappa = 1 - changes / float(1 - shares @ shares)
    telling = len(np.unique(keys[1:][follows & (y[1:] != shares.argmax())]))
    if kappa <= PERSISTENT or not is_shown_above(kappa, PERSISTENT, telling, QUESTION_ERROR):
        return
    # Windows of n steps share all but one of them, so the agreement of neighbours is 1 - 1/n.
    history, window = float(np.nanmax(axis.times) - np.nanmin(axis.times)), np.median(gaps[follows])
    fits = axis.dated and window <= LONGEST_SHARE * history * (1 - kappa)
    spans = [span_of(window / (1 - kappa), history)] if fits else []
    yield ask(
        Code.IMMATURE,
        axis.column,
        f"A {key} has the same {target.name} on its next {axis.column} {1 - changes:.0%} of the time, as when each "
        "row's outcome looks months ahead. A model could then remember it, and be tested on what it was taught. How "
        'long do outcomes take to show? If you know, set data.horizon to that span, such as "12mo".',
        *(answer(f"About {span.in_words}, or the span that you know", f'data.horizon = "{span}"') for span in spans),
        answer(
            f"Too long for this table: test on a new {key} in place of a later date",
            "data.time = false",
            f"data.group = {json.dumps(key, ensure_ascii=False)}",
        ),
        answer("They are known at once: such a state really lasts", NO_HORIZON),
    )
