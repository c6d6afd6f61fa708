"""Texts, names and codes: what is new in a batch, and what a stored model may keep of them."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import RejectedBatch
from crispflow.store import load_model
from crispflow.tasks.monitoring.inspection import inspect_batches, monitored_columns

FILLER = ["order", "parcel", "came", "today", "the", "box", "was", "my", "driver", "again", "please", "call"]


def made_up_words(random, count):
    return ["".join(letters) for letters in random.choice(list("bcdfghjklm"), (count, 9))]


def tickets(rows, seed):
    """A note's words, the store and the seller drive the cost. One seller in ten appears only once."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(99)
    broken, store, seller = random.random(rows) < 0.4, random.integers(1, 46, rows), random.integers(50, size=rows)
    words = zip(random.choice(FILLER, (rows, 7)), broken, made_up_words(random, rows), strict=True)
    notes = [" ".join([*some, "broken" if is_broken else "fine", f"zq{rare}"]) for some, is_broken, rare in words]
    sellers = np.where(
        random.random(rows) < 0.1,
        [f"Zq{name}" for name in made_up_words(random, rows)],
        np.array(made_up_words(fixed, 50))[seller],
    )
    cost = 20 * broken + fixed.normal(0, 8, 46)[store] + fixed.normal(0, 8, 50)[seller] + random.normal(50, 3, rows)
    return pd.DataFrame({"note": notes, "store": store, "seller": sellers, "cost": cost.round(2)})


def inspect(model, frame):
    return inspect_batches(model, [model.builder.conform(frame, [], monitored_columns(model))])


@pytest.fixture(scope="module")
def folder(reported):
    random, frame = np.random.default_rng(5), tickets(1500, 0)
    people = [f"Zq{name} Zq{name[::-1]}" for name in made_up_words(random, 1500)]
    frame["ticket"], frame["email"] = np.arange(1500), [f"{name.replace(' ', '.')}@example.org" for name in people]
    frame["town"] = np.where(random.random(1500) < 0.03, people, random.choice(["Leeds", "York"], 1500))
    frame["agent"] = np.where(random.random(1500) < 0.2, people, random.choice(["Ann", "Bob"], 1500))
    settings = (
        "modelling.models=linear",
        "modelling.folds=2",
        "data.id=ticket",
        "data.drop=agent",
        "data.group=false",
        "data.keep=note",
    )
    return Path(reported(frame, "cost", *settings).result.report).parent


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder)


def new_rows(seed=1):
    return (
        tickets(400, seed).drop(columns="cost").assign(town=np.random.default_rng(seed).choice(["Leeds", "York"], 400))
    )


def test_no_file_of_a_version_holds_a_rare_word_name_or_address(folder):
    def text_of(path):
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                arrays = [np.load(archive.open(name)) for name in archive.namelist()]
            return " ".join(str(array.tolist()) for array in arrays if array.dtype.kind in "US")
        return pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text(encoding="utf-8")

    texts = {path.name: text_of(path).lower() for path in folder.iterdir()}
    assert "broken" in texts["model.json"] + texts["model.npz"]
    assert {name: text[text.index("zq") - 80 :][:120] for name, text in texts.items() if "zq" in text} == {}


def test_the_usual_new_words_and_names_neither_warn_nor_alert(model):
    for seed in range(1, 6):
        batch = new_rows(seed)
        found = inspect(model, batch)
        assert (found.alerts, set(model.score(batch).warnings)) == ((), {""})
    unknown = {drift.column: drift.bins[-1] for drift in found.drift}
    assert unknown["words of note"].batch == pytest.approx(1 / 9, abs=0.01)
    assert unknown["words of note"].training == pytest.approx(1 / 9, abs=0.01)


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("note", lambda rows: rows.note.str[::-1], "words of note are unknown"),
        ("seller", lambda rows: "new" + rows.seller, "seller"),
        ("store", lambda rows: rows.store + 200, "store is new in 100%"),
    ],
)
def test_far_more_that_is_new_is_an_alert_and_rejects_nothing(model, column, change, said):
    batch = new_rows().assign(**{column: change})
    assert said in inspect(model, batch).alerts[0]
    assert len(model.score(batch)) == len(batch)


@pytest.mark.parametrize(
    ("column", "change"), [("note", None), ("seller", None), ("store", lambda rows: rows.store * 100)]
)
def test_a_blank_text_or_list_and_another_unit_still_reject(model, column, change):
    with pytest.raises(RejectedBatch, match=column):
        model.score(new_rows().assign(**{column: change}))
