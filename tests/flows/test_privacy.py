"""A level that only one row has stays out of the Prefect server."""

import os
import re
from base64 import b64decode, b64encode
from pathlib import Path

import pandas as pd
import pytest

from crispflow.flows.monitoring import monitor_batch
from crispflow.flows.phase import table_flow
from crispflow.report.figures import short
from crispflow.report.markdown import escape
from crispflow.schemas import BadInput
from crispflow.schemas.brief import Reading
from crispflow.store import Project, load_model
from crispflow.tasks.step import step
from crispflow.tasks.withheld import withhold, withhold_lone_levels, withholding, without_withheld

LONG = "Keeper of the *lighthouse* at the far end of the northern island, retired since the great storm"


def stored_on_the_server():
    stored = b"".join(path.read_bytes() for path in Path(os.environ["PREFECT_HOME"]).rglob("*") if path.is_file())
    return stored.decode(errors="replace")


def test_no_artifact_message_or_event_of_a_run_or_a_check_names_one(run, loans, api, tmp_path):
    frame = loans(500).assign(sex=["F", "M"] * 250)
    frame.loc[[3, 4], "housing"], frame.loc[5, "sex"] = ["QZboat", f"QZ {LONG}"], "QZother"
    result = run(frame, "status", "name=lone", "modelling.models=c45")
    loans(300, 1).assign(sex=["F", "M"] * 149 + ["F", "QZnew"]).to_csv(tmp_path / "new.csv", index=False)
    model, batch = load_model(tmp_path / "runs", 1), Reading(source=str(tmp_path / "new.csv"))
    [check] = monitor_batch(Project.find(tmp_path / "runs"), model, batch)
    pages = " ".join(page["data"] for page in api("/artifacts/filter", artifacts={"key": {"like_": "lone-"}}))
    charts = " ".join(b64decode(chart).decode() for chart in re.findall(r"base64,([^)]*)", pages))
    assert ("Rent" in pages, "(withheld)" in pages, "QZ" in charts) == (True, True, False)
    assert re.findall("QZboat|QZ Keeper|QZother|QZnew", stored_on_the_server()) == []
    assert ("QZboat" in Path(result.report).read_text(), "QZnew" in Path(check.report).read_text()) == (True, True)


def test_an_error_is_whole_only_for_the_caller(server):
    def refuse():
        raise BadInput("The class 'QZ" + "lonely' has 1 row.")

    @table_flow("refusing")
    def flow():
        withhold(["QZ" + "lonely"])
        step(refuse)()

    with pytest.raises(BadInput, match="'QZlonely'"):
        flow()
    stored = stored_on_the_server()
    assert ("'(withheld)' has 1 row" in stored, "QZlonely" in stored) == (True, False)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("| X | 1 | 100% |", "| (withheld) | 1 | 100% |"),
        (f"job is {escape(LONG)} or {escape(short(LONG, 40))}.", "job is (withheld) or (withheld)."),
        (f"{escape(LONG[:20])}… (1 row)", "(withheld) (1 row)"),
        (escape(short(f"job is {LONG}", 60)), "job is (withheld)"),
        (escape(short(f"{'long ' * 9}job is {LONG}", 30)), "long long long long(withheld)"),
        ("code is 90210, or a\\@b.example", "code is (withheld), or (withheld)"),
        *((text, text) for text in ["A go: 7 rows of XL", "job is Other", "code 902105"]),
    ],
)
def test_it_is_found_however_it_is_written_and_nothing_else_is_touched(text, sent):
    lone = ["X", LONG, "90210", "a@b.example", "A", "7", "Other", "job"]
    with withholding():
        withhold_lone_levels(pd.DataFrame({"job": lone, "kind": "Other"}, dtype="category"))
        assert without_withheld(text) == sent


def test_a_chart_that_names_one_is_left_out():
    def chart(label):
        return f"![Rates](data:image/svg+xml;base64,{b64encode(f'<svg><text>{label}</text></svg>'.encode()).decode()})"

    with withholding():
        withhold(["R&D"])
        assert without_withheld(f"{chart('R&amp;D')}R&D {chart('Sales')}") == f"(withheld) {chart('Sales')}"
