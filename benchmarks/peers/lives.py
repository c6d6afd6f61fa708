"""lifelines' side of lives.py. `lives.py TABLE FILE` saves one of its tables, with the columns days and ended.

`lives.py TRAIN LIVE DAYS` prints as JSON each live case's chance of ending within DAYS by a Cox model, and the
Kaplan-Meier share of them that did.
"""

import json
import sys

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter, datasets


def table(name: str) -> pd.DataFrame:
    if name == "gbsg2":  # German Breast Cancer Study Group 2: Schumacher and others, 1994
        return datasets.load_gbsg2().rename(columns={"time": "days", "cens": "ended"})
    leaders = datasets.load_dd()  # Democracy and Dictatorship: Cheibub, Gandhi and Vreeland, 2010
    return leaders[["un_region_name", "regime"]].assign(days=365 * leaders.duration, ended=leaders.observed)


def compare(train: pd.DataFrame, live: pd.DataFrame, days: int) -> dict:
    both = pd.get_dummies(pd.concat([train, live[list(train)]], ignore_index=True), drop_first=True, dtype=float)
    cox = CoxPHFitter(penalizer=0.01).fit(both[: len(train)], "days", "ended")
    hazard = cox.baseline_cumulative_hazard_.iloc[:, 0]
    now, then = (np.append(0, hazard)[np.searchsorted(hazard.index, live.elapsed + ahead)] for ahead in (0, days))
    chances = 1 - np.exp(-(then - now) * cox.predict_partial_hazard(both[len(train) :]).to_numpy())
    share = 1 - KaplanMeierFitter().fit(live.days - live.elapsed, live.ended).predict(days - 0.5)
    return {"cox": chances.tolist(), "kaplan_meier": float(share)}


if __name__ == "__main__":
    if len(sys.argv) == 3:
        table(sys.argv[1]).to_csv(sys.argv[2], index=False)
    else:
        print(json.dumps(compare(pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2]), int(sys.argv[3]))))
