"""Write the tables of the scorecard benchmark, each with its peers' figures: `python glass_box.py FOLDER`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tables import SOURCES, Source, write

GROUPS = {
    "seen": SOURCES[:4],  # the price of a bin was chosen on these
    "unseen": (
        Source("modeldata", "wa_churn", "churn", "roc_auc", "Yes"),
        Source("modeldata", "stackoverflow", "Remote", "roc_auc", "Remote"),
        Source("ISLR", "Default", "default", "roc_auc", "Yes"),
        Source("AER", "HMDA", "deny", "roc_auc", "yes"),
        Source("AER", "SwissLabor", "participation", "roc_auc", "yes"),
        Source("AER", "HealthInsurance", "insurance", "roc_auc", "no"),
        Source("carData", "Mroz", "lfp", "roc_auc", "no"),
        Source("carData", "Arrests", "released", "roc_auc", "No"),
    ),
}


def figures(source: Source, folder: Path) -> Iterator[dict[str, object]]:
    train, test = (
        pd.read_csv(folder / f"{part}.csv", keep_default_na=False, na_values=[""]) for part in ("train", "test")
    )
    y, actual = ((rows.pop(source.target) == source.positive).astype(int) for rows in (train, test))
    words = train.select_dtypes(exclude="number").columns
    train, test = (rows.astype(dict.fromkeys(words, object)) for rows in (train, test))
    card = Scorecard(BinningProcess(list(train), categorical_variables=list(words)), LogisticRegression()).fit(train, y)
    bins = int((card.table("detailed").Count > 0).sum())
    yield {"tool": "optbinning", "auc": roc_auc_score(actual, card.predict_proba(test)[:, 1]), "bins": bins}
    for tool, options in {"ebm_no_pairs": {"interactions": 0}, "ebm": {}}.items():
        machine = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1, random_state=0, **options).fit(train, y)
        bins = sum(scores.size for scores in machine.term_scores_)
        yield {"tool": tool, "auc": roc_auc_score(actual, machine.predict_proba(test)[:, 1]), "bins": bins}


if __name__ == "__main__":
    for group, sources in GROUPS.items():
        for source in sources:
            folder = Path(sys.argv[1]) / group / source.item.lower()
            if not (folder / "peers.json").exists():
                write(source, folder.parent)
                (folder / "peers.json").write_text(json.dumps(list(figures(source, folder))))
