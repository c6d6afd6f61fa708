import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import skops.io

from crispflow.learners.families import families
from crispflow.schemas import BadInput, Brief
from crispflow.store import Project, load_model
from crispflow.store.batches import monitoring_history

FORMAT_1 = Path(__file__).parent / "format1"


@pytest.fixture
def version(tmp_path):
    return shutil.copytree(FORMAT_1 / "loans" / "v1", tmp_path / "v1")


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
    assert [result.status for result in monitoring_history(project)] == ["healthy"]


def test_the_stored_workspace_holds_every_family():
    project = Project.find(FORMAT_1)
    results = [project.result(number) for number in project.versions()]
    members = [member["model"] for result in results for member in result.candidates[0].settings.get("members", ())]
    assert {*members, *(result.chosen for result in results), "baseline"} == set(families())


@pytest.mark.parametrize("name", ["model.skops", "contract.json", "result.json", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda content: content[:-20], lambda content: b"x" + content[1:], None])
def test_a_truncated_changed_or_missing_file_is_refused(version, name, damage):
    if damage:
        (version / name).write_bytes(damage((version / name).read_bytes()))
    else:
        (version / name).unlink()
    with pytest.raises(BadInput, match=name):
        load_model(version)


def test_a_model_that_computes_differently_is_refused_by_its_probe_rows(version):
    predictor = load_model(version).predictor
    predictor.calibration[0] *= 1.001
    replace_with_checksum(version, "model.skops", skops.io.dumps(predictor))
    with pytest.raises(BadInput, match="probe rows"):
        load_model(version)


def test_a_type_outside_the_fixed_list_is_never_loaded(version):
    predictor = load_model(version).predictor
    predictor.extra = shutil.which
    replace_with_checksum(version, "model.skops", skops.io.dumps(predictor))
    with pytest.raises(BadInput, match="Untrusted"):
        load_model(version)


def test_a_later_format_asks_for_an_upgrade(version):
    (version / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(BadInput, match="Upgrade crispflow"):
        load_model(version)
