"""What commands write: copied cells stay as they were, and no file of the user's is lost."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

PHONES = ["+447700900123", "07700 900123", "+44 (0)7700 900-123", "ask", "1e5"]
COPIED = {
    "ref": ["007", "7", "7.0", "a 7", "12345678901234567890"],
    "phone": PHONES,
    "debt": ["30.50", "n/a", "-999", "031", "12"],
    "housing": ["OWN", "own.", "Rent", "Boat", "Family"],
    "joined": ["01/02/2024", "2024-02-01", "1 Feb 2024", "never", "02/01/24"],
}
CARRY = [word for name in COPIED for word in ("--carry", name)][2:]


@pytest.fixture(scope="module")
def stored(reported, loans, tmp_path_factory):
    frame = loans(400).assign(ref=range(400), phone=range(447700900000, 447700900400), joined="2024-01-31")
    settings = ["modelling.models=linear", "data.id=ref", 'data.drop=["phone", "joined"]', "derive.load=debt / income"]
    reported(frame, "status", *settings, workspace=(workspace := tmp_path_factory.mktemp("trained")))
    return workspace


@pytest.fixture
def batch(stored, loans, tmp_path):
    shutil.copytree(stored, tmp_path / "crispflow-runs")
    frame = loans(5).assign(**COPIED)
    frame.to_csv(tmp_path / "new.csv", index=False)
    return frame


def as_shown(name):
    if name.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(name).active.iter_rows()

        def shown(cell):
            decimals = len(cell.number_format.partition(".")[2])
            return f"{cell.value:.{decimals}f}" if isinstance(cell.value, int | float) else cell.value

        return pd.DataFrame([map(shown, row) for row in rows], columns=[cell.value for cell in header])
    if name.endswith(".jsonl"):
        return pd.DataFrame(map(json.loads, Path(name).read_text().splitlines()))
    return pd.read_parquet(name) if name.endswith(".parquet") else pd.read_csv(name, dtype=str, na_filter=False)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.jsonl", "out.xlsx"])
@pytest.mark.parametrize("more", [[], ["--top", 5]])
def test_carried_cells_and_ids_are_as_written(cli, batch, name, more):
    assert cli("score", "new.csv", "--output", name, *CARRY, *more).status == 0
    assert as_shown(name).sort_values("row")[list(COPIED)].to_dict("list") == COPIED


def test_a_carried_amount_can_be_summed_in_a_workbook(cli, batch):
    cli("score", "new.csv", "--output", "out.xlsx", "--carry", "debt")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["C"]][:3] == ["debt", 30.5, "n/a"]


@pytest.mark.parametrize("source", ["new.parquet", "new.jsonl", "new.xlsx", "new.db"])
def test_a_long_number_is_carried_whole_from_any_source(cli, batch, source):
    batch = batch.assign(phone=447700900123)
    batch.to_parquet("new.parquet"), batch.to_excel("new.xlsx", index=False)
    batch.to_json("new.jsonl", orient="records", lines=True)
    with closing(sqlite3.connect("new.db")) as database:
        batch.to_sql("rows", database, index=False)
    assert cli("score", source, "--output", "out.csv", "--carry", "phone").status == 0
    assert as_shown("out.csv")[["ref", "phone"]].to_dict("list") == {
        "ref": COPIED["ref"],
        "phone": ["447700900123"] * 5,
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda scores: scores.insert(2, "notes", "call back"),
        lambda scores: scores.update(pd.DataFrame({"warnings": ["call back"]})),
    ],
)
def test_a_score_file_that_was_written_in_is_kept(cli, batch, change):
    cli("score", "new.csv", "--output", "out.csv")
    change(scores := as_shown("out.csv"))
    scores.to_csv("out.csv", index=False)
    ran = cli("score", "new.csv", "--output", "out.csv", "--force")
    assert (ran.status, "would be lost" in ran.err, "call back" in Path("out.csv").read_text()) == (2, True, True)


def test_a_score_file_from_elsewhere_is_replaced_only_if_no_column_is_lost(cli, batch):
    cli("score", "new.csv", "--output", "out.csv", "--carry", "phone")
    shutil.copy("out.csv", "copy.csv")
    statuses = [cli("score", "new.csv", "--output", "copy.csv", *more).status for more in ([], ["--carry", "phone"])]
    assert statuses == [2, 0]


def test_build_replaces_only_its_own_unchanged_file_that_the_brief_does_not_read(cli, loans):
    def build(output, *more):
        return cli("build", "loans.csv", "--output", output, *more).status

    for name in ("loans.csv", "last-year.csv"):
        loans(50).to_csv(name, index=False)
    assert [build("loans.csv"), build("last-year.csv"), build("built.csv"), build("built.csv")] == [2, 2, 0, 0]
    assert build("built.csv", "--set", "data.validation=built.csv") == 2
    Path("built.csv").write_text(Path("built.csv").read_text() + "a note\n")
    assert build("built.csv") == 2


def test_one_command_does_not_replace_the_file_of_another(cli, batch):
    batch.drop(columns="joined").to_csv("plain.csv", index=False)
    assert cli("build", "plain.csv", "--output", "built.csv").status == 0
    assert cli("score", "new.csv", "--output", "built.csv").status == 2


def test_init_replaces_nothing_but_a_brief_even_by_force(cli, loans):
    loans(50).to_csv("loans.csv", index=False)
    before = Path("loans.csv").read_bytes()
    assert cli("init", "loans.csv", "--output", "loans.csv", "--force").status == 2
    assert Path("loans.csv").read_bytes() == before
