"""Train on the earlier rows of dated tables, and test on the later ones, beside skrub and AutoGluon.

crispflow is told the target, its class of interest, the metric and the time column. Its level and its holdout's
interval are also judged over the stored model's life: the test rows up to one life after the last training date.
"""

import pandas as pd
from business_runs import OURS, Result, Table, parser_for, run_tools, show_comparison

from crispflow.schemas.spans import Span

PEERS = ("skrub", "autogluon")
LEVEL_TOLERANCE = 0.1


def end_of_life(result: Result, trained: pd.Series) -> pd.Timestamp:
    """For a run that states no life, it is a third of the holdout's span."""
    if result.get("life"):
        return trained.max() + Span.parse(result["life"]["span"]).offset
    return trained.max() + (trained.max() - trained.nlargest(result["rows"]["holdout"]).min()) / 3


def over_life(table: Table, tool: str) -> dict[str, object]:
    task, result = table.task, table.results[tool]
    trained, tested = (pd.to_datetime(rows[task["time"]]) for rows in (table.train, table.test))
    alive = tested <= max(end_of_life(result, trained), tested.min())
    actual = table.test[task["target"]][alive]
    level = table.predictions(tool)[alive].mean() / (actual == task["positive"] if task["positive"] else actual).mean()
    figure, holdout = table.metric(tool, alive), result["holdout"][task["metric"]]
    return {
        "decision": result["decision"],
        "days": (tested[alive].max() - trained.max()).days,
        "rows": alive.sum(),
        "level": level,
        "level_holds": abs(level - 1) <= LEVEL_TOLERANCE,
        "figure": figure,
        "low": holdout["low"],
        "high": holdout["high"],
        "covered": None not in (holdout["low"], holdout["high"]) and holdout["low"] <= figure <= holdout["high"],
    }


def show_lives(tables: list[Table], tool: str) -> None:
    by_table = {
        table.folder.name: over_life(table, tool) for table in tables if "holdout" in table.results.get(tool, {})
    }
    if not by_table:
        return
    lives = pd.DataFrame.from_dict(by_table, orient="index")
    gos = lives[lives.decision == "go"]
    print(f"Over the model's life: {tool}", lives.round(3).to_string(), sep="\n")
    print(f"The level is within a tenth on {gos.level_holds.sum()} of {len(gos)} gos.")
    print(f"The interval covers on {gos.covered.sum()} of {len(gos)} gos.")
    print(f"It covers on {lives.covered.sum()} of all {len(lives)} runs.", end="\n\n")


def main() -> None:
    tables = run_tools("later", parser_for(__doc__, PEERS).parse_args())
    show_comparison(tables, PEERS)
    for tool in OURS:
        show_lives(tables, tool)


if __name__ == "__main__":
    main()
