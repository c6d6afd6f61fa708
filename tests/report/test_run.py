import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest

from crispflow import report
from crispflow.report import render_html, render_markdown
from crispflow.schemas.explanation import Tree, TreeNode
from crispflow.schemas.findings import Code, Finding
from crispflow.schemas.results import Candidate, Component, Contest, Estimate, Promotion, StepBack


def words(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def told(story):
    return words(render_html(story))


def first_screen(story):
    return words(render_html(story).split("</header>")[0])


def artifacts(story):
    result = story.result
    name, candidates, metric = result.name, result.candidates, result.metric
    return [
        report.objectives_markdown(story.brief),
        report.data_markdown(name, story.profile, story.target, result.findings),
        report.preparation_markdown(name, result.preparation),
        report.leaderboard_markdown(name, candidates, metric, result.choice.left_out, result.step_back),
        report.scorecard_markdown(
            name, candidates, metric, result.choice, result.holdout, result.baseline, result.checks
        ),
        render_markdown(story),
    ]


def images(markdown):
    return [b64decode(image).decode() for image in re.findall(r"base64,([^)]+)\)", markdown)]


def test_the_six_phases_come_in_order(stories):
    phases = re.findall(r"^## \d (.+?):", render_markdown(stories("costs")), re.MULTILINE)
    assert phases == [
        "Business understanding",
        "Data understanding",
        "Data preparation",
        "Modelling",
        "Evaluation",
        "Deployment",
    ]


def test_first_screen_prices_the_model_against_the_cheapest_blanket_policy(stories):
    story = stories("costs")
    (cleared, alarms), (missed, caught) = story.result.confusion
    cost, blanket = alarms + 5 * missed, min(cleared + alarms, 5 * (missed + caught))
    assert (
        f"Cost saved {1 - cost / blanket:.0%} {1000 * (blanket - cost) / story.result.rows.holdout:.0f} per 1,000"
        in first_screen(story)
    )


def test_confusion_matrix_has_actual_classes_in_rows(altered):
    text = render_markdown(altered(confusion=((137, 23), (33, 18))))
    assert "| Actually 'bad' | 18 (caught) | 33 (missed) |" in text
    assert "| Actually 'good' | 23 (false alarms) | 137 (rightly cleared) |" in text


def test_no_go_opens_with_its_reasons_and_promises_no_worth(stories):
    story = stories("no_go")
    text = first_screen(story)
    assert "Do not use this model" in text
    assert story.result.reasons
    assert all(reason[-30:] in text for reason in story.result.reasons)
    assert "worth" not in text


def test_suspicious_findings_reach_the_first_screen_past_any_number_of_warnings(altered):
    noise = [Finding(code=Code.LEAK, severity="warning", message=f"c{place} leaks.") for place in range(50)]
    columns = [
        Finding(code=Code.SUSPICIOUS, severity="info", column=f"s{place}", message=f"s{place} is strong.")
        for place in range(5)
    ]
    model = Finding(code=Code.SUSPICIOUS, severity="warning", message="The model is nearly perfect.")
    text = first_screen(altered(findings=(*noise, *columns, model)))
    assert all(
        part in text for part in ("with a caution", "nearly perfect", "s0 is strong", "s2, s3 and s4", "49 other")
    )


@pytest.mark.parametrize(("given_up", "is_told"), [(0.029, False), (0.031, True)])
def test_much_accuracy_given_up_is_on_the_first_screen(stories, altered, given_up, is_told):
    choice = stories("costs").result.choice.model_copy(update={"given_up": given_up, "most_accurate": "forest"})
    assert ("Random forest did better by" in first_screen(altered(choice=choice))) == is_told


def test_a_go_that_loses_money_says_so(stories, altered):
    money = stories("costs").result.money
    blanket = money.policies[0].model_copy(update={"cost": 400.0, "saving": Estimate(value=-100, low=-150, high=-50)})
    text = first_screen(altered(money=money.model_copy(update={"policies": (blanket,)})))
    assert all(part in text for part in ("may gain you nothing", "Cost added 25%", "costs less than the model"))


def test_under_a_capacity_flagging_everyone_is_no_rival(reported, loans):
    costs = "evaluation.costs={false_positive=1, false_negative=9}"
    story = reported(loans(), "status", costs, "evaluation.capacity=0.2", "modelling.models=linear")
    assert "Best without it: treat every case as 'good'" in first_screen(story)
    assert "Cost saved" in first_screen(story)


def test_a_go_that_lost_to_the_champion_shows_the_contest(altered):
    figure, lead = Estimate(value=0.91, low=0.88, high=0.94), Estimate(value=0.07, low=0.03, high=0.11)
    contest = Contest(
        champion=3, metric="roc_auc", fresh_rows=240, champion_figure=figure, challenger_figure=0.84, champion_lead=lead
    )
    story = altered(promoted=False, promotion=Promotion(promoted=False, reason="Version 3 is better.", contest=contest))
    assert "not put into use. Version 3 is better." in first_screen(story)
    assert "Champion, version 3 0.910 0.880 to 0.940 The champion's lead 0.070 0.030 to 0.110" in told(story)


def test_failures_misfits_omissions_and_the_step_back_are_told(stories, altered):
    result = stories("costs").result
    rote = Candidate(model="forest", training=0.9, validation=0.7, fit="over-fitting")
    text = told(
        altered(
            candidates=(*result.candidates, rote, Candidate(model="svm", error="MemoryError.")),
            choice=result.choice.model_copy(update={"left_out": {"neural": "Too few rows."}}),
            step_back=StepBack(cause="It over-fitted.", change="Inputs were cut.", first_pass=(rote,), kept=True),
            preparation=result.preparation.model_copy(
                update={"components": (Component(name="PC1", variance=0.4, loadings=(("debt", -0.7),)),)}
            ),
        )
    )
    expected = [
        "Failed. MemoryError.",
        "Over-fitting. Random forest",
        "Neural network: Too few rows.",
        "PC1 40.0% debt -0.70",
    ]
    assert [
        part for part in [*expected, "It over-fitted. Inputs were cut.", "The first pass"] if part not in text
    ] == []


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        (
            "costs",
            ["Cost against threshold", "ROC curve", "Gains", "Lift", "Calibration", "would have cost", "small tree"],
        ),
        ("regression", ["Residuals", "Out of time", "By period (sold)", "share their agent_id", "Lead over valuation"]),
        ("many", ["10 commonest of the 30 classes", "the weakest first"]),
        ("wide", ["of the 2,001 columns", "Constant: see the findings", "Importance"]),
        (
            "weather",
            ["14 rows cannot support a go", "outlook is overcast yes 4 rows", "humidity is high no 3 rows", "OneR"],
        ),
    ],
)
def test_each_kind_of_run_tells_what_is_particular_to_it(stories, kind, parts):
    text = told(stories(kind))
    assert [part for part in [*parts, stories(kind).result.fingerprint, "refit"] if part not in text] == []
    assert not re.search(r"\b(None|nan|inf)\b", text)


