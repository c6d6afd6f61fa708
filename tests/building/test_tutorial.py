import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from crispflow import flows
from crispflow.data import examples
from crispflow.flows.phase import unrecorded


def blocks(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```(sh|toml)\n(.*?)```", text, re.DOTALL)


def test_two_raw_files_become_a_scheduled_list_of_fifty(bare_cli, tmp_path):
    for name in ("customers.csv", "lines.csv.gz"):
        shutil.copy(examples()["retail"].with_name(name), tmp_path)
    runs = []
    for language, block in blocks("tutorial-events.md"):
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


def subscriptions(count=700):
    """Those on the basic plan, and those who came by an advert, leave sooner."""
    random, last = np.random.default_rng(0), pd.Timestamp("2024-06-30")
    plan, channel = random.choice(["basic", "plus"], count), random.choice(["advert", "referral"], count)
    created = last - pd.to_timedelta(random.integers(0, 900, count), "D")
    days = random.exponential(np.where(plan == "basic", 300, 1100) / np.where(channel == "advert", 2, 1))
    cancelled = created + pd.to_timedelta(days.astype(int), "D")
    dates = {"created": created, "cancelled": cancelled.where(cancelled <= last)}
    return pd.DataFrame(
        {"customer_id": [f"C{at:04}" for at in range(count)], **dates, "plan": plan, "channel": channel}
    )


def test_a_table_of_subscriptions_becomes_a_scheduled_list_of_live_customers(bare_cli):
    table, runs = subscriptions(), []
    table.to_csv("subscriptions.csv", index=False)
    for language, block in blocks("subscriptions.md"):
        if language == "toml":
            assert tomllib.loads(block)["outcome"] == tomllib.loads(Path("subscriptions.toml").read_text())["outcome"]
        for line in block.splitlines() if language == "sh" else ():
            quicker = ["--set", "modelling.models=linear"] if " run " in line else []
            runs.append(bare_cli(*shlex.split(line)[1:], *quicker))
    assert [ran.status for ran in runs] == [0, 0, 0, 0]
    calls = pd.read_csv("calls.csv").merge(table, on=["customer_id", "plan"])
    assert (len(calls), calls.cancelled.count(), set(calls.as_of)) == (50, 0, {"2024-07-01"})
    assert (calls.plan == "basic").all()
    assert "measured" in runs[-1].out

    with unrecorded():
        (refused,) = flows.score("subscriptions.toml")
        assert "keys that ended since then look live" in refused.reason
        passed = pd.Timestamp.now().normalize() - pd.Timestamp("2024-07-02")
        table.assign(created=table.created + passed, cancelled=table.cancelled + passed).to_csv(
            "subscriptions.csv", index=False
        )
        (scored,) = flows.score("subscriptions.toml")
    assert set(pd.read_csv(scored.output).customer_id) == set(table.customer_id[table.cancelled.isna()])
