"""Fit one tool on one table, inside that tool's environment: `python fit.py TOOL TABLE_FOLDER OUTPUT.json`."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

STARTED = time.perf_counter()

import pandas as pd  # noqa: E402 - a tool's time counts from its first import


@dataclass(frozen=True)
class Job:
    folder: Path
    train: pd.DataFrame
    target: str
    metric: str
    positive: str | None

    @property
    def inputs(self) -> pd.DataFrame:
        return self.train.drop(columns=self.target)

    @property
    def regression(self) -> bool:
        return self.metric == "r2"


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[pd.DataFrame], Any]  # the positive class's probability for roc_auc, else the prediction
    fit_seconds: float
    whole_seconds: float | None = None
    model: str = ""


def predictor(model: Any, job: Job) -> Callable[[pd.DataFrame], Any]:
    if job.metric != "roc_auc":
        return model.predict
    return lambda rows: model.predict_proba(rows)[:, list(model.classes_).index(job.positive)]


def scikit_learn(kind: str, job: Job) -> Fitted:
    from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing

    classifier, regressor = {
        "random_forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
        "hist_boosting": (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
        "linear": (partial(linear_model.LogisticRegression, max_iter=1000), linear_model.Ridge),
    }[kind]
    scaled = pipeline.make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = compose.make_column_transformer(
        (one_hot, compose.make_column_selector(dtype_exclude="number")),
        remainder=scaled if kind == "linear" else "passthrough",
    )
    start = time.perf_counter()
    model = pipeline.make_pipeline(encode, (regressor if job.regression else classifier)(random_state=0))
    model.fit(job.inputs, job.train[job.target])
    return Fitted(predictor(model, job), time.perf_counter() - start)


def flaml(job: Job) -> Fitted:
    from flaml import AutoML

    start = time.perf_counter()
    model = AutoML()
    task = "regression" if job.regression else "classification"
    model.fit(job.inputs, job.train[job.target], task=task, metric=job.metric, time_budget=20, seed=0, verbose=0)
    return Fitted(predictor(model, job), time.perf_counter() - start, model=model.best_estimator)


def autogluon(job: Job, cpu_seconds: float = 60, **options: Any) -> Fitted:
    from autogluon.tabular import TabularPredictor

    start = time.perf_counter()
    kind = {"r2": "regression", "roc_auc": "binary"}.get(job.metric, "multiclass")
    model = TabularPredictor(job.target, problem_type=kind, eval_metric=job.metric, verbosity=0)
    networks = ["NN_TORCH", "FASTAI"]
    # Its limit is on the wall clock, so a busy machine would leave it with a worse model.
    with patch("time.time", time.process_time):
        model.fit(job.train, presets="medium_quality", time_limit=cpu_seconds, excluded_model_types=networks, **options)
    predict = (lambda rows: model.predict_proba(rows)[job.positive]) if job.positive else model.predict
    return Fitted(predict, time.perf_counter() - start, model=model.model_best)


def pycaret(job: Job) -> Fitted:
    from pycaret.classification import ClassificationExperiment
    from pycaret.regression import RegressionExperiment

    start = time.perf_counter()
    experiment = RegressionExperiment() if job.regression else ClassificationExperiment()
    experiment.setup(job.train, target=job.target, fold=5, session_id=0, verbose=False, html=False)
    best = experiment.compare_models(
        sort={"roc_auc": "AUC", "accuracy": "Accuracy", "r2": "R2"}[job.metric], verbose=False
    )
    model = experiment.finalize_model(best)

    def predict(rows: pd.DataFrame) -> Any:
        if job.positive is None:
            return experiment.predict_model(model, rows, verbose=False)["prediction_label"]
        if hasattr(best, "predict_proba"):
            scored = experiment.predict_model(model, rows, raw_score=True, round=12, verbose=False)
            return scored[f"prediction_score_{job.positive}"]
        # Its ridge classifier has no probabilities, but ranks by a margin that points to the later label.
        return model.decision_function(rows) * (1 if job.positive == job.train[job.target].max() else -1)

    return Fitted(predict, time.perf_counter() - start, model=type(best).__name__)


def crispflow(settings: list[str], job: Job) -> Fitted:
    command = [str(Path(sys.executable).with_name("crispflow")), "run", str(job.folder / "train.csv"), "--json"]
    command += ["--target", job.target, "--workspace", "runs", *(["--positive", job.positive] * bool(job.positive))]
    for setting in [f"evaluation.metric={job.metric}", *settings]:
        command += ["--set", setting]
    start = time.perf_counter()
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    whole = time.perf_counter() - start

    from crispflow.store import load_model

    model = load_model(Path(result["report"]).parent)
    column = f"probability_{job.positive}" if job.positive else "prediction"
    return Fitted(
        lambda rows: model.score(rows, force=True)[column], result["seconds"]["modelling"], whole, result["chosen"]
    )


ACCURACY_FIRST = ["evaluation.weights={stability=0, training=0, validation=1}", "modelling.effort=thorough"]
TOOLS: dict[str, Callable[[Job], Fitted]] = {
    "crispflow": partial(crispflow, []),
    "crispflow_thorough": partial(crispflow, ACCURACY_FIRST),
    **{kind: partial(scikit_learn, kind) for kind in ("linear", "random_forest", "hist_boosting")},
    "flaml": flaml,
    "autogluon": autogluon,
    "pycaret": pycaret,
}


def metric_of(actual: pd.Series, predicted: Any, metric: str, positive: str | None) -> float:
    from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

    if metric == "roc_auc":
        return float(roc_auc_score(actual == positive, predicted))
    return float((r2_score if metric == "r2" else accuracy_score)(actual, predicted))


def measure(fitted: Fitted, rows: pd.DataFrame, job: Job) -> float:
    return metric_of(rows[job.target], fitted.predict(rows.drop(columns=job.target)), job.metric, job.positive)


def read_table(folder: Path, suffix: str) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
    """The task, the training rows and the test rows."""
    train, test = (
        pd.read_csv(folder / f"{part}{suffix}", keep_default_na=False, na_values=[""]) for part in ("train", "test")
    )
    return json.loads((folder / "task.json").read_text()), train, test


def main(tool: str, folder: Path, output: Path) -> None:
    task, train, test = read_table(folder, ".csv")
    job = Job(folder, train, task["target"], task["metric"], task["positive"])
    fitted = TOOLS[tool](job)
    whole = fitted.whole_seconds or time.perf_counter() - STARTED
    figures = {"train": measure(fitted, train, job), "test": measure(fitted, test, job)}
    seconds = {"fit_seconds": fitted.fit_seconds, "whole_seconds": whole}
    output.write_text(json.dumps({"model": fitted.model, **figures, **seconds}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
