import hashlib
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput, Brief
from crispflow.store import Project, load_model
from crispflow.store.batches import Checks

FORMAT_1, FORMAT_2, ZONED = (Path(__file__).parent / name for name in ("format1", "format2", "zoned"))
# Those of the day on which the workspaces were made. Neither is ever made again.
STORED_FAMILIES = "adaboost bagging boosting c45 cart forest linear naive_bayes neural oner svm vote"


@pytest.fixture
def version(tmp_path):
    return shutil.copytree(FORMAT_2 / "loans" / "v1", tmp_path / "v1")


def replace_with_checksum(version, name, content):
    manifest = json.loads((version / "manifest.json").read_text())
    manifest["checksums"][name] = hashlib.sha256(content).hexdigest()
    (version / name).write_bytes(content)
    (version / "manifest.json").write_text(json.dumps(manifest))


def test_the_stored_workspace_of_format_1_opens_whole_and_scores_alike():
    project, batch = Project.find(FORMAT_1), pd.read_csv(FORMAT_1 / "batch.csv")
    expected = pd.read_csv(FORMAT_1 / "expected.csv")
    for number in project.versions():
        model = load_model(project.folder, number)
        scores, wanted = model.score(batch, reasons=1), expected[expected.model_version == number]
        assert scores.filter(regex="^probability_|^prediction").select_dtypes("float").iloc[
            :, -1
        ].tolist() == pytest.approx(wanted.output.tolist())
        assert scores.reason_1.tolist() == wanted.reason_1.fillna("").tolist()
        assert Brief.from_file(project.path_of(number) / "brief.toml").data.target == model.result.target
    assert project.registry().champion == 1
    assert [result.status for result in Checks(project).recent()] == ["healthy"]


def test_the_stored_workspace_of_format_2_opens_whole_and_scores_alike():
    project, batch = Project.find(FORMAT_2), pd.read_csv(FORMAT_1 / "batch.csv")
    expected = pd.read_csv(FORMAT_2 / "expected.csv")
    assert list(project.versions()) == [1, 2, 3]
    for number in project.versions():
        scores = load_model(project.folder, number).score(batch, reasons=1)
        outputs = scores.filter(regex="^probability_|^prediction").iloc[:, -1]
        assert outputs.tolist() == pytest.approx(expected[f"v{number}"].tolist())
        assert (scores.reason_1 != "").any()


def test_a_version_from_before_time_zones_were_stored_scores_zoned_times_as_it_did():
    """Orders on the clock of Paris, over the end of summer time, with events on that of Sydney."""
    batch = pd.read_csv(ZONED / "batch.csv")
    typed = batch.assign(placed=pd.to_datetime(batch.placed, utc=True).dt.tz_convert("Europe/Paris"))
    model = load_model(ZONED).using(tables={"visits": ZONED / "visits.csv"})
    for rows in (batch, typed):
        assert model.score(rows, force=True).prediction.tolist() == pytest.approx(batch.expected.tolist())


@pytest.mark.parametrize("workspace", [FORMAT_1, FORMAT_2])
def test_a_stored_workspace_holds_every_family_of_its_day(workspace):
    project = Project.find(workspace)
    results = [project.result(number) for number in project.versions()]
    members = [member["model"] for result in results for member in result.candidates[0].settings.get("members", ())]
    assert {*members, *(result.chosen for result in results)} == set(STORED_FAMILIES.split())


def test_format_1_takes_a_new_version_on_top_and_is_not_rewritten(tmp_path, reported, loans):
    folder = shutil.copytree(FORMAT_1 / "loans", tmp_path / "loans")
    before = {path: path.read_bytes() for path in folder.glob("v*/*")}
    reported(loans(), "status", "name=loans", "modelling.models=cart", "modelling.folds=2", workspace=tmp_path)
    assert [load_model(folder, number).result.chosen for number in (1, 5)] == ["linear", "cart"]
    assert {path: path.read_bytes() for path in before} == before
    assert not re.search("crispflow|sklearn|numpy|Classifier", (folder / "v5" / "model.json").read_text())


@pytest.mark.parametrize("name", ["model.json", "model.npz", "contract.json", "result.json", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda content: content[:-20], lambda content: b"x" + content[1:], None])
def test_a_truncated_changed_or_missing_file_is_refused(version, name, damage):
    if damage:
        (version / name).write_bytes(damage((version / name).read_bytes()))
    else:
        (version / name).unlink()
    with pytest.raises(BadInput, match=name):
        load_model(version)


def test_a_model_that_computes_differently_is_refused_by_its_probe_rows(version):
    state = json.loads((version / "model.json").read_text())
    state["calibration"][0] *= 1.001
    replace_with_checksum(version, "model.json", json.dumps(state).encode())
    with pytest.raises(BadInput, match="probe rows"):
        load_model(version)


def test_a_pickled_array_is_never_loaded(version):
    content = io.BytesIO()
    with np.load(version / "model.npz") as arrays:
        np.savez(content, **{name: array.astype(object) for name, array in arrays.items()})
    replace_with_checksum(version, "model.npz", content.getvalue())
    with pytest.raises(BadInput, match=r"cannot be loaded \(ValueError"):
        load_model(version)


def test_a_function_named_in_format_1_is_never_loaded(tmp_path):
    version, content = shutil.copytree(FORMAT_1 / "loans" / "v1", tmp_path / "v1"), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        node = {"__loader__": "FunctionNode", "__module__": "shutil", "__class__": "which"}
        archive.writestr("schema.json", json.dumps(node))
    replace_with_checksum(version, "model.skops", content.getvalue())
    with pytest.raises(BadInput, match=r"cannot be loaded \(ValueError"):
        load_model(version)


def test_a_later_format_asks_for_an_upgrade(version):
    (version / "manifest.json").write_text('{"format": 3}')
    with pytest.raises(BadInput, match="Upgrade crispflow"):
        load_model(version)
