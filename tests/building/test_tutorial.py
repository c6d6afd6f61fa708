import re
import shlex
import shutil
from pathlib import Path

import pandas as pd

from crispflow import flows
from crispflow.data import examples
from crispflow.flows.phase import unrecorded

PAGE = Path(__file__).parents[2] / "docs" / "tutorial-events.md"


def test_two_raw_files_become_a_scheduled_list_of_fifty(bare_cli, tmp_path):
    for name in ("customers.csv", "lines.csv.gz"):
        shutil.copy(examples()["retail"].with_name(name), tmp_path)
    runs = []
    for language, block in re.findall(r"```(sh|toml)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        if language == "toml":
            (tmp_path / "calls.toml").write_text(block)
        else:
            runs.append(bare_cli(*shlex.split(block)[1:]))
    assert [ran.status for ran in runs] == [0, 0, 0, 0, 3]
    assert "lines: events dated by invoiced_at, joined on customer_id" in runs[0].out
    assert "lines in the last 30 days" in pd.read_csv("built.csv")
    calls = pd.read_csv("calls.csv")
    assert calls["rank"].tolist() == list(range(1, 51))
    assert calls[["customer_id", "country", "reason_2"]].notna().all(axis=None)
    assert "Outcomes have left the predicted level" in runs[-1].out

    with unrecorded():  # what `serve` runs each Monday
        (refused,) = flows.score("calls.toml")
        assert "Events have stopped arriving" in refused.reason
        lines = pd.read_csv("lines.csv.gz", parse_dates=["invoiced_at"])
        lines["invoiced_at"] += pd.Timestamp.now().normalize() - pd.Timestamp("2011-12-10")
        lines.to_csv("lines.csv.gz", index=False)
        (scored,) = flows.score("calls.toml")
    listed = pd.read_csv(scored.output)
    assert (len(listed), listed.probability_1.is_monotonic_decreasing, "country" in listed) == (50, True, True)
