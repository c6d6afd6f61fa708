import json
from pathlib import Path

import pytest

FILES = Path(__file__).parents[3].parent / "shared" / "files"
MANIFEST = json.loads((FILES / "manifest.json").read_text())["files"] if FILES.exists() else {}
# What else each file's notes call for: settings it needs, its leaks, and its time column.
SETTINGS = {"adult-test.csv": {"header": False}}
LEAKS = {"bike-day.csv": {"casual", "registered"}}
TIMES = {
    "bike-day.csv": "dteday",
    "AirQualityUCI.csv": "Date",
    "superstore.csv": "Order Date",
    "lendingclub-dated.csv": "issue_d",
    "algerian-forest-fires.csv": "month",
    "house-prices-train.csv": "YrSold",
}


@pytest.mark.skipif(not MANIFEST, reason="the folder of real files is absent")
@pytest.mark.parametrize("name", MANIFEST or ["none"])
def test_real_files_get_the_roles_of_their_manifest(understood, flagged, name):
    entry = MANIFEST[name]
    reading = entry["reading"]
    result = understood(FILES / name, entry["target"], **SETTINGS.get(name, {}))
    inputs, leaks = set(result.contract.named("input")), set(flagged(result, "leak"))
    assert (result.target.task, result.target.positive) == (entry["task"], entry["positive"])
    assert result.split.time_column == TIMES.get(name)
    assert not inputs & {*reading["id"], *reading["constant"], *reading["leak"]}
    assert not inputs & {column.name for column in result.contract.columns if column.unnamed}
    assert LEAKS.get(name, set()) <= leaks <= {*reading["leak"], *reading["after_outcome"]}
    mostly_blank = {column for column, blanks in reading["missing"].items() if entry["rows"] - blanks < 10}
    assert set(reading["numeric"]) - leaks - mostly_blank - {entry["target"], TIMES.get(name), "year"} <= inputs
    assert not flagged(result, "not_checked")
    assert ("DEBTINC" in flagged(result, "missing_not_at_random")) == (name == "hmeq.csv")
