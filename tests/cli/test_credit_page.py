"""docs/credit.md, run as it is written."""

import io
import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "credit.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_credit_example_gives_a_card_grades_and_an_audit(bare_cli):
    Path("applicants.csv").write_text(*blocks("csv"))
    run, export, score = (bare_cli(*shlex.split(command.replace("\\\n", ""))[1:]) for command in blocks("sh"))
    assert [run.status, export.status, score.status] == [0, 0, 0]

    card, scores = pd.read_csv(io.StringIO(export.out)), pd.read_csv("scores.csv")
    assert not {"Marital", "Age"} & set(card.input)
    assert (scores.grade.tolist(), scores.prediction.tolist()) == (["A", "E"], ["good", "bad"])
    odds = scores.probability_good / scores.probability_bad
    assert odds.tolist() == pytest.approx((50 * 2 ** ((scores.points - 600) / 20)).tolist())
    assert "raises" in scores.reason_2[1]

    version = Path("crispflow-runs/card/v1")
    result, report = json.loads((version / "result.json").read_text()), (version / "report.md").read_text("utf-8")
    assert sum(group["column"] == "Age" for group in result["fairness"]) == 5
    stand_ins = {(found["input"], found["column"]) for found in result["audit"]["stand_ins"]}
    assert {("Expenses", "Marital"), ("Home", "Marital")} <= stand_ins
    assert all(part in report for part in ("blank (too few to judge)", "How each grade turned out"))
    printed = re.findall(r"\| \\?(-?\d+) \|$", report.split("### The points card")[1].split("###")[0], re.MULTILINE)
    assert list(map(int, printed)) == card.points.tolist()
