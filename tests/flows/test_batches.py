"""Each content is handled once, whatever happens to its file. No server is involved."""

import gzip
import itertools
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

from crispflow.flows import monitor, score
from crispflow.flows.phase import unrecorded
from crispflow.schemas import BadInput, Brief
from crispflow.schemas.monitoring import MonitorResult
from crispflow.store.model import StoredModel
from crispflow.tasks.scoring import arrivals


@pytest.fixture(scope="module")
def trained(reported, loans, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("trained")
    reported(loans(), "status", "modelling.models=linear", workspace=workspace)
    return workspace


class Site:
    def __init__(self, folder, loans):
        self.workspace, self.new, self.loans = folder / "runs", folder / "new", loans
        self.scores = self.workspace / "made-up/scores"
        self.new.mkdir()

    def content(self, rows):
        """Each batch is told from the others by its number of rows."""
        return self.loans(rows, seed=rows).to_csv(index=False).encode()

    def drop(self, name, content, age=3600):
        (self.new / name).write_bytes(self.content(content) if isinstance(content, int) else content)
        os.utime(self.new / name, (time.time() - age,) * 2)
        return self.new / name

    def run(self, flow=score, pattern=None):
        settings = {"data": {"source": "made-up.csv"}, "schedule": {"batch": str(pattern or self.new / "*")}}
        with unrecorded():
            return flow(Brief.model_validate(settings), str(self.workspace))

    def scored(self):
        return sorted(len(pd.read_csv(path)) for path in self.scores.glob("*.csv"))


@pytest.fixture
def site(trained, loans, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLE_SECONDS", 0.05)
    shutil.copytree(trained, tmp_path / "runs")
    return Site(tmp_path, loans)


@pytest.fixture
def while_scoring(monkeypatch):
    """Do each of the actions in turn, as a batch begins to be scored."""

    def arrange(*actions):
        waiting, score_batches = list(actions), StoredModel.score_batches

        def interrupted(*args):
            if waiting:
                waiting.pop(0)()
            return score_batches(*args)

        monkeypatch.setattr(StoredModel, "score_batches", interrupted)

    return arrange


def test_files_that_are_renamed_moved_and_replaced_during_a_run_are_each_scored_once(site, while_scoring, tmp_path):
    files = [site.drop(f"{name}.csv", rows) for name, rows in zip("abcd", (60, 61, 62, 63), strict=True)]

    def meddle():
        site.drop("a.csv", 70)
        files[1].rename(site.new / "z.csv")
        files[2].rename(tmp_path / "archived.csv")
        site.drop("d.csv", 73)

    while_scoring(meddle)
    assert [len(site.run()) for _ in range(3)] == [4, 2, 0]
    assert site.scored() == [60, 61, 62, 63, 70, 73]
    assert list(site.workspace.rglob("waiting/*")) == [], "no copy is kept"


def test_scores_that_are_collected_are_not_made_again_but_a_deleted_rejection_is_tried_again(site):
    site.drop("good.csv", 60)
    site.drop("bad.csv", b"a,b\n1,2\n")
    assert len(site.run()) == 2
    shutil.rmtree(site.scores)
    assert [outcome.batch for outcome in site.run()] == ["bad.csv"]


def test_a_batch_scored_before_there_was_an_inbox_is_not_scored_again(site):
    site.drop("may.csv", 60)
    site.run()
    shutil.rmtree(site.workspace / "made-up/.inbox")
    assert site.run() == ()


@pytest.mark.parametrize("flow", [score, monitor])
def test_unreadable_batches_and_awkward_names_hold_up_no_other(site, flow, monkeypatch):
    locked, opened = site.drop("a-locked.csv", 60), Path.open

    def refuse(path, *args, **kwargs):
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return opened(path, *args, **kwargs)

    site.drop("b-noise.parquet", bytes(range(256)))
    for rows, name in enumerate(("x" * 245 + ".csv", "é" * 120 + ".csv", "${HOME} [1].csv", "caf\udce9.csv"), 61):
        site.drop(name, rows)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        done = site.run(flow)
        assert site.run(flow) == ()
    assert {61, 62, 63, 64} <= {getattr(outcome, "rows", 0) for outcome in done}
    assert {"a-locked.csv", "b-noise.parquet"} <= {outcome.batch for outcome in done}
    assert [outcome.rows for outcome in site.run(flow)] == [60], "it is read once that is possible"


def test_a_fault_of_ours_fails_the_run_after_the_other_batches_and_is_tried_again(site, while_scoring):
    site.drop("a.csv", 60)
    site.drop("b.csv", 61)
    while_scoring(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        site.run()
    assert site.scored() == [61]
    assert [outcome.rows for outcome in site.run()] == [60]


@pytest.mark.parametrize(("name", "pack"), [("june.csv", bytes), ("june.csv.gz", gzip.compress)])
def test_a_copy_that_stalls_is_waited_for(site, while_scoring, name, pack):
    whole = pack(site.content(80))
    site.drop(name, whole[: len(whole) // 2].rstrip(), age=10)
    site.drop("may.csv", 60)
    while_scoring(lambda: site.drop(name, whole, age=0))
    assert [outcome.rows for outcome in site.run()] == [60, 80]


@pytest.mark.parametrize("age", [0, -3600], ids=["now", "a clock that is ahead"])
def test_a_file_without_a_last_line_break_is_scored_after_the_wait(site, monkeypatch, age):
    monkeypatch.setattr(arrivals, "STALL_SECONDS", 0.3)
    site.drop("typed.csv", site.content(60).rstrip(), age)
    assert [outcome.rows for outcome in site.run()] == [60]


def test_a_file_that_grows_later_has_its_scores_replaced_even_under_a_new_name(site):
    lines = site.content(90).splitlines(keepends=True)
    path = site.drop("june.csv", b"".join(lines[:61]))
    site.run()
    site.drop("june.csv", b"".join(lines[:71]))
    site.run()
    assert site.scored() == [70]
    path.rename(site.new / "final.csv")
    site.drop("final.csv", b"".join(lines))
    site.run()
    assert site.scored() == [90]


def test_another_file_that_starts_like_an_earlier_one_replaces_nothing(site):
    lines = site.content(90).splitlines(keepends=True)
    site.drop("to-may.csv", b"".join(lines[:61]))
    site.run()
    site.drop("to-june.csv", b"".join(lines))
    site.run()
    assert site.scored() == [60, 90]


def test_a_missing_folder_is_an_error_and_an_empty_one_is_not(site):
    assert site.run() == ()
    for pattern, cause in ((site.new / "gone/*.csv", "gone is missing"), (site.new, "Name its files")):
        with pytest.raises(BadInput, match=cause):
            site.run(pattern=pattern)


def test_a_pattern_that_reaches_into_the_workspace_does_not_take_scores_for_batches(site, tmp_path):
    site.drop("may.csv", 60)
    assert [len(site.run(pattern=tmp_path / "**/*.csv")) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("flow", [score, monitor])
def test_a_run_stopped_at_any_rename_is_finished_by_the_next(site, flow, monkeypatch):
    replace = Path.replace
    for point in itertools.count(1):
        site.drop(f"{point}.csv", 60 + point)
        renames = itertools.count(1)

        def stop(path, target, point=point, renames=renames):
            moved = replace(path, target)
            if next(renames) == point:
                raise KeyboardInterrupt
            return moved

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stop)
            try:
                site.run(flow)
                break
            except KeyboardInterrupt:
                published = {path: path.stat().st_ino for path in site.scores.glob("*.csv")}
        (site.new / f"{point}.csv").unlink()
        site.run(flow)
        assert {path: path.stat().st_ino for path in published} == published
    checks = site.workspace.glob("*/monitoring/*/result.json")
    handled = site.scored() or sorted(MonitorResult.model_validate_json(path.read_bytes()).rows for path in checks)
    assert point > 4
    assert handled == list(range(61, 61 + point))


def test_a_run_reads_no_old_batch_and_only_the_recent_checks(site, monkeypatch):
    site.drop("may.csv", 60)
    [first] = site.run(monitor)
    for number in range(2, 301):
        folder = Path(first.report).parents[1] / f"{number:04}-{number:012}"
        folder.mkdir()
        (folder / "result.json").write_text(first.model_copy(update={"number": number}).model_dump_json())
    site.drop("june.csv", 61)
    read, opened = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: read.append(path) or opened(path, *a, **k))
    assert [check.number for check in site.run(monitor)] == [301]
    assert site.new / "may.csv" not in read
    assert 30 < len({path for path in read if path.name == "result.json"}) < 50


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_partitioned_parquet_keeps_its_columns_and_each_partition_is_a_batch(site, pattern):
    rows = site.loans(60).drop(columns="housing")
    for housing in ("Own", "Rent"):
        (site.new / f"housing={housing}").mkdir()
        site.drop(f"housing={housing}/part-0.parquet", rows.to_parquet())
    own, rent = site.run(pattern=site.new / pattern)
    assert (own.batch, rent.batch) == ("housing=Own part-0.parquet", "housing=Rent part-0.parquet")
    assert (pd.read_csv(rent.output).probability_bad > pd.read_csv(own.output).probability_bad).all()
    assert site.run(pattern=site.new / pattern) == ()


def test_the_scores_of_a_file_that_grew_are_kept_if_someone_wrote_in_them(site):
    content = site.content(80)
    site.drop("june.csv", b"".join(content.splitlines(keepends=True)[:51]))
    [first] = site.run()
    pd.read_csv(first.output).assign(warnings="called").to_csv(first.output, index=False)
    site.drop("june.csv", content)
    site.run()
    assert site.scored() == [50, 80]
