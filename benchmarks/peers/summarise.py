"""featuretools, in an environment of its own: `summarise.py ROWS EVENTS KEY TIME [TARGET TEST LOOKUP]`.

It summarises the events before each row's as_of. With a target, it then fits LightGBM and prints its test ROC AUC.
"""

import sys
import warnings

import featuretools
import pandas as pd
from featuretools.primitives import get_default_aggregation_primitives


def read(path: str) -> pd.DataFrame:
    return pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)


def summarise(rows: pd.DataFrame, keys: pd.DataFrame, events: pd.DataFrame, key: str, time: str) -> pd.DataFrame:
    tables = featuretools.EntitySet()
    events = events.assign(**{time: pd.to_datetime(events[time])}).loc[events[key].isin(keys[key])]
    for name, frame, options in (
        ("keys", keys, {"index": key}),
        ("events", events, {"index": "event", "make_index": True, "time_index": time}),
    ):
        kinds = dict.fromkeys(frame.select_dtypes("object"), "Categorical")
        tables.add_dataframe(frame, name, logical_types=kinds, **options)
    tables.add_relationship("keys", key, "events", key)
    matrix, _ = featuretools.dfs(
        entityset=tables,
        target_dataframe_name="keys",
        cutoff_time=pd.DataFrame({key: rows[key], "time": pd.to_datetime(rows["as_of"])}),
        include_cutoff_time=False,
        agg_primitives=[*get_default_aggregation_primitives(), "last", "time_since_first", "time_since_last"],
        trans_primitives=[],
        max_depth=1,
    )
    return matrix.reset_index(drop=True)


def main(rows_file: str, events_file: str, key: str, time: str, *labelled: str) -> None:
    rows, events = read(rows_file), read(events_file)
    if not labelled:
        print(summarise(rows, rows[[key]].drop_duplicates(), events, key, time).shape)
        return
    import lightgbm
    from sklearn.metrics import roc_auc_score

    target, test, lookup = labelled[0], read(labelled[1]), read(labelled[2])
    inputs = summarise(pd.concat([rows, test], ignore_index=True), lookup, events, key, time)
    inputs = inputs.astype({name: float for name in inputs if inputs[name].dtype != "category"})
    model = lightgbm.LGBMClassifier(n_estimators=200, num_leaves=15, learning_rate=0.03, verbosity=-1)
    model.fit(inputs.iloc[: len(rows)], rows[target])
    print(roc_auc_score(test[target], model.predict_proba(inputs.iloc[len(rows) :])[:, 1]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
