import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from crispflow.store import load_model

DOCS = Path(__file__).parents[3] / "docs"
LINEAR = ("modelling.models=linear", "modelling.folds=3")
ENGLISH = (["broken", "leaking"], ["question", "thanks"], " ")
CHINESE = (["屏幕损坏", "严重漏水"], ["咨询一下", "非常感谢"], "")


def complaints(rows=900, seed=0, language=ENGLISH):
    random, (bad, good, space) = np.random.default_rng(seed), language
    filler = [
        f"word{letter}{other}" if space else chr(0x5100 + 7 * ord(letter) + ord(other))
        for letter in "abcdef"
        for other in "abcdefg"
    ]
    is_bad, seller = random.random(rows) < 0.4, random.integers(60, size=rows)
    said = [[*random.choice(filler, 7 if space else 30), random.choice(bad if flag else good)] for flag in is_bad]
    notes = [space.join(random.permutation(words)) for words in said]
    risk = 1.8 * is_bad - 1 + np.random.default_rng(0).normal(size=60)[seller]
    frame = pd.DataFrame(
        {"note": notes, "brand": [f"B{number}" for number in seller], "size": random.normal(size=rows)}
    )
    return frame.assign(y=np.where(random.random(rows) < expit(risk), "yes", "no"))


def stored(report):
    return load_model(Path(report.result.report).parent)


@pytest.mark.parametrize("language", [ENGLISH, CHINESE], ids=["english", "chinese"])
def test_the_stored_model_learns_from_words_and_codes_and_quotes_the_words(reported, language):
    report, fresh = reported(complaints(1200, 0, language), "y", *LINEAR), complaints(1500, 1, language)
    scores = stored(report).score(fresh.drop(columns="y"), 2)
    assert report.result.decision == "go"
    assert roc_auc_score(fresh.y == "yes", scores.probability_yes) > 0.74
    assert stored(report).score(fresh[:1].assign(note=None)).warnings[0] == "note is blank"
    reasons = (scores.reason_1 + scores.reason_2)[
        (scores.prediction == "yes") & fresh.note.str.contains("|".join(language[0]))
    ]
    quoting = reasons[reasons.str.contains("note containing")]
    assert quoting.str.contains("|".join(language[0] if language[2] else "".join(language[0]))).mean() > 0.95


def test_noise_in_words_and_in_a_nearly_unique_code_flatters_nothing(evaluated):
    random = np.random.default_rng(0)
    frame = complaints(1500).assign(brand=[f"B{number}" for number in random.integers(1100, size=1500)])
    run = evaluated(frame.assign(y=random.permutation(frame.y)), "y", *LINEAR, "data.keep=brand", "data.group=false")
    assert "brand" in run.prepared.development.preparation.inputs
    assert run.evaluation.decision == "no-go"
    assert run.leaderboard.leader.training < 0.6


def test_no_rare_word_or_name_is_in_any_stored_file(reported):
    frame = complaints()
    frame.loc[:3, "note"] += " zanzibar"
    frame.loc[4:6, "brand"] = "Quixote Holdings"
    folder = Path(reported(frame, "y", *LINEAR).result.report).parent
    contents = [path.read_bytes() for path in folder.iterdir()]
    contents += [pd.read_parquet(path).to_csv().encode() for path in folder.glob("*.parquet")]
    for archive in map(zipfile.ZipFile, folder.glob("*.npz")):
        contents += map(archive.read, archive.namelist())
    text = b" ".join(contents).replace(b"\0", b"").lower()
    assert b"leaking" in text and b"zanzibar" not in text and b"quixote" not in text


def test_deployment_export_keeps_to_what_sql_can_do(reported):
    report = reported(complaints(), "y", "deployment.export=sql", "modelling.folds=2", "modelling.effort=normal")
    model = stored(report)
    assert "brand" in model.inputs and "note" not in model.inputs
    assert not {"forest", "naive_bayes"} & {candidate.model for candidate in report.result.candidates}
    assert "SELECT" in model.to_sql()


@pytest.mark.parametrize("classes", [4, 30])
def test_texts_are_sorted_into_many_classes(reported, classes):
    def products(rows, seed):
        random = np.random.default_rng(seed)
        kind = random.integers(classes, size=rows)
        names = [
            f"brand{random.integers(50)} thing{at}x{random.integers(2)} size{random.integers(40)} new item"
            for at in kind
        ]
        return pd.DataFrame({"title": names, "y": [f"shelf {at}" for at in kind]})

    model, fresh = stored(reported(products(1200, 0), "y", *LINEAR)), products(300, 1)
    assert (model.predict(fresh) == fresh.y).mean() > 0.95


def follow(page, cli):
    shutil.copytree(DOCS / "tutorial", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("crispflow-runs"))
    commands = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL))
    runs = [cli(*shlex.split(command)[1:]) for command in commands.splitlines()]
    assert [ran.status for ran in runs] == [0, 0]
    return runs


def test_the_manuals_complaints_are_a_go_with_reasons_in_their_own_words(bare_cli):
    assert "Decision: GO" in follow("words.md", bare_cli)[0].out
    scores = pd.read_csv("upheld.csv")
    assert len(scores) == 40 and scores.reason_1.str.startswith("message containing “").mean() > 0.5


def test_the_manuals_sales_give_next_quarters_figures_with_bounds_that_hold(bare_cli):
    follow("time.md", bare_cli)
    plan, actual = pd.read_csv("plan.csv"), pd.read_csv(Path(__file__).with_name("next_quarter_sales.csv"))
    assert plan[["week", "store"]].equals(actual[["week", "store"]])
    assert (plan.prediction / actual.sales - 1).abs().mean() < 0.07
    assert actual.sales.between(plan.low, plan.high).mean() > 0.8
