"""Predict the next periods of panels, such as sales by city, beside the naive rules and StatsForecast's AutoETS.

Every tool and rule sees only the key, the date and the target of the training rows. crispflow is not told the key.
"""

import pandas as pd
from business_runs import OURS, Table, parser_for, recorded, run_tools, show, show_decisions

PEERS = ("auto_ets",)
PERIODS_IN_A_YEAR = {"D": 364, "W": 52, "M": 12, "Q": 4, "Y": 1}  # 364 days keep the weekday


def naive_rules(table: Table) -> pd.DataFrame:
    """Each rule's prediction for each test row. A panel has every period for every key."""
    key, time, target = (table.task[name] for name in ("key", "time", "target"))
    history = table.train.pivot(index=time, columns=key, values=target)
    year = PERIODS_IN_A_YEAR[table.task["frequency"][0]]
    compared = min(year, len(history) - year)  # growth is that of the last year, or as much of it as has a year before
    growth = history.iloc[-compared:].sum() / history.shift(year).iloc[-compared:].sum()
    keys, ahead = table.test[key], table.test[time].rank(method="dense").astype(int) - 1
    year_before = history.to_numpy()[ahead % year - year, history.columns.get_indexer(keys)]
    return pd.DataFrame(
        {
            "key_mean": keys.map(history.mean()),
            "last_value": keys.map(history.iloc[-1]),
            "year_before": year_before,
            "with_growth": year_before * keys.map(growth) ** (ahead // year + 1),
        }
    )


def mean_errors(table: Table) -> pd.Series:
    actual = table.test[table.task["target"]]
    rules = naive_rules(table).sub(actual, axis=0).abs().mean(skipna=False)
    tools = {tool: (table.predictions(tool) - actual).abs().mean() for tool in table.results}
    return pd.Series({**tools, **rules, "best_rule": rules.min()})


def main() -> None:
    tables = run_tools("panels", parser_for(__doc__, PEERS).parse_args())
    errors = pd.DataFrame({table.folder.name: mean_errors(table) for table in tables}).T
    print("Mean absolute error", errors.round(1).to_string(na_rep="-"), "", sep="\n")
    tools = errors.filter([*OURS, *PEERS])
    show("As a multiple of the best rule's", tools.div(errors.best_rule, axis=0), tables)
    if "auto_ets" in errors:
        show("As a multiple of AutoETS's", errors.filter([*OURS, "best_rule"]).div(errors.auto_ets, axis=0), tables)
    show("Processor seconds, start-up aside", recorded(tables, "cpu_seconds"), tables)
    show_decisions(tables)


if __name__ == "__main__":
    main()
