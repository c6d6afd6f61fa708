"""A model that reads words, through the checks of a release and the contest, and what its files may hold."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.store.version_rows import read_holdout

QUICK = ("modelling.models=linear", "modelling.folds=2", "preparation.balance=none", "data.known=['note', 'product']")
LETTERS = np.array(list("bcdfghklmn"))


def complaints(seed, rows=700):
    """Whatever only one row has starts with `zq`."""
    random = np.random.default_rng(seed)
    own = [f"zq{''.join(letters)}" for letters in random.choice(LETTERS, (rows, 7))]
    filler = random.choice([f"so{first}{second}" for first in LETTERS for second in "aeiou"], (rows, 6))
    angry, product = random.random(rows) < 0.4, random.integers(50, size=rows)
    products = [f"{LETTERS[code % 10]}ox {LETTERS[code // 10]}ar" for code in product]
    return pd.DataFrame(
        {
            "customer_name": [f"Ann {word.title()}" for word in own],
            "email": [f"{word}@example.com" for word in own],
            "note": [" ".join([*filler[at], own[at], *["refund"] * int(angry[at])]) for at in range(rows)],
            "product": np.where(random.random(rows) < 0.1, own, products),
            "age": random.normal(size=rows).round(2),
            "loss": (3 * angry + 1.5 * (product % 10 < 3) + random.normal(size=rows)).round(2),
        }
    )


@pytest.fixture(scope="module")
def champion(reported, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("texts")
    return workspace, reported(complaints(0), "loss", *QUICK, "evaluation.interval=0.8", workspace=workspace).result


def test_it_passes_the_release_check_and_beats_the_rival(champion):
    result = champion[1]
    assert (result.decision, result.release.fit, result.release.unread) == ("go", "refit", None)
    assert {"note", "product"} <= set(result.inputs)
    assert result.rivals[0].lead.low > 0


def test_no_file_of_the_version_holds_a_rare_word(champion):
    folder, found = Path(champion[1].report).parent, {}
    for file in folder.iterdir():
        if file.suffix == ".npz":
            found[file.name] = str([array.tolist() for array in np.load(file).values() if array.dtype.kind in "US"])
        else:
            found[file.name] = read_holdout(folder).to_csv() if file.suffix == ".parquet" else file.read_text("utf-8")
    assert any("refund" in text for text in found.values())
    assert [name for name, text in found.items() if re.search("(?i)zq[b-n]{7}", text)] == []


@pytest.mark.parametrize(
    ("setting", "promoted", "forfeited", "broken"),
    [
        ("preparation.max_inputs=1", False, (), ()),
        ("data.drop=note", True, ("note",), ()),
        ("deployment.export=sql", True, (), ("deployment.export",)),
    ],
)
def test_it_is_contested_on_new_texts(champion, reported, tmp_path, setting, promoted, forfeited, broken):
    shutil.copytree(champion[0], tmp_path, dirs_exist_ok=True)
    promotion = reported(complaints(1), "loss", *QUICK, setting, workspace=tmp_path).result.promotion
    contest = promotion.contest
    assert (promotion.promoted, contest.forfeited, contest.broken) == (promoted, forfeited, broken)
    assert (contest.fresh_rows, contest.champion_lead.low > 0) == (210, True)
