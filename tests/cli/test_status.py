"""Three projects in different states, in the terminal and as a page."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from crispflow.flows.monitoring import monitor_batch
from crispflow.flows.phase import unrecorded
from crispflow.report.status import status_html, status_markdown
from crispflow.schemas.brief import Reading
from crispflow.store import Project, load_model
from crispflow.store.history import History, LastRun
from crispflow.store.status import workspace_status

MARKUP = "<img src=x onerror=alert(1)>"


def check(workspace, name, rows, label="batch"):
    rows.to_csv(batch := Path(workspace).with_name(f"{label}.csv"), index=False)
    project = Project.at(workspace, name)
    with unrecorded():
        monitor_batch(project, load_model(project.folder), Reading(source=str(batch)))


@pytest.fixture(scope="module")
def three_projects(reported, loans, tmp_path_factory):
    """`calm` is dated and healthy, `doubt` has a champion and then a review, and `drift` has an alert."""
    workspace = tmp_path_factory.mktemp("status") / "runs"
    later = loans(seed=1)
    for name, frame in (
        ("calm", loans().assign(day=pd.date_range(end=date.today(), periods=900))),
        ("doubt", loans()),
        ("doubt", later.assign(**{MARKUP: (later.status == "bad") & (later.index % 10 < 7)})),
        ("drift", loans()),
    ):
        reported(frame, "status", f"name={name}", "modelling.models=linear", workspace=workspace)
    check(workspace, "calm", loans(400, 2).assign(day=date.today()))
    check(workspace, "drift", loans(400, 2), "may")
    check(workspace, "drift", loans(400, 3).assign(debt=lambda rows: rows.debt + 15), "june")
    return workspace


@pytest.fixture
def workspace(three_projects, tmp_path):
    return Path(shutil.copytree(three_projects, tmp_path / "crispflow-runs"))


def waiting(workspace, name, today=None):
    [project] = (project for project in workspace_status(workspace, today).projects if project.name == name)
    return [each.kind for each in project.waiting]


def test_status_names_each_champion_and_what_waits_and_exits_with_3(cli, workspace):
    ran = cli("status", "--json")
    found = {p["name"]: (p["champion"], p["health"], [w["kind"] for w in p["waiting"]]) for p in ran.json["projects"]}
    assert found == {"calm": (1, "healthy", []), "doubt": (1, None, ["review"]), "drift": (1, "alert", ["alert"])}
    retrain_by = str(load_model(workspace / "calm").result.life.retrain_by)
    assert (ran.status, [project["retrain_by"] for project in ran.json["projects"]]) == (3, [retrain_by, None, None])
    said = cli("status").out
    assert [text in said for text in (retrain_by, "1 open question", "june.csv raised an alert", "debt")] == [True] * 4
    calm = cli("status", "--name", "calm")
    assert (calm.status, "Nothing waits" in calm.out, "drift" in calm.out) == (0, True, False)
    assert cli("status", "--workspace", workspace / "calm").status == 0
    assert retrain_by in cli("models", "--name", "calm").out
    assert cli("models", "--name", "calm", "--json").json["versions"][0]["retrain_by"] == retrain_by


@pytest.mark.parametrize(("words", "cause"), [(["--name", "clam"], "'calm'"), (["--workspace", "other"], "no project")])
def test_a_mistyped_place_is_no_clean_bill(cli, workspace, words, cause):
    ran = cli("status", *words)
    assert (ran.status, cause in ran.err) == (2, True)


def test_a_champion_waits_from_the_day_after_its_date(workspace):
    last_day = load_model(workspace / "calm").result.life.retrain_by
    assert [waiting(workspace, "calm", last_day + timedelta(days)) for days in (0, 1)] == [[], ["retrain"]]


def test_an_alert_stays_open_until_a_batch_is_judged_healthy(workspace, loans):
    check(workspace, "drift", loans(5, 4))
    assert waiting(workspace, "drift") == ["alert"]
    check(workspace, "drift", loans(400, 5))
    assert waiting(workspace, "drift") == []


def test_a_review_is_closed_by_a_promotion_and_is_not_opened_by_a_trial(cli, workspace):
    history = History(Project.at(workspace, "doubt"))
    history.note_review(2, answered=datetime.now(UTC))
    assert waiting(workspace, "doubt") == ["answered"]
    history.note_trial(2)
    assert waiting(workspace, "doubt") == []
    shutil.rmtree(history.folder)
    cli("promote", 2, "--force", "--name", "doubt")
    assert waiting(workspace, "doubt") == []


def test_a_go_that_is_left_to_a_person_waits_until_it_is_promoted(cli, workspace, reported, loans):
    settings = "name=doubt", "modelling.models=linear", "deployment.promote=manual"
    reported(loans(seed=3), "status", *settings, workspace=workspace)
    assert waiting(workspace, "doubt") == ["promotion"]
    assert "crispflow promote 3 --name doubt" in cli("status").out
    cli("promote", 3, "--name", "doubt")
    assert waiting(workspace, "doubt") == []


def test_failures_rejections_and_damage_wait_and_hide_no_other_project(workspace):
    History(Project.at(workspace, "calm")).note_outcome("train", LastRun(failure="The database is down."))
    (scores := workspace / "calm/scores").mkdir(exist_ok=True)
    (note := scores / f"june-{'a' * 12}.rejected.txt").write_text("No column income.")
    os.utime(note, (0, 0))
    (workspace / "doubt/v2/result.json").write_text("{}")
    (workspace / "drift/registry.json").write_text("{")
    calm, doubt, drift = workspace_status(workspace).projects
    assert [each.details[0][-10:] for each in calm.waiting] == ["e is down.", "mn income."]
    assert [(project.champion, project.waiting[0].kind) for project in (doubt, drift)] == [
        (1, "damaged"),
        (None, "damaged"),
    ]
    (scores / f"june-{'b' * 12}.csv").touch()
    assert waiting(workspace, "calm") == ["failed"], "the corrected batch was scored"


def test_links_into_prefect_are_given_only_while_serve_lives(workspace):
    history = History(Project.at(workspace, "doubt"))
    history.note_review(2, run="R")
    with history.served("http://page", "http://ui", {"train": "T"}):
        served, noted = workspace_status(workspace), history.serving()
    assert (served.page, served.projects[1].waiting[0].run) == ("http://page", "http://ui/runs/flow-run/R")
    (history.folder / "serving.json").write_text(noted.model_copy(update={"started": 5.0}).model_dump_json())
    assert (workspace_status(workspace).page, workspace_status(workspace).projects[1].links) == (None, {})


def test_the_artifact_has_no_details(workspace):
    status = workspace_status(workspace)
    text = status_markdown(status.projects[2], status.today)
    assert ("Version 1" in text, "raised an alert" in text, "debt" in text) == (True, True, False)


def test_status_loads_no_heavy_library_and_changes_nothing(workspace):
    before = {path: path.stat().st_mtime_ns for path in workspace.rglob("*")}
    program = f"import sys; from crispflow.cli import main; main(['status', '--workspace', {str(workspace)!r}])"
    program += "; assert not {'pandas', 'prefect', 'sklearn'} & set(sys.modules)"
    assert "doubt" in subprocess.check_output([sys.executable, "-c", program], text=True)
    assert {path: path.stat().st_mtime_ns for path in workspace.rglob("*")} == before


def test_the_first_screen_names_each_champion_and_all_that_waits_and_names_stay_text(workspace):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    (workspace / "status.html").write_text(status_html(workspace_status(workspace), str), encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((workspace / "status.html").as_uri())
        for width, height in ((1280, 720), (375, 667)):
            page.set_viewport_size({"width": width, "height": height})
            shown = page.eval_on_selector_all(
                ".who, .project > p",
                "all => all.filter(e => e.getBoundingClientRect().bottom <= innerHeight).map(e => e.innerText)",
            )
            expected = ["doubt Champion v1", MARKUP, "drift Champion v1", "june.csv raised", "calm Champion v1"]
            assert [part in text for part, text in zip(expected, shown, strict=True)] == [True] * 5
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        links = page.eval_on_selector_all("a:not([href^='#'])", "all => all.map(a => a.getAttribute('href'))")
        assert (page.locator("img").count(), page.locator("circle").count()) == (0, 3)
    assert links
    assert [link for link in links if not (workspace / link).is_file()] == []
