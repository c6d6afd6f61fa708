"""Fit one tool on business tables, inside that tool's environment: `python business.py TOOL [FOLDER OUTPUT.json]...`.

Each output has the predictions for the test rows, and the seconds that the fit took once the tool was imported.
"""

import json
import sys
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from fit import Job, autogluon, predictor, read_table

AUTOGLUON_CPU_SECONDS = 20
CATBOOST_ROUNDS = 500  # it sets its learning rate to suit
WORDS_OF_A_TEXT = 4  # on average, for a column to be given to CatBoost as text too
SEASON_LENGTHS = {"D": 7, "W": 52, "M": 12, "Q": 4, "Y": 1}

Task = dict[str, Any]
Trained = tuple[Callable[[pd.DataFrame], Any], dict[str, Any]]  # how to predict, and what the tool says of its model


def skrub(job: Job, _: Task) -> Trained:
    from skrub import tabular_pipeline

    model = tabular_pipeline("regressor" if job.regression else "classifier").fit(job.inputs, job.train[job.target])
    return predictor(model, job), {}


def autogluon_on_one_core(job: Job, _: Task) -> Trained:
    fitted = autogluon(job, AUTOGLUON_CPU_SECONDS, num_cpus=1)
    return fitted.predict, {"model": fitted.model}


def catboost(job: Job, _: Task) -> Trained:
    from catboost import CatBoostClassifier, CatBoostRegressor

    categories = list(job.inputs.select_dtypes(exclude=["number", "bool"]))
    wordy = [name for name in categories if job.train[name].str.split().str.len().mean() >= WORDS_OF_A_TEXT]
    texts = {f"{name} as text": name for name in wordy}

    def prepared(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.fillna(dict.fromkeys(categories, ""))
        return rows.assign(**{text: rows[name].str.lower() for text, name in texts.items()})

    model = (CatBoostRegressor if job.regression else CatBoostClassifier)(CATBOOST_ROUNDS, thread_count=1, verbose=0)
    model.fit(prepared(job.inputs), job.train[job.target], cat_features=categories, text_features=list(texts) or None)
    return lambda rows: predictor(model, job)(prepared(rows)), {}


def auto_ets(job: Job, task: Task) -> Trained:
    from statsforecast.models import AutoETS

    key, date = task["key"], task["time"]
    models = {
        name: AutoETS(SEASON_LENGTHS[task["frequency"][0]]).fit(rows[job.target].to_numpy(float))
        for name, rows in job.train.sort_values(date).groupby(key)
    }

    def predict(rows: pd.DataFrame) -> pd.Series:
        dates = rows.sort_values(date).groupby(key)[date]
        return pd.concat(
            pd.Series(models[name].predict(len(own))["mean"], own.index) for name, own in dates
        ).sort_index()

    return predict, {}


def crispflow(job: Job, task: Task) -> Trained:
    from crispflow.flows import crisp_dm
    from crispflow.flows.phase import unrecorded
    from crispflow.schemas import BadInput, Brief
    from crispflow.store import load_model

    data = {"source": str(job.folder / "train.csv.gz"), "target": job.target, "positive": job.positive}
    brief = Brief.model_validate({"data": data | {"time": task["time"]}, "evaluation": {"metric": job.metric}})
    try:
        with unrecorded():
            result = crisp_dm(brief, workspace=Path("runs") / job.folder.name)
    except BadInput as error:  # counted as a constant prediction, so that refusing a hard table cannot raise the mean
        outcomes = job.train[job.target]
        mean = (outcomes == job.positive if job.positive else outcomes).mean()
        return lambda rows: [mean] * len(rows), {"decision": "refused", "reasons": [str(error)]}
    model = load_model(Path(result.report).parent)
    column = f"probability_{job.positive}" if job.positive else "prediction"
    said = result.model_dump(mode="json", include={"decision", "reasons", "chosen", "rows", "holdout", "life"})
    return lambda rows: model.score(rows, force=True)[column], said


TOOLS: dict[str, tuple[Callable[[Job, Task], Trained], str]] = {  # with the modules to import before the clock starts
    "crispflow": (crispflow, "crispflow.flows.lifecycle lightgbm"),
    "released": (crispflow, "crispflow.flows.lifecycle lightgbm"),
    "skrub": (skrub, "skrub"),
    "autogluon": (autogluon_on_one_core, "autogluon.tabular lightgbm catboost xgboost"),
    "catboost": (catboost, "catboost"),
    "auto_ets": (auto_ets, "statsforecast.models"),
}


def run(train_model: Callable[[Job, Task], Trained], folder: Path) -> dict[str, Any]:
    task, train, test = read_table(folder, ".csv.gz")
    wall, cpu = time.perf_counter(), time.process_time()
    predict, said = train_model(Job(folder, train, task["target"], task["metric"], task["positive"]), task)
    seconds = {"wall_seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    return {**said, **seconds, "predictions": [float(value) for value in predict(test.drop(columns=task["target"]))]}


def main(tool: str, *paths: str) -> None:
    train_model, modules = TOOLS[tool]
    for module in modules.split():
        import_module(module)
    for folder, output in zip(map(Path, paths[::2]), map(Path, paths[1::2]), strict=True):
        print(tool, folder.name, file=sys.stderr)
        try:
            output.write_text(json.dumps(run(train_model, folder)))
        except Exception:  # the table is shown with no result, and the others still run
            traceback.print_exc()


if __name__ == "__main__":
    main(*sys.argv[1:])