def test_cells_and_extremes_stay_out_of_everything_that_is_published(stories):
    story = stories("costs")
    html, published = render_html(story), artifacts(story)
    published += images(published[-1])
    for private in ("secret-cell", "987,654", "The mistakes, on the strongest inputs"):
        assert private in html
        assert not any(private in text for text in published)
    assert not any("CU00" in text for text in [html, *published])


def test_a_key_kept_as_an_input_is_quoted_in_the_local_report_only(reported, loans):
    frame = loans(1200).assign(shop_id=[f"SH{place % 60:05}" for place in range(1200)])
    frame.loc[frame.shop_id < "SH00020", "status"] = "bad"
    story = reported(frame, "status", "data.keep=shop_id", "data.group=false", "modelling.models=cart")
    assert "SH000" in render_html(story)
    assert not any("SH000" in text for text in artifacts(story))


def test_each_artifact_holds_its_phase(stories):
    parts = ["5 for a missed case", "Unreadable cells", "columns used", "Training against validation", "decision: go"]
    assert [part in text for part, text in zip(parts, artifacts(stories("costs")), strict=False)] == [True] * 5


def test_no_password_appears(stories, brief_of, history):
    url = "postgresql://ann:hunter2@db.invalid/loans"
    story = replace(stories("costs"), brief=brief_of("status", f"data.source={url}", f"schedule.batch={url}"))
    checks = [check.model_copy(update={"batch": url}) for check in history]
    texts = [render_html(story), render_markdown(story), report.monitor_markdown(checks[-1], checks)]
    assert all("db.invalid" in text for text in texts)
    assert not any("hunter2" in text for text in [*texts, *artifacts(story)])


def test_thousands_of_findings_and_leaves_give_a_bounded_report_that_says_what_it_omits(stories):
    story = stories("wide")
    findings = [Finding(code=code, severity="warning", message="長" * 5000) for code in Code for _ in range(300)]
    node = TreeNode(condition="x" * 500, rows=1, outcome="1", probability=0.5)
    for _ in range(4):
        node = node.model_copy(update={"children": (node,) * 20})
    tree = Tree(model="c45", chosen=True, validation=0.9, leaves=20**4, root=node)
    story = replace(
        story,
        result=story.result.model_copy(update={"findings": tuple(findings)}),
        explanation=story.explanation.model_copy(update={"tree": tree}),
    )
    markdown = render_markdown(story)
    assert len(markdown.encode()) < 200_000
    assert len(render_html(story).encode()) < 500_000
    assert all(part in markdown for part in ("Not shown: the other", "branches not drawn", "160,000 leaves"))


def test_five_hundred_classes_give_a_bounded_report(reported, loans):
    frame = loans(2000).assign(kind=[f"kind {place % 500}" for place in range(2000)])
    markdown = render_markdown(reported(frame, "kind", "modelling.models=naive_bayes", "data.task=classification"))
    assert "10 commonest of the 500 classes" in markdown
    assert len(markdown.encode()) < 100_000


def test_undefined_figures_read_as_such(stories, altered):
    undefined = dict.fromkeys(stories("costs").result.holdout, Estimate(value=None))
    assert "ROC AUC n/a n/a n/a It cannot be measured" in told(altered(holdout=undefined, baseline={}))


def test_charts_in_markdown_are_well_formed_whatever_the_names(stories):
    charts = [ElementTree.fromstring(svg) for svg in images(render_markdown(stories("awkward")))]
    assert "'<i>bad</i>' cases caught" in {text for chart in charts for text in chart.itertext()}


def test_importing_the_report_loads_no_heavy_library():
    code = "import sys, crispflow.report; print({'matplotlib', 'pandas', 'prefect'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
