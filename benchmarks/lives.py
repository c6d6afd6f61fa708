"""[outcome] with a start and an end, beside lifelines' Cox model and Kaplan-Meier figure, on its public tables.

They hold durations and no calendar. So each case is given a start from which it could have been followed for as long
as it was, by the day of the export. Half of the cases are learned from. The other half are scored at each age at which
they were live, a step apart. Then the halves change places.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from compare import PEERS, python_with
from measure import WORK
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import roc_auc_score

from crispflow import load_model
from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas.brief_file import build_brief

TABLES = {"gbsg2": (365, 91), "dd": (730, 365)}  # the horizon and the step, in days
EXPORTED = pd.Timestamp("2024-01-01")
PEER = PEERS / "lives.py"


def as_spells(cases: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """A case that ended gets a time of follow-up from the distribution of those, given that it was long enough."""
    followed = ecdf(CensoredData.right_censored(cases.days, cases.ended == 1)).cdf
    drawn = random.uniform(followed.evaluate(cases.days), 1)
    longest = followed.quantiles[np.searchsorted(followed.probabilities, drawn).clip(max=len(followed.quantiles) - 1)]
    start = EXPORTED - pd.to_timedelta(np.where(cases.ended, longest, cases.days), "D")
    end = (start + pd.to_timedelta(cases.days.to_numpy(), "D")).where(cases.ended == 1)
    return cases.drop(columns=["days", "ended"]).assign(case_id=cases.index, start=start, end=end)


def live_cases(cases: pd.DataFrame, step: int, random: np.random.Generator) -> pd.DataFrame:
    ages = [np.arange(random.integers(1, step + 1), days, step) for days in cases.days]
    return (
        cases.assign(elapsed=ages)
        .explode("elapsed")
        .dropna(subset="elapsed")
        .astype({"elapsed": int})
        .reset_index(drop=True)
    )


def chances(name: str, spells: pd.DataFrame, live: pd.DataFrame) -> tuple[np.ndarray, str]:
    horizon, step = TABLES[name]
    outcome = {"key": "case_id", "start": "start", "end": "end", "within": f"{horizon}d", "every": f"{step}d"}
    with unrecorded():
        brief = build_brief({"name": name, "outcome": outcome | {"until": "last end"}})
        result = crisp_dm(brief, spells, workspace=WORK / "runs")
    batch = live.assign(case_id=live.index, start=EXPORTED - pd.to_timedelta(live.elapsed, "D"), end=pd.NaT)
    scores = load_model(Path(result.report).parent).score(batch, as_of=EXPORTED, force=True)
    return scores["probability_1"].to_numpy(), f"{result.chosen}, {result.decision}"


def compare(name: str, python: Path) -> None:
    (horizon, step), random = TABLES[name], np.random.default_rng(0)
    files = [WORK / f"lives-{part}.csv" for part in ("all", "train", "live")]
    subprocess.run([python, PEER, name, files[0]], check=True)
    cases, figures = pd.read_csv(files[0]), []
    halves = random.permutation(len(cases)) % 2
    for half in (0, 1):
        train, live = cases.loc[halves == half], live_cases(cases.loc[halves != half], step, random)
        train.to_csv(files[1], index=False)
        live.to_csv(files[2], index=False)
        theirs = json.loads(subprocess.check_output([python, PEER, *files[1:], str(horizon)]))
        ours, model = chances(name, as_spells(train, random), live)
        ends = (live.ended == 1) & (live.days - live.elapsed < horizon)
        known = ends | (live.days - live.elapsed >= horizon)
        ranks = (roc_auc_score(ends[known], np.asarray(each)[known]) for each in (ours, theirs["cox"]))
        figures.append((*ranks, ours.mean(), np.mean(theirs["cox"]), theirs["kaplan_meier"]))
        print(f"  half {half} ({model}): {np.round(figures[-1], 3)}", flush=True)
    line = "{}: ROC AUC {:.3f}, Cox {:.3f}. Mean chance {:.3f}, Cox {:.3f}, Kaplan-Meier {:.3f}"
    print(line.format(name, *np.mean(figures, axis=0)), flush=True)


if __name__ == "__main__":
    peer = python_with("lifelines", ["lifelines==0.30.3"], compiled=False)
    for table in sys.argv[1:] or TABLES:
        compare(table, peer)
