"""What reasons cost beside plain scoring, and how often they name a planted cause. Arguments name the families.

A row's true first reason is the input whose planted effect is largest in the direction of the model's answer. `Tried`
is the same model with every usual value of every input predicted for each row, which is how versions without a sketch
are explained. Seconds are the processor's, and include making the sketch.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.learners.families import families
from crispflow.schemas.brief_file import build_brief, parse_setting
from crispflow.store import load_model
from crispflow.store.model import StoredModel

TRAINING_ROWS, SCORED_ROWS, COMPARED_ROWS, DONORS = 3000, 20_000, 500, 100
SETTINGS = ("modelling.effort=quick", "modelling.folds=2", "preparation.reduce=none", "compute.workers=1")


def cases(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 16)).round(3)).add_prefix("x")
    return frame.assign(
        amount=random.lognormal(0, 0.8, rows).round(2),
        plan=random.choice(list("abcde"), rows, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
        region=random.choice(list("nsew"), rows),
        flag=(random.random(rows) < 0.06) * 1,
    )


def planted(rows: pd.DataFrame) -> np.ndarray:
    """Slopes, a bend, a step, levels, a rare flag and two interactions. Half of the inputs are noise."""
    plan = rows.plan.map({"a": 0.6, "b": -0.6, "c": 0, "d": -1.2, "e": 1.5})
    alone = 1.2 * rows.x0 - 0.8 * rows.x1 + 0.5 * rows.x2**2 + 1.2 * (rows.x3 > 0.5) + 0.8 * np.log(rows.amount)
    together = rows.x4 * rows.x5 + 1.5 * rows.x6 * (rows.region == "n")
    return expit((alone + together + plan + 2.5 * rows.flag - 1.6).to_numpy(float))


def true_effects(rows: pd.DataFrame) -> pd.DataFrame:
    copies, donors = rows.loc[rows.index.repeat(DONORS)], cases(DONORS, seed=2)
    usual = {name: planted(copies.assign(**{str(name): np.tile(donors[name], len(rows))})) for name in rows}
    return pd.DataFrame({name: planted(rows) - each.reshape(-1, DONORS).mean(axis=1) for name, each in usual.items()})


def trained(family: str, workspace: str) -> StoredModel:
    table = cases(TRAINING_ROWS, seed=0)
    table["y"] = (np.random.default_rng(1).random(len(table)) < planted(table)) * 1
    settings = map(parse_setting, (*SETTINGS, f"modelling.models={family}"))
    with unrecorded():
        result = crisp_dm(build_brief({"name": family, "data": {"target": "y"}}, settings), table, Path(workspace))
    return load_model(Path(result.report).parent)


def without_sketch(model: StoredModel) -> StoredModel:
    typical = tuple(usual.model_copy(update={"grid": ()}) for usual in model.reference.typical)
    return replace(model, reference=model.reference.model_copy(update={"typical": typical}))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def first_reasons(scores: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The input that each names, and its points."""
    return scores.reason_1.str.split().str[0], scores.reason_1.str.extract(r"([\d.]+) points?")[0].astype(float)


def line(family: str, model: StoredModel, batch: pd.DataFrame, truth: pd.DataFrame) -> str:
    plain = min(seconds(lambda: model.score(batch, force=True)) for _ in range(2))
    explained = seconds(lambda: model.score(batch, reasons=3, force=True))
    scores, tried = (
        each.score(batch[:COMPARED_ROWS], reasons=3, force=True) for each in (model, without_sketch(model))
    )
    cause = truth.mul(2 * scores.prediction - 1, axis=0).idxmax(axis=1)
    (names, points), (tried_names, tried_points) = first_reasons(scores), first_reasons(tried)
    same = names == tried_names
    shares = [f"{share.mean():.1%}" for share in (names == cause, tried_names == cause, same)]
    off = (points - tried_points)[same].abs().mean()
    return (
        f"| `{family}` | {plain:.3f} | {explained:.3f} | {explained / plain:.1f} | {' | '.join(shares)} | {off:.1f} |"
    )


def main() -> None:
    batch = cases(SCORED_ROWS, seed=3)
    truth = true_effects(batch[:COMPARED_ROWS])
    print("| Model | Plain, s | 3 reasons, s | Ratio | True cause first | Tried | Same as tried | Points off |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as workspace:
        for family in sys.argv[1:] or sorted(families().keys() - {"baseline"}):
            print(line(family, trained(family, workspace), batch, truth), flush=True)


if __name__ == "__main__":
    main()
