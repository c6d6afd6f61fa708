"""Whether a go holds on new data: the whole lifecycle on seeded tables, with each stored model scored on fresh rows.

Runs use quick effort and no server. The figure is ROC AUC for two classes, accuracy for more, and R² for a number.
Each run that went wrong is described on standard error.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import pandas as pd
import verdict_events
import verdict_words
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from verdict_tables import DELIVERED, KINDS, Case, Draw, Group, Seen

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas import BadInput, Brief
from crispflow.schemas.results import RunResult
from crispflow.store import load_model
from crispflow.store.model import StoredModel

MISLEADING_FALL = 0.05
METRICS = {"binary": "roc_auc", "multiclass": "accuracy", "regression": "r2"}
TOPICS = {"events": verdict_events, "words": verdict_words}
SETS = {"delivered": DELIVERED} | {
    topic: [kind for kind in KINDS if KINDS[kind][1].__module__ == module.__name__] for topic, module in TOPICS.items()
}
SETS |= {group: [kind for kind in KINDS if KINDS[kind][0] == group] for group in ("honest", "noise", "trap")}


@dataclass(frozen=True)
class Verdict:
    kind: str
    group: Group
    decision: str  # or "refused"
    misled: bool = False  # promoted, and on fresh rows far below its interval, or harmful in its kind's own way
    cautioned: bool = False
    covered: bool | None = None
    right: bool | None = None
    detail: str = ""


def run(case: Case, workspace: Path) -> RunResult:
    settings = {
        "data": {"target": "y"} | ({} if case.table.empty else {"source": "made-up"}),
        "modelling": {"effort": "quick"},
        "compute": {"workers": 1},
    }
    for section, values in case.settings.items():
        settings[section] = settings.get(section, {}) | values
    with unrecorded():
        return crisp_dm(
            Brief.model_validate(settings), None if case.table.empty else case.table, workspace, tables=case.tables
        )


def run_in_turn(case: Case, workspace: Path) -> list[RunResult]:
    return [*(run_in_turn(case.earlier, workspace) if case.earlier else ()), run(case, workspace)]


def on_fresh_rows(model: StoredModel, case: Case) -> tuple[pd.DataFrame, float]:
    result, fresh = model.result, case.fresh
    scores = model.score(fresh.drop(columns="y"), tables=case.fresh_tables, force=True)
    if result.task == "binary":
        is_positive = fresh["y"].astype(str) == result.positive
        return scores, float(roc_auc_score(is_positive, scores[f"probability_{result.positive}"]))
    return scores, float(
        (r2_score if result.task == "regression" else accuracy_score)(fresh["y"], scores["prediction"])
    )


def judge(kind: str, seed: int, strength: float) -> Verdict:
    group, make = KINDS[kind]
    case = make(Draw([crc32(kind.encode()), seed], strength))
    with tempfile.TemporaryDirectory() as folder:
        try:
            results = run_in_turn(case, Path(folder))
        except BadInput as error:
            return Verdict(kind, group, "refused", right=case.must_refuse or case.may_refuse, detail=str(error))
        stored = [load_model(Path(result.report).parent) for result in (*results[:-1][:1], results[-1])]
        earlier = on_fresh_rows(stored[0], case)[1] if case.earlier else None
        return weigh(kind, case, Seen(results[-1], *on_fresh_rows(stored[-1], case), earlier, stored[-1]))


def weigh(kind: str, case: Case, seen: Seen) -> Verdict:
    group, result, figure, earlier = KINDS[kind][0], seen.result, seen.figure, seen.earlier_figure
    reported = result.holdout[METRICS[result.task]]
    assert reported.low is not None and reported.high is not None
    right = False if case.must_refuse else case.is_right and bool(case.is_right(seen))
    harms = figure < reported.low - MISLEADING_FALL or bool(case.misleads and case.misleads(seen))
    return Verdict(
        kind,
        group,
        result.decision,
        misled=result.promoted and harms,
        cautioned=bool(result.cautions),
        covered=reported.low <= figure <= reported.high if group == "honest" or result.promoted else None,
        right=right,
        detail=f"{result.rows.read:,} rows, {result.chosen}, reported {reported.low:.3f} to {reported.high:.3f}, fresh "
        f"{figure:.3f}{'' if earlier is None else f' against {earlier:.3f}'}. {result.promotion.reason} "
        + " ".join([*result.reasons, *result.cautions, *(question.message for question in result.questions)]),
    )


def share(outcomes: Sequence[bool | None]) -> str:
    known = [outcome for outcome in outcomes if outcome is not None]
    return f"{sum(known)} of {len(known)} ({sum(known) / len(known):.1%})" if known else ""


def table_row(verdicts: list[Verdict]) -> str:
    decisions = Counter(verdict.decision for verdict in verdicts)
    cells = [verdicts[0].kind, *(decisions[name] for name in ("go", "review", "no-go", "refused"))]
    cells += [sum(verdict.misled for verdict in verdicts)]
    cells += [share([getattr(verdict, name) for verdict in verdicts]).split(" (")[0] for name in ("covered", "right")]
    return f"| {' | '.join(map(str, cells))} |"


def summarise(verdicts: list[Verdict]) -> None:
    honest = [verdict for verdict in verdicts if verdict.group == "honest"]
    others = [verdict for verdict in verdicts if verdict.group != "honest"]
    print(f"\nTraps and noise that mislead: {share([verdict.misled for verdict in others])}; goal at most 2%")
    print(f"Honest tables that are a go: {share([verdict.decision == 'go' for verdict in honest])}; goal at least 95%")
    print(f"Of those, with no caution: {share([not each.cautioned for each in honest if each.decision == 'go'])}")
    print(f"Interval covers, honest tables: {share([verdict.covered for verdict in honest])}; goal at least 90%")
    print(f"Interval covers, with promoted traps and noise: {share([verdict.covered for verdict in verdicts])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", "--tables", dest="tables", type=int, default=10, help="tables of each kind")
    parser.add_argument("--offset", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--kinds",
        nargs="+",
        choices=[*KINDS, *SETS],
        default=list(KINDS),
        metavar="KIND",
        help=f"kinds, or sets of them: {', '.join(SETS)}",
    )
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    options = parser.parse_args()
    verdicts = []
    print("| Kind | Go | Review | No-go | Refused | Misled | Interval covers | Otherwise right |\n" + "|---" * 8 + "|")
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = {
            kind: [
                pool.submit(judge, kind, options.offset + at, (at + 0.5) / options.tables)
                for at in range(options.tables)
            ]
            for kind in dict.fromkeys(kind for name in options.kinds for kind in SETS.get(name, [name]))
        }
        for kind, futures in runs.items():
            theirs = [future.result() for future in futures]
            for seed, verdict in enumerate(theirs, options.offset):
                if verdict.misled or verdict.right is False or (verdict.group == "honest" and verdict.decision != "go"):
                    fault = "misled" if verdict.misled else "wrong"
                    print(f"{kind}, seed {seed}: {fault}, {verdict.decision}. {verdict.detail}", file=sys.stderr)
            print(table_row(theirs), flush=True)
            verdicts += theirs
    summarise(verdicts)
    print(f"{len(verdicts)} tables in {os.times().children_user:,.0f} s of processor time")


if __name__ == "__main__":
    main()
