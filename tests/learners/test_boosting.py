import subprocess
import sys
from pathlib import Path

import pytest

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
