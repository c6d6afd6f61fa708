"""A person at the browser, with a real `serve`. The tests share it, and follow one another."""

import shutil
import tomllib
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.store import Project

PATIENCE = 400  # seconds
BRIEF = """# Agreed with the risk team.
[data]
source = "loans.csv"
target = "status"  # after 90 days
[modelling]
models = ["linear"]
effort = "quick"
[evaluation]
weights = { stability = 6, training = 1, validation = 7 }
"""
PHASES = ["business understanding", "data understanding", "data preparation", "modelling", "evaluation", "deployment"]

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def served(site_to_serve, loans, doubtful):
    """Version 1 is the champion, and version 2 has a question."""
    folder = site_to_serve.folder
    (folder / "loans.toml").write_text(BRIEF)
    for rows in (loans(), doubtful()):
        rows.to_csv(folder / "loans.csv", index=False)
        with unrecorded():
            crisp_dm(folder / "loans.toml", workspace=folder / "crispflow-runs")
    site_to_serve.start("loans.toml")
    return site_to_serve


@pytest.fixture(scope="module")
def page(served):
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1400, "height": 1600}, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE * 1000)
        page.route(lambda url: not url.startswith((served.address, served.printed["url"])), lambda route: route.abort())
        yield page


def wait_off_screen(page, eventually, condition):
    """An open page of the UI keeps the server busy."""
    page.goto("about:blank")
    return eventually(condition, PATIENCE)


def served_version(served):
    row = {"income": 1800, "debt": 30, "housing": "Own", "noise": 0}
    url = f"{served.printed['url']}/projects/loans/score?record=false"
    return httpx.post(url, json=row, trust_env=False, timeout=PATIENCE).raise_for_status().json()["version"]


def test_the_mouse_alone_takes_a_review_to_a_go_and_a_champion(served, page, eventually):
    [waiting] = eventually(lambda: served.runs("Suspended"), PATIENCE)
    assert waiting["name"] == "loans v2: review, choose Resume in ⋮ to answer"
    page.goto(served.printed["url"])
    expect(page.locator("article")).to_contain_text("Champion v1")
    page.get_by_role("link", name="Answer").click()
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Resume").click()
    form = page.get_by_role("dialog")
    expect(form).to_contain_text("Is it known before the outcome?")
    form.get_by_role("button", name="Select chased").click()
    page.get_by_role("option", name="leave it out").click()
    form.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Flow run resumed")).to_be_visible()

    [trained] = wait_off_screen(page, eventually, lambda: served.runs("Go"))
    assert (trained["name"], served.runs("Answered")[0]["name"]) == ("loans v3: go, champion", "loans v2: answered")
    written = (served.folder / "loans.toml").read_text()
    assert tomllib.loads(written)["data"]["drop"] == ["chased"]
    assert written.replace('drop = ["chased"]\n', "") == BRIEF
    page.goto(served.printed["url"])
    expect(page.locator("header")).to_contain_text("Nothing waits for a person")
    page.get_by_role("link", name="Champion v3").click()
    expect(page.locator(".subtitle")).to_contain_text("Version 3")
    assert served_version(served) == 3


def test_the_ui_gives_the_verdict_the_report_and_the_briefs_weights(served, page):
    page.goto(f"{served.address}/v2/runs")
    page.get_by_text("loans v3: go").click()
    page.get_by_text("Subflow Runs", exact=True).last.click()
    for phase in PHASES:
        expect(page.get_by_text(f"loans: {phase}").first).to_be_visible()
    page.get_by_text("Artifacts", exact=True).last.click()
    page.get_by_text("Report of version 3").click()
    expect(page.get_by_text("ROC AUC").first).to_be_visible()
    page.goto(f"{served.address}/v2/deployments/deployment/{served.deployment('loans-train')['id']}/run")
    expect(page.get_by_text("Explainability").first).to_be_visible()
    fields = page.eval_on_selector_all("input", "inputs => inputs.map(input => input.value)")
    assert [value for value in fields if value.isdigit()] == ["6", "1", "7", "0"]


def test_a_rollback_in_the_ui_has_a_reason_a_run_and_an_event(served, page, eventually):
    page.goto(served.printed["url"])
    page.get_by_role("link", name="Promote or roll back").click()
    page.get_by_role("button", name="Run").first.click()
    page.get_by_role("menuitem", name="Custom run").click()
    page.get_by_role("button", name="Select action").click()
    page.get_by_role("option", name="roll back").click()
    page.get_by_role("textbox", name="reason").fill("Declines too many.")
    page.get_by_role("button", name="Submit").click()

    page.wait_for_url(lambda url: not urlsplit(url).path.endswith("/run"))
    [run] = wait_off_screen(page, eventually, lambda: served.runs("Rolled back"))
    assert run["name"] == "loans v1: rolled back, champion", "with no made-up name in front"
    registry = Project.at(served.folder / "crispflow-runs", "loans").registry()
    assert (registry.champion, served_version(served), "Declines too many." in registry.history[-1].reason) == (
        1,
        1,
        True,
    )
    rollbacks = {"filter": {"event": {"name": ["crispflow.model.rolled-back"]}}}
    [event] = eventually(lambda: served.post("/events/filter", rollbacks)["events"], PATIENCE)
    assert (event["payload"]["version"], event["payload"]["previous"]) == (1, 3)
    eventually(lambda: "champion v1" in served.deployment("loans-champion")["tags"], PATIENCE)
    page.goto(f"{served.address}/v2/artifacts")
    expect(page.get_by_text("loans-status").first).to_be_visible()
