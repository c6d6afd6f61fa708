import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from crispflow.learners.families.boosting import Boosting
from crispflow.schemas import BadInput
from crispflow.store import load_model

STORED = Path(__file__).parents[1] / "store" / "format1" / "loans"


@pytest.fixture
def without_openmp(tmp_path, monkeypatch):
    """Importing LightGBM fails as it does on a new Mac."""
    (tmp_path / "lightgbm.py").write_text("raise OSError('dlopen: Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)


def test_without_openmp_the_other_families_run(without_openmp, model_of, loans):
    model = model_of(loans(), "status", "modelling.folds=2")
    boosting = next(candidate for candidate in model.result.candidates if candidate.model == "boosting")
    assert "brew install libomp" in boosting.model_dump_json()
    assert model.result.decision == "go"
    assert len(model.score(loans(20))) == 20


def test_without_openmp_a_stored_boosting_model_names_the_remedy(without_openmp):
    assert load_model(STORED, 1).result.chosen == "linear"
    with pytest.raises(BadInput, match="brew install libomp") as raised:
        load_model(STORED, 3)
    assert "damaged" not in str(raised.value)


def test_loading_a_model_does_not_import_lightgbm():
    code = (
        f"import sys, crispflow.store as store; store.load_model({str(STORED)!r}, 1); print('lightgbm' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def slope_and_product(rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 8))
    return X, 100 + X[:, 2:].sum(axis=1) + X[:, 0] * X[:, 1] + random.normal(size=rows)


def test_trees_that_start_from_curves_beat_the_same_trees_alone_and_the_curves_alone():
    def error(**settings):
        X, y = slope_and_product(2000, 1)
        learner = Boosting({"num_leaves": 12, **settings}, [0] * 8, 0).fit(*slope_and_product(3000, 0))
        return np.mean((learner.predict(X)[:, 0] - y) ** 2)

    both = error(curves=True, n_estimators=60)
    assert both < 0.8 * min(error(n_estimators=60), error(curves=True, n_estimators=1))


@pytest.mark.parametrize(("rows", "fixed", "leaves"), [(1000, {}, 4), (16_000, {}, 16), (16_000, {"num_leaves": 5}, 5)])
def test_leaves_grow_with_the_root_of_the_rows_unless_they_are_fixed(rows, fixed, leaves):
    learner = Boosting({"leaves_at_100k_rows": 40, "n_estimators": 1, **fixed}, [0] * 8, 0)
    [tree] = learner.fit(*slope_and_product(rows, 0)).formula().trees
    assert len(list(tree.leaves())) == leaves
