"""C4.5 and OneR against what Weka 3.9.7 learns from 14 classic tables."""

import csv
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.learners.c45 import C45Classifier
from crispflow.learners.oner import OneRClassifier

WEKA = Path(__file__).parents[2].parent / "shared" / "weka"
if not WEKA.exists():
    pytest.skip("Weka's answers are not beside this checkout", allow_module_level=True)
EXPECTED = json.loads((WEKA / "expected.json").read_text())["sets"]
NUMBER = re.compile(r"(-?\d+\.?\d*(?:[eE]-?\d+)?)")

pytestmark = pytest.mark.parametrize("name", EXPECTED)


def cells(line):
    return [cell.strip() for cell in next(csv.reader([line.replace("\t", " ")], quotechar="'", skipinitialspace=True))]


@cache
def load(name):
    lines = [line.strip() for line in (WEKA / "data" / f"{name}.arff").read_text().splitlines()]
    rows = [cells(line) for line in lines if line and line[0] not in "%@"]
    declared = [found.groups() for line in lines if (found := re.match(r"(?i)@attribute\s+('.*?'|\S+)\s+(.*)", line))]
    table = pd.DataFrame(rows, columns=[column.strip("'") for column, _ in declared]).replace("?", None)
    for column, (_, kind) in zip(table.columns, declared, strict=True):
        is_nominal = kind.startswith("{")
        table[column] = table[column].astype(pd.CategoricalDtype(cells(kind.strip("{}"))) if is_nominal else float)
    return table.iloc[:, :-1], table.iloc[:, -1]


def assert_same_text(ours, theirs):
    """Word for word, and number for number to the six decimals that Weka prints."""
    ours, theirs = NUMBER.split(ours.strip()), NUMBER.split(theirs.strip())
    assert ours[::2] == theirs[::2]
    assert list(map(float, ours[1::2])) == pytest.approx(list(map(float, theirs[1::2])), abs=1e-6)


@pytest.mark.parametrize(("kind", "suffix"), [("pruned", "j48"), ("unpruned", "j48-unpruned")])
def test_c45_gives_wekas_tree(name, kind, suffix):
    inputs, labels = load(name)
    tree = C45Classifier(pruned=kind == "pruned").fit(inputs, labels)
    assert EXPECTED[name][kind] == {
        "leaves": tree.get_n_leaves(),
        "size": len(tree.feature_),
        "root": inputs.columns[tree.feature_[0]],
        "training_correct": (tree.predict(inputs) == labels).sum(),
    }
    assert_same_text(tree.to_text().replace("C4.5", "J48", 1), (WEKA / "expected" / f"{name}.{suffix}.txt").read_text())


def test_c45_gives_wekas_predictions(name):
    inputs, labels = load(name)
    tree = C45Classifier().fit(inputs, labels)
    expected = pd.read_csv(WEKA / "expected" / f"{name}.predictions.csv", keep_default_na=False)
    assert tree.predict(inputs).tolist() == expected["prediction"].tolist()
    probabilities = expected[[f"probability_{label}" for label in tree.classes_]]
    np.testing.assert_allclose(tree.predict_proba(inputs), probabilities, atol=1e-6)


def test_oner_gives_wekas_rule(name):
    inputs, labels = load(name)
    rule = OneRClassifier().fit(inputs, labels)
    assert EXPECTED[name]["oner"] == {
        "column": inputs.columns[rule.feature_],
        "training_correct": (rule.predict(inputs) == labels).sum(),
    }
    assert_same_text(rule.to_text(), (WEKA / "expected" / f"{name}.oner.txt").read_text())
