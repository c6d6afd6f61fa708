"""What is stored is what was tested."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import business_understanding, data_understanding, deployment, up_to_the_decision
from crispflow.learners.families import families
from crispflow.schemas.brief_file import build_brief
from crispflow.selection.trial import Trial
from crispflow.store import Project, load_model
from crispflow.store.version_rows import read_holdout

QUICK = ("modelling.folds=2", "preparation.balance=none")
LINEAR = ("modelling.models=linear", *QUICK)


def awkward(seed, rows=700):
    """A flag that decides, rare levels, blanks, and `letters`, which follow the outcome and are kept only of late."""
    random = np.random.default_rng(seed)
    risk, debt = random.normal(size=(2, rows)).round(2)
    flag = random.random(rows) < random.uniform(0.03, 0.12)
    y = (flag | (random.logistic(size=rows) < 1.5 * risk + debt - 1.5)).astype(int)
    is_late = np.arange(rows) > rows * random.uniform(0.75, 0.9)
    return pd.DataFrame(
        {
            "opened": pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(rows) * 300 // rows, "D"),
            "risk": risk,
            "debt": np.where(random.random(rows) < 0.15, np.nan, debt),
            "trade": np.array(list("abcdefghijklmnop"))[random.geometric(0.35, rows).clip(max=15)],
            "bankrupt": np.where(flag, *[(1, 0), ("yes", "no")][seed % 2]),
            "letters": np.where(is_late, random.poisson(np.where(y, 4, 0.05)), [np.nan, 0][seed // 2 % 2]),
            "y": y,
        }
    )


def stored(result):
    folder = Path(result.report).parent
    return load_model(folder), read_holdout(folder)


def release_messages(result):
    return " ".join(finding.message for finding in result.findings if finding.code == "release")


@pytest.mark.parametrize(("seed", "family"), list(enumerate(sorted(set(families()) - {"baseline"}))))
def test_the_stored_model_does_as_well_as_the_report_says(reported, seed, family):
    frame = awkward(seed)
    result = reported(frame, "y", f"modelling.models={family}", "data.known=bankrupt", *QUICK).result
    model, held = stored(result)
    rows = frame.iloc[held.row - 1]
    chance = model.score(rows.assign(letters=0), force=True).probability_1  # as they stood before the outcome
    assert roc_auc_score(rows.y, chance) > result.holdout["roc_auc"].value - 0.05
    flagged = rows.bankrupt.isin([1, "yes"]).to_numpy()
    assert chance[flagged].mean() > held.probability_1[flagged].mean() - 0.2
    assert chance.mean() == pytest.approx(held.probability_1.mean(), abs=0.08)


@pytest.mark.parametrize("filled_before", [0, 4])
def test_a_column_that_only_the_refit_could_learn_is_left_out_of_it(reported, filled_before):
    frame = awkward(0, 1500)
    frame.loc[: filled_before - 1, "letters"] = 0
    result = reported(frame, "y", "data.known=['bankrupt', 'letters']", *LINEAR).result
    assert (result.release.fit, "letters" in stored(result)[0].inputs) == ("refit", False)
    assert "'letters'" in release_messages(result)
    assert "does not heed" in Path(result.report).read_text()


def test_a_new_level_is_learned(reported):
    frame = awkward(0, 1500).drop(columns="letters")
    frame.loc[(frame.index > 1200) & (frame.index % 3 == 0), ["trade", "y"]] = "new", 1
    result = reported(frame, "y", "data.known=bankrupt", *LINEAR).result
    chance = stored(result)[0].score(frame, force=True).probability_1
    assert (result.release.faults, release_messages(result)) == ((), "")
    assert chance[frame.trade == "new"].mean() > 0.7


@pytest.fixture(scope="module")
def rare_flag():
    random = np.random.default_rng(0)
    risk, flag = random.normal(size=6000), random.random(6000) < 0.008
    return pd.DataFrame({"risk": risk, "flag": flag * 1, "y": (flag | (random.logistic(size=6000) < 2 * risk - 1)) * 1})


@pytest.fixture(scope="module")
def tested(evaluated, rare_flag):
    return evaluated(rare_flag, "y", "data.known=flag", *LINEAR)


def deployed(run, workspace):
    with unrecorded():
        return deployment(run.brief, run, Project.at(workspace, "made-up"), "fingerprint", time.monotonic()).result


def shuffled_outcomes(fit, trial, training):
    y = np.random.default_rng(0).permutation(training.real.y)
    return fit(trial, replace(training, real=replace(training.real, y=y)))


def without_the_flag(fit, trial, training):
    return fit(trial, replace(training, X=training.X * [1, 0]))


def at_another_level(fit, trial, training):
    return replace(fit(trial, training), calibration=[1.0, 0.0, 2.0])


def at_another_threshold(fit, trial, training):
    return fit(replace(trial, rule=replace(trial.rule, threshold=0.97)), training)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (shuffled_outcomes, "worse"),
        (without_the_flag, "lost"),
        (at_another_level, "worse"),
        (at_another_threshold, "worse"),
    ],
)
def test_a_broken_refit_is_not_stored(tested, rare_flag, tmp_path, monkeypatch, fault, kind):
    fit = Trial.fit
    monkeypatch.setattr(
        Trial, "fit", lambda trial, rows, *_: fault(fit, trial, rows) if trial.model == "linear" else fit(trial, rows)
    )
    result = deployed(tested, tmp_path)
    model, held = stored(result)
    assert model.score(rare_flag.iloc[held.row - 1]).probability_1.tolist() == pytest.approx(
        held.probability_1.tolist()
    )
    assert (result.decision, result.release.fit) == ("go", "tested")
    assert kind in {fault.kind for fault in result.release.faults}
    assert "the tested model was stored instead" in release_messages(result)


def test_a_sound_refit_is_stored_and_nothing_is_said(tested, tmp_path):
    result = deployed(tested, tmp_path)
    assert (result.release.fit, result.release.faults, release_messages(result)) == ("refit", (), "")


@pytest.fixture
def from_a_file(loans, brief_of, tmp_path):
    """The first five phases on a CSV, whose debts have a decimal comma."""
    frame, path = loans(600), tmp_path / "loans.csv"
    frame.to_csv(path, index=False, sep=";", decimal=",")
    brief = brief_of("status", f"data.source='{path}'", "data.where='debt > 15'", "modelling.effort=quick", *LINEAR)
    with unrecorded():
        return up_to_the_decision(brief, business_understanding(brief), data_understanding(brief)), frame, path


def test_a_contract_that_misreads_the_raw_rows_is_no_go(from_a_file, tmp_path):
    run, _, _ = from_a_file
    contract = run.understanding.contract
    swapped = {"income": "noise", "noise": "income"}
    columns = tuple(each.updated(source_name=swapped.get(each.name, each.name)) for each in contract.columns)
    misreading = replace(run.understanding, contract=contract.model_copy(update={"columns": columns}))
    assert deployed(run, tmp_path / "sound").decision == "go"
    result = deployed(replace(run, understanding=misreading), tmp_path / "misread")
    assert (result.decision, result.promoted, result.release.passed) == ("no-go", False, False)
    assert "as `score` reads them" in result.reasons[0]


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(100), None])
def test_a_file_that_changes_during_the_run_fails_no_model(from_a_file, tmp_path, rows):
    run, frame, path = from_a_file
    path.unlink() if rows is None else frame[rows].to_csv(path, index=False, sep=";", decimal=",")
    result = deployed(run, tmp_path)
    assert (result.decision, result.release.fit, result.release.faults) == ("go", "refit", ())


def test_summaries_are_built_again_from_the_events(tmp_path):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(400), random.poisson(random.uniform(1, 12, 400)))
    orders = pd.DataFrame(
        {"key": who, "at": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(90, size=len(who)), "D")}
    )
    rows = pd.DataFrame({"key": np.arange(400), "day": pd.Timestamp("2023-04-01")})
    rows["y"] = (np.bincount(who, minlength=400) + 2 * random.normal(size=400) < 5) * 1
    values = {
        "data": {"target": "y", "time": "day", "id": ["key"]},
        "tables": {"orders": {"key": "key", "time": "at"}},
        "modelling": {"models": ["linear"], "effort": "quick", "folds": 2},
    }
    brief = build_brief(values)
    with unrecorded():
        run = up_to_the_decision(
            brief, business_understanding(brief), data_understanding(brief, rows, {"orders": orders})
        )
    sound = deployed(run, tmp_path / "sound").release
    assert (sound.passed, sound.faults, sound.unread) == (True, (), None)
    of_others = replace(run.understanding, tables={"orders": orders.assign(key=(who + 1) % 400)})
    assert not deployed(replace(run, understanding=of_others), tmp_path / "other").release.passed


@pytest.mark.parametrize(("settings", "kept"), [((), ["loan"]), (("data.id=email",), ["email"])])
def test_the_ids_that_the_brief_lists_are_stored_or_else_only_codes(reported, loans, settings, kept):
    frame = loans(300).assign(
        loan=[f"L{at:05}" for at in range(300)], email=[f"p{at}@example.com" for at in range(300)]
    )
    held = stored(reported(frame, "status", *LINEAR, *settings).result)[1]
    assert [name for name in held if name in ("loan", "email")] == kept
