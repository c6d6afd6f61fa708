from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.store import load_model

QUICK = ("modelling.folds=2", "preparation.balance=none", "preparation.reduce=none")


@pytest.mark.parametrize(("family", "threshold"), [("linear", 0.3), ("boosting", 0.3), ("linear", 0.03)])
def test_reasons_speak_for_the_answer_given(model_of, loans, family, threshold):
    """At the low threshold, rows are flagged whose every input is better than its average."""
    settings = (f"modelling.models={family}", "modelling.folds=2", f"evaluation.threshold={threshold}")
    scores = model_of(loans(), "status", *settings).score(loans(400, seed=1), reasons=3)
    flagged, said = scores.prediction == "bad", scores.reason_1 + scores.reason_2 + scores.reason_3
    assert scores.reason_1[flagged].str.contains("raises").all()
    assert scores.reason_1[~flagged].str.contains("lowers").all()
    assert not said[flagged].str.contains("lowers").any()
    assert not said[~flagged].str.contains("raises").any()


def test_a_drivers_points_have_positions_and_a_year_is_written_plainly(reported, loans):
    frame = loans().assign(year=lambda rows: 2000 + (rows.debt // 3).clip(0, 23)).drop(columns="debt")
    explanation = reported(frame, "status", "modelling.models=linear", "modelling.folds=2").explanation
    year = next(driver for driver in explanation.drivers if driver.column == "year")
    assert [f"{position:.0f}" for position in year.positions] == list(year.points)
    assert year.points[0] in year.sentence


def test_reasons_follow_a_decision_by_the_rows_own_stakes(model_of, loans):
    costs = 'evaluation.costs={false_positive="income / 2", false_negative=1000}'
    scores = model_of(loans(), "status", "modelling.models=linear", "modelling.folds=2", costs).score(loans(400, 1), 1)
    assert scores.reason_1.str.contains("raises").tolist() == (scores.prediction == "bad").tolist()


def tangled(rows, seed):
    """Ten inputs, of which two act only together and one is often blank."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 9)).round(2)).add_prefix("x")
    frame["plan"] = random.choice(list("abcd"), rows)
    pull = 1.5 * frame.x0 - frame.x1 + 1.5 * frame.x2 * frame.x3 + 2 * (frame.plan == "a") + random.logistic(size=rows)
    kinds = {"two": (pull > 0.5) * 1, "many": pd.cut(pull, [-99, -1, 1.5, 99], labels=list("pqr")), "number": pull}
    return frame.assign(x1=frame.x1.mask(random.random(rows) < 0.1)), kinds


def by_every_usual_value(model):
    typical = tuple(usual.model_copy(update={"grid": ()}) for usual in model.reference.typical)
    return replace(model, reference=model.reference.model_copy(update={"typical": typical}))


@pytest.mark.parametrize(
    ("family", "kind", "agreement"),
    [("linear", "two", 0.98), ("boosting", "two", 0.95), ("boosting", "many", 0.9), ("boosting", "number", 0.95)],
)
def test_estimated_reasons_are_those_of_trying_every_usual_value(model_of, monkeypatch, family, kind, agreement):
    frame, targets = tangled(1200, 0)
    model = model_of(frame.assign(y=targets[kind]), "y", f"modelling.models={family}", *QUICK)
    batch = tangled(400, 1)[0]
    ours, tried = (each.score(batch, reasons=3).reason_1 for each in (model, by_every_usual_value(model)))
    assert (ours.str.split().str[0] == tried.str.split().str[0]).mean() >= agreement
    assert [model.score(batch[at : at + 1], reasons=3).reason_1.item() for at in range(10)] == ours[:10].tolist()

    predicted, predict = [], type(model.predictor.learner).predict
    monkeypatch.setattr(
        type(model.predictor.learner), "predict", lambda self, X: predicted.append(len(X)) or predict(self, X)
    )
    model.score(batch, reasons=3)
    assert sum(predicted) <= 10 * len(batch)


@pytest.mark.parametrize("family", ["cart", "c45", "oner"])
def test_a_tree_is_tried_only_on_a_rows_path_and_misses_no_effect(model_of, monkeypatch, family):
    frame, targets = tangled(800, 0)
    model = model_of(frame.assign(y=targets["two"]), "y", f"modelling.models={family}", *QUICK)
    batch = tangled(300, 1)[0].assign(plan=[*"abcd", "new"] * 60)
    on_path = model.score(batch, reasons=3, force=True)
    monkeypatch.setattr(type(model.predictor.learner), "is_tree", False)
    pd.testing.assert_frame_equal(on_path, by_every_usual_value(model).score(batch, reasons=3, force=True))


def complaints(rows, seed):
    random = np.random.default_rng(seed)
    filler = random.choice([f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"], (rows, 8))
    angry, job = random.random(rows) < 0.3, random.integers(60, size=rows)
    notes = [" ".join([*words, "refund"] if said else words) for words, said in zip(filler, angry, strict=True)]
    left = random.logistic(size=rows) < 2.5 * angry + 2.5 * (job % 3 == 0) - 2.2
    return pd.DataFrame(
        {"note": notes, "job": [f"J{each}" for each in job], "age": random.normal(size=rows), "y": left}
    )


@pytest.mark.parametrize("family", ["linear", "boosting", "points"])
def test_reasons_quote_the_words_that_count_and_name_a_level_once(reported, family):
    report = reported(complaints(1500, 0), "y", f"modelling.models={family}", "data.known=['note', 'job']", *QUICK)
    batch = complaints(300, 1)
    scores = load_model(Path(report.result.report).parent).score(batch, reasons=3)
    said = scores.reason_1 + "|" + scores.reason_2 + "|" + scores.reason_3
    flagged = scores.prediction.astype(bool)
    assert said[flagged & batch.note.str.contains("refund")].str.contains("note containing “refund”").mean() > 0.9
    risky = flagged & (batch.job.str[1:].astype(int) % 3 == 0)
    assert (
        np.mean([f"job = {job} raises" in text for job, text in zip(batch.job[risky], said[risky], strict=True)]) > 0.8
    )
    assert (said.str.count("job").max(), said.str.count("note").max(), said.str.contains("rate").any()) == (1, 1, False)
    drivers = report.explanation.drivers
    assert {driver.column for driver in drivers[:2]} == {"note", "job"}
    assert not any("refund" in driver.model_dump_json() for driver in drivers)
