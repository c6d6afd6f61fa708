import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from crispflow.store import load_model

MOVE = {"action": "promote", "version": 2, "previous": None, "time": "", "reason": ""}


@pytest.fixture(scope="module")
def trained(reported, loans, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("trained")
    for frame in (loans(), loans(seed=1), loans().assign(status=loans(seed=2).status)):
        reported(frame, "status", "modelling.models=linear", workspace=workspace)
    return workspace


@pytest.fixture
def three_versions(trained, tmp_path):
    """Two promoted in turn, then a no-go."""
    shutil.copytree(trained, tmp_path / "crispflow-runs")


def test_the_champion_moves_by_hand_and_each_move_is_recorded(cli, three_versions):
    listed = cli("models", "--json").json
    assert (listed["champion"], [version["decision"] for version in listed["versions"]]) == (2, ["go", "go", "no-go"])
    refused = cli("promote", "3")
    assert (refused.status, "--force" in refused.err) == (2, True)
    assert cli("promote", "3", "--force", "--reason", "Agreed by the committee.", "--json").json["champion"] == 3
    assert [cli("rollback", "--json").json.get("champion") for _ in range(3)] == [2, 1, None]
    history = cli("models", "--json").json["history"]
    assert [(entry["action"], entry["version"]) for entry in history[3:]] == [
        ("promote", 3),
        ("rollback", 2),
        ("rollback", 1),
    ]
    assert "Agreed by the committee." in cli("models").out


def test_export_prints_rules_or_sql_of_any_version(cli, three_versions):
    assert "income" in cli("export", "--format", "rules").out
    assert 'FROM "bank"."loans" source' in cli("export", "--format", "sql", "--table", "bank.loans", "--model", "1").out
    assert "source.`income`" in cli("export", "--format", "sql", "--dialect", "mysql").out
    assert "Did you mean 'postgres'" in cli("export", "--format", "sql", "--dialect", "postgress").err


def test_export_prints_a_card_whose_points_add_up_to_the_score(cli, reported, loans, tmp_path):
    frame = loans()[["housing", "status"]].replace({"Rent": "=Rent"})
    reported(frame, "status", "modelling.models=points", workspace=tmp_path / "crispflow-runs")
    card = pd.read_csv(io.StringIO(cli("export", "--format", "points", "--model", "latest").out))
    assert list(card) == ["input", "bin", "rows", "rate", "woe", "iv", "points"]
    [points] = card.points[card.bin.str.contains("=Rent")]
    assert (
        load_model("crispflow-runs", "latest").score(frame.query("housing == '=Rent'"), force=True).points.iloc[0]
        == points
    )
    assert not card.bin.str.startswith("=").any()


def test_a_damaged_version_is_listed_and_cannot_become_champion(cli, three_versions, tmp_path):
    (tmp_path / "crispflow-runs/made-up/v1/result.json").write_text("{}")
    assert cli("models", "--json").json["versions"][0]["decision"] == "damaged"
    assert (cli("rollback").status, cli("models", "--json").json["champion"]) == (2, 2)


@pytest.mark.parametrize(
    ("edit", "command", "cause"),
    [
        ({"champion": 9}, "export", "no such version"),
        ({"champion": "two"}, "models", "cannot be read"),
        ({"history": [{**MOVE, "action": "rollback"}]}, "rollback", "no earlier champion"),
        ({"history": [{**MOVE, "version": 9}, MOVE]}, "rollback", "v9"),
    ],
)
def test_a_registry_edited_by_hand_gives_the_cause(cli, three_versions, edit, command, cause):
    path = Path("crispflow-runs/made-up/registry.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | edit), encoding="utf-8-sig")
    ran = cli(command)
    assert (ran.status, cause in ran.err) == (2, True)


def test_a_project_may_be_named_like_a_version(cli, three_versions):
    Path("crispflow-runs/made-up").rename("crispflow-runs/v1")
    assert cli("models", "--json").json["champion"] == 2
    assert [load_model(f"crispflow-runs{path}").version for path in ("", "/v1", "/v1/v1")] == [2, 2, 1]


def test_a_registry_that_windows_holds_open_for_a_moment_is_still_replaced(cli, three_versions, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, Path.replace

    def busy(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", busy)
    assert (cli("rollback", "--json").json["champion"], refusals) == (1, [])


def test_output_is_utf8_and_plain_text_on_any_console(reported, loans, shell, tmp_path):
    frame = loans().replace({"Rent": "家賃\x1b[2J"})
    reported(frame, "status", "modelling.models=linear", workspace=tmp_path / "crispflow-runs")
    ran = shell("export", env={**os.environ, "PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert (ran.status, "家賃" in ran.out, "\x1b" in ran.out) == (0, True, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["models"], ["models", "--json"]])
def test_a_full_disk_under_standard_output_is_named(three_versions, tmp_path, words):
    with Path("/dev/full").open("w") as full:
        command = [Path(sys.executable).with_name("crispflow"), *words]
        ran = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (2, "Cannot write the output: No space left on device.\n")
