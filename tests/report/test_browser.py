import shutil
import subprocess
from collections import Counter

import pytest
from playwright.sync_api import sync_playwright

from crispflow.report import monitor_html, render_html

KINDS = [
    "costs",
    "three",
    "built",
    "reviewed",
    "many",
    "regression",
    "no_go",
    "wide",
    "awkward",
    "weather",
    "monitoring",
]
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
CLIPPED_LABELS = """[...document.querySelectorAll('svg text')].filter(text => {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return box.left < frame.left - 2 || box.right > frame.right + 2;
}).map(text => text.textContent)"""

A4 = {"width": 695, "height": 1000}  # between the margins
CUT_OFF = """[...document.querySelectorAll('th, td, svg, pre, .node')].filter(part => {
    const frame = (part.closest('.card') ?? document.body).getBoundingClientRect();
    return part.getBoundingClientRect().right > Math.min(frame.right, innerWidth) + 1;
}).map(part => part.textContent)"""
BROKEN_WORDS = """[...document.querySelectorAll('td.l')].flatMap(cell => [...cell.childNodes])
    .filter(node => node.nodeType == Node.TEXT_NODE)
    .flatMap(node => [...node.data.matchAll(/[A-Za-z]+/g)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]))"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One page for all tests, since each new one starts a process. With it come its file, and what went wrong on it."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page, troubles, path = browser.new_page(offline=True), [], tmp_path_factory.mktemp("pages") / "report.html"
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        yield page, path, troubles
        browser.close()


@pytest.fixture
def opened(tab, reports, history):
    """Opens a report from a file. Any error, dialog or further request fails the test."""
    page, path, troubles = tab
    troubles.clear()

    def open_report(kind, size):
        html = monitor_html(history[-1], history) if kind == "monitoring" else render_html(reports(kind))
        path.write_text(html, encoding="utf-8")
        page.emulate_media(media="null")
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        return page

    yield open_report
    assert troubles == []


@pytest.mark.parametrize("kind", KINDS)
def test_report_fits_a_phone_a_desktop_and_a4_with_every_fold_open(opened, kind):
    page = opened(kind, PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for size in (PHONE, {"width": 900, "height": 800}, DESKTOP):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert page.locator("svg").count() > 0
    assert page.evaluate(CLIPPED_LABELS) == []
    assert page.evaluate(CUT_OFF) == []
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    assert page.evaluate(CUT_OFF) == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="There is no pdftotext on PATH.")
def test_three_classes_printed_on_a4_lose_no_name_and_no_figure(opened, tmp_path):
    page = opened("three", DESKTOP)
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = Counter(
        subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True).split()
    )
    shown = Counter(" ".join(page.locator(".card :is(th, td.r)").all_text_contents()).split())
    assert shown["leaves_the_market_for_good"] == 4
    assert shown - printed == Counter()


def test_names_show_as_text(opened, awkward_names):
    page = opened("awkward", DESKTOP)
    text = page.inner_text("body")
    assert [name for name in [*awkward_names, "<h1>Win</h1>"] if name not in text] == []
    assert awkward_names[0] in page.locator("svg text").all_text_contents()
    assert (page.locator("script, img").count(), page.locator("h1").count()) == (0, 1)


def test_names_show_as_text_in_monitoring(opened, awkward_names):
    page = opened("monitoring", DESKTOP)
    assert awkward_names[0] in page.inner_text("header")
    assert page.locator("script, img").count() == 0


def test_decision_worth_and_risks_are_on_the_first_screen(opened):
    page = opened("costs", DESKTOP)
    for words in ("fit for use", "Cost saved", "What could go wrong", "known before the outcome"):
        box = page.locator("header").get_by_text(words).bounding_box()
        assert box["y"] + box["height"] < DESKTOP["height"]


def test_paper_shows_what_the_screen_folds(opened):
    page = opened("costs", DESKTOP)
    shown = "document.querySelector('details pre').checkVisibility()"
    assert not page.evaluate(shown)
    page.emulate_media(media="print")
    assert page.evaluate(shown)


def test_no_name_breaks_inside_a_word_on_paper(opened):
    page = opened("built", A4)
    page.emulate_media(media="print")
    assert page.evaluate(BROKEN_WORDS) == []
