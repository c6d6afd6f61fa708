import pytest


@pytest.fixture
def three_versions(reported, loans, tmp_path):
    """Two promoted in turn, then a no-go."""
    for frame in (loans(), loans(seed=1), loans().assign(status=loans(seed=2).status)):
        reported(frame, "status", "modelling.models=linear", workspace=tmp_path / "crispflow-runs")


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


def test_a_damaged_version_is_listed_and_cannot_become_champion(cli, three_versions, tmp_path):
    (tmp_path / "crispflow-runs/made-up/v1/result.json").write_text("{}")
    assert cli("models", "--json").json["versions"][0]["decision"] == "damaged"
    assert (cli("rollback").status, cli("models", "--json").json["champion"]) == (2, 2)
