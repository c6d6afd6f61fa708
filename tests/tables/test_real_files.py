"""Public files as people publish them, against what their manifest and their own declarations say."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.schemas.errors import BadInput
from crispflow.tables import read_batches, read_table

SHARED = Path(__file__).parents[2].parent / "shared"
if not (SHARED / "files").is_dir():
    pytest.skip("the real files in ../shared are not here", allow_module_level=True)
FILES = json.loads((SHARED / "files/manifest.json").read_text())["files"]
HEADERLESS = "adult-test.csv"


@pytest.mark.parametrize("name", FILES)
def test_file_reads_as_its_manifest_says_in_training_and_in_scoring(name):
    entry, source = FILES[name], str(SHARED / "files" / name)
    table = read_table(
        DataSettings(source=source, target=entry["target"], header=False if name == HEADERLESS else None)
    )
    frame, columns, reading = table.frame, table.contract.by_name(), entry["reading"]

    assert len(frame) == entry["rows"]
    assert [name for name in reading["numeric"] if columns[name].type != "number"] == []
    assert [name for name in columns if columns[name].type == "date"] == reading["date"]
    for column, (first, last) in entry["date_ranges"].items():
        assert (frame[column].min(), frame[column].max()) == (pd.Timestamp(first), pd.Timestamp(last))
    assert {column: count for column, count in frame.isna().sum().items() if count} == reading["missing"]
    if entry["task"] == "binary":
        labels = [str(label).removesuffix(".0") for label in frame[entry["target"]].unique()]
        assert len(labels) == 2
        assert entry["positive"] in labels

    batches = read_batches(Reading(source=source), table.contract, list(columns), chunk_rows=7000)
    pd.testing.assert_frame_equal(pd.concat([batch.frame for batch in batches], ignore_index=True), frame)


@pytest.mark.parametrize("target", [None, "column_15", "income"])
def test_file_with_no_header_names_the_setting(target):
    with pytest.raises(BadInput, match=r"data\.header = false"):
        read_table(DataSettings(source=str(SHARED / "files" / HEADERLESS), target=target))


@pytest.mark.parametrize("name", ["credit-card-default.xlsx", "algerian-forest-fires.csv", "heart-r-export.csv"])
def test_header_is_found_without_a_target(name):
    frame = read_table(DataSettings(source=str(SHARED / "files" / name))).frame
    assert (len(frame), frame.columns[-1]) == (FILES[name]["rows"], FILES[name]["target"])


@pytest.mark.parametrize("path", sorted((SHARED / "weka/data").glob("*.arff")), ids=lambda path: path.stem)
def test_arff_keeps_its_declared_levels(path):
    head, body = re.split(r"(?im)^@data", path.read_text())
    declarations = re.findall(r"(?im)^@attribute.*", head)
    rows = [line for line in body.splitlines() if line.strip() and not line.startswith("%")]

    table = read_table(DataSettings(source=str(path)))

    assert len(table.frame) == len(rows)
    assert table.frame.isna().sum().sum() == sum(row.count("?") for row in rows)
    for column, declaration in zip(table.contract.columns, declarations, strict=True):
        if listed := re.search(r"\{(.*)\}", declaration):
            assert list(column.levels) == [level.strip().strip("'") for level in listed[1].split(",")]
        else:
            assert column.type == "number"
