"""A large made-up table: 30 mixed inputs, and a binary target with bends, or one that hangs on products of inputs."""

from pathlib import Path

import numpy as np
import pandas as pd
from measure import WORK

NUMBERS = 20
WITH_GAPS = 5  # the last of the numbers
GAP_SHARE = 0.08
CATEGORY_LEVELS = (3, 5, 8, 12, 30, 80, 200)
FLAGS = 3
RELATION_SEED = 12345  # the effects of the levels are the same for every table
STRENGTH = 1.1  # sets the best possible AUC, about 0.85


def write_large_table(rows: int, seed: int, products: bool = False) -> Path:
    """The path of the CSV, which is written only the first time."""
    path = WORK / f"{'products' if products else 'large'}-{rows}-{seed}.csv"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        make_table(rows, seed, products)[0].to_csv(partial, index=False)
        partial.replace(path)
    return path


def make_table(rows: int, seed: int, products: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and each row's true chance of a yes."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(RELATION_SEED)
    x = rng.normal(size=(NUMBERS, rows))
    codes = [(levels * rng.random(rows) ** 2).astype(int) for levels in CATEGORY_LEVELS]  # a few levels are common
    flags = rng.random((FLAGS, rows)) < 0.35
    signal = (
        0.8 * x[0]
        + 0.5 * (x[1] ** 2 - 1)
        + 0.8 * np.sin(2 * x[2])
        + 0.7 * x[3] * x[4]
        + 0.8 * (x[5] > 0.5)
        + np.where(flags[0], 0.7, -0.3) * x[6]
        + 0.5 * flags[1]
        + sum(0.35 * effects.normal(size=CATEGORY_LEVELS[place])[codes[place]] for place in (1, 4, 6))
    )
    if products:
        signal = 0.3 * x[0] + x[1] * x[2] + 0.8 * x[3] * x[4] + 0.6 * x[5] * x[6] * x[7] + 0.5 * x[0] * x[8]
    chance = 1 / (1 + np.exp(1.5 - STRENGTH * signal))
    shapes = (lambda v: v.round(3), lambda v: (40 * np.exp(v / 2)).round(2), lambda v: (500 + 100 * v).astype(int))
    columns = {f"number_{place + 1}": shapes[place % len(shapes)](values) for place, values in enumerate(x)}
    for name in list(columns)[-WITH_GAPS:]:
        columns[name] = np.where(rng.random(rows) < GAP_SHARE, np.nan, columns[name])
    for place, (levels, code) in enumerate(zip(CATEGORY_LEVELS, codes, strict=True)):
        columns[f"category_{place + 1}"] = pd.Categorical.from_codes(code, [f"kind {n + 1}" for n in range(levels)])
    columns |= {f"flag_{place + 1}": _yes_or_no(flag) for place, flag in enumerate(flags)}
    return pd.DataFrame(columns | {"target": _yes_or_no(rng.random(rows) < chance)}), chance


def _yes_or_no(truth: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(truth.astype(int), ["no", "yes"])
