import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from crispflow import load_model, report
from crispflow.report import render_html, render_markdown
from crispflow.schemas.bounds import BoundsCheck, Cover
from crispflow.schemas.evidence import MeanLevel
from crispflow.schemas.explanation import Tree, TreeNode
from crispflow.schemas.findings import Code, Finding, Question
from crispflow.schemas.grades import Grade
from crispflow.schemas.life import Age
from crispflow.schemas.results import Candidate, Component, Contest, Estimate, Promotion, StepBack, TimeComparison
from crispflow.tasks.scoring.legend import presentation_of


def words(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def told(data):
    return words(render_html(data))


def first_screen(data):
    return words(render_html(data).split("</header>")[0])


def artifacts(data):
    result = data.result
    name, candidates, metric = result.name, result.candidates, result.metric
    return [
        report.objectives_markdown(data.brief),
        report.data_markdown(name, data.profile, data.target, result.findings, result.questions),
        report.preparation_markdown(name, result.preparation),
        report.leaderboard_markdown(name, candidates, metric, result.choice.left_out, result.step_back),
        report.scorecard_markdown(
            name, candidates, metric, result.choice, result.holdout, result.baseline, result.checks, result.questions
        ),
        render_markdown(data),
    ]


def images(markdown):
    return [b64decode(image).decode() for image in re.findall(r"base64,([^)]+)\)", markdown)]


def test_the_six_phases_come_in_order(reports):
    phases = re.findall(r"^## \d (.+?):", render_markdown(reports("costs")), re.MULTILINE)
    assert phases == [
        "Business understanding",
        "Data understanding",
        "Data preparation",
        "Modelling",
        "Evaluation",
        "Deployment",
    ]


def test_first_screen_prices_the_model_against_the_cheapest_blanket_policy(reports):
    data = reports("costs")
    (cleared, alarms), (missed, caught) = data.result.confusion
    cost, blanket = alarms + 5 * missed, min(cleared + alarms, 5 * (missed + caught))
    assert (
        f"Cost saved {1 - cost / blanket:.0%} {1000 * (blanket - cost) / data.result.rows.holdout:.0f} per 1,000"
        in first_screen(data)
    )


def test_confusion_matrix_has_actual_classes_in_rows(altered):
    text = render_markdown(altered(confusion=((137, 23), (33, 18))))
    assert "| Actually 'bad' | 18 (caught) | 33 (missed) |" in text
    assert "| Actually 'good' | 23 (false alarms) | 137 (rightly cleared) |" in text


def test_no_go_opens_with_its_reasons_and_promises_no_worth(reports):
    data = reports("no_go")
    text = first_screen(data)
    assert "Do not use this model" in text
    assert data.result.reasons
    assert all(reason[-30:] in text for reason in data.result.reasons)
    assert "worth" not in text


def test_suspicious_findings_reach_the_first_screen_past_any_number_of_warnings(altered):
    noise = [Finding(code=Code.LEAK, severity="warning", message=f"c{place} leaks.") for place in range(50)]
    columns = [
        Finding(code=Code.SUSPICIOUS, severity="info", column=f"s{place}", message=f"s{place} is strong.")
        for place in range(5)
    ]
    model = Finding(code=Code.SUSPICIOUS, severity="warning", message="The model is nearly perfect.")
    text = first_screen(altered(findings=(*noise, *columns, model)))
    assert all(part in text for part in ("with a caution", "nearly perfect", "s0 is strong", "s3 and s4", "49 other"))


@pytest.mark.parametrize(("given_up", "is_told"), [(0.029, False), (0.031, True)])
def test_accuracy_given_up_is_on_the_first_screen_and_much_of_it_is_a_caution(reports, altered, given_up, is_told):
    choice = reports("costs").result.choice.model_copy(update={"given_up": given_up, "most_accurate": "forest"})
    text = first_screen(altered(choice=choice))
    assert f"Random forest did better by {given_up}" in text
    assert ("with a caution" in text) == is_told


def test_a_review_opens_with_its_questions_and_their_answers_wherever_it_is_shown(altered):
    answers = ('data.known=["debt"]', 'data.drop=["debt"]')
    asked = {"code": Code.SUSPICIOUS, "column": "debt", "message": "Is debt known in time?"}
    question = Question(**asked, answers=answers, with_it=0.981, without_it=0.702)
    data = altered(decision="review", questions=(question,), findings=(Finding(**asked, severity="warning"),))
    text = first_screen(data)
    assert "Review Answer 1 question before you use it" in text
    assert "0.981 with it and 0.702 without it" in text
    assert (text.count("Is debt known in time?"), "worth" in text) == (1, False)
    _, described, _, _, scorecard, whole = artifacts(data)
    assert "decision: review" in scorecard
    assert all("\n".join(answers) in shown for shown in (described, scorecard, whole))


def is_green(data):
    return 'class="verdict good"' in render_html(data)


@pytest.mark.parametrize(
    ("criteria", "threshold", "baseline", "is_worse"),
    [
        ("accuracy >= 0.7", 0.2, 0.8, False),
        ("accuracy >= 0.7", 0.2, 0.9, True),
        ("misclassification <= 0.3", 0.5, 0.9, True),
        ("recall >= 0.1", 0.2, 0.9, False),
        ("recall >= 0.1", 0.5, 0.9, False),
    ],
)
def test_accuracy_worse_than_no_model_is_a_caution_only_where_the_brief_asks_for_it(
    reports, altered, brief_of, criteria, threshold, baseline, is_worse
):
    result = reports("costs").result
    holdout, floor = result.holdout | {"accuracy": Estimate(value=0.8)}, result.baseline | {"accuracy": baseline}
    data = altered(money=None, holdout=holdout, baseline=floor, threshold=threshold)
    evidence = data.evidence.model_copy(update={"cut_offs": ()})
    data = replace(data, brief=brief_of("status", f"evaluation.criteria={criteria}"), evidence=evidence)
    assert ("Worse than no model. Accuracy is 80.0%, against 90.0%" in first_screen(data)) == is_worse
    assert is_green(data) != is_worse


def test_weighted_figures_say_so_and_no_weighted_count_passes_for_a_real_one(reports, reported, loans):
    data = reported(loans(), "status", "modelling.models=linear", "data.population_rate=0.004")
    text = first_screen(data)
    assert "The figures are weighted." in text
    assert "0.4% of cases are taken to be 'bad'" in text
    assert not re.search(r"caught \d+ of the|Of the \d+ cases? that", text)
    assert f"it misses about {4 * (1 - data.result.holdout['recall'].value):.0f} " in text
    assert "each row counts by its cases" in first_screen(reports("reviewed"))
    assert re.search(r"caught \d+ of the", first_screen(reports("costs")))
    assert "weighted" not in first_screen(reports("costs"))


@pytest.mark.parametrize(
    ("kind", "name"), [("costs", "'bad'"), ("no_go", "'bad'"), ("built", "the customer has no orders within 30 days")]
)
def test_the_first_screen_names_the_positive_class(reports, kind, name):
    assert f"Positive class: {name}" in first_screen(reports(kind))


@pytest.mark.parametrize(("in_time", "is_over_fitted"), [(0.81, True), (0.95, False)])
def test_a_fall_that_comes_only_with_time_is_not_called_over_fitting(altered, in_time, is_over_fitted):
    rote = Candidate(model="forest", training=0.99, validation=0.8, fit="over-fitting", eligible=True)
    time = TimeComparison(in_time=in_time, out_of_time=0.8, holdout=0.8)
    assert ("over-fitted" in first_screen(altered(candidates=(rote,), time=time))) == is_over_fitted


@pytest.mark.parametrize(("high", "ages"), [(0.85, True), (0.92, False)])
def test_a_model_is_said_to_age_only_beyond_chance(reports, altered, high, ages):
    holdout = reports("costs").result.holdout | {"roc_auc": Estimate(value=0.8, low=0.7, high=high)}
    time = TimeComparison(in_time=0.9, out_of_time=0.9, holdout=0.8)
    assert ("It ages." in first_screen(altered(holdout=holdout, time=time))) == ages


def test_bounds_replace_the_usual_error_and_are_a_caution_when_too_narrow(reports):
    data, cover = reports("regression"), Cover(rows=270, predicted=3, width=120, share=0.7, low=0.65, high=0.75)
    bounds = BoundsCheck(level=0.9, cover=cover, fifths=(cover,), too_narrow=True)
    text = first_screen(replace(data, result=data.result.model_copy(update={"interval": bounds})))
    assert all(part in text for part in ("90% bounds held 70%", "bounds are too narrow"))
    assert ("Usually within" in first_screen(data), "Usually within" in text) == (True, False)


def test_a_grade_that_is_riskier_than_it_says_is_a_caution(altered):
    grade = Grade(grade="A", up_to=0.02, rows=300, share=0.5, predicted=0.01, actual=0.08, low=0.05, high=0.11)
    assert is_green(altered(grades=(grade,)))
    assert "A had 8.0%, for at most 2.0%" in first_screen(
        altered(grades=(grade.model_copy(update={"exceeded": True}),))
    )


@pytest.mark.parametrize(("looks", "is_told"), [(4, False), (5, True)])
def test_a_holdout_that_was_used_again_and_again_is_a_caution(altered, looks, is_told):
    assert ("The figure is flattered." in first_screen(altered(looks=looks))) == is_told


def test_an_over_fitted_winner_is_named_on_the_first_screen(reports, altered):
    rote = Candidate(model="forest", training=0.99, validation=0.8, fit="over-fitting", eligible=True)
    assert "over-fitted. Random forest scores 0.990" in first_screen(altered(candidates=(rote,)))
    assert "over-fitted" not in first_screen(reports("costs"))


def test_a_model_that_predicts_too_low_on_the_holdout_says_so(reports):
    data = reports("regression")
    level = MeanLevel(predicted=81, actual=100, biased=True)
    biased = replace(data, evidence=data.evidence.model_copy(update={"level": level}))
    assert "It predicts 19% too low. On the holdout it predicted a mean price of 81" in first_screen(biased)
    assert "may be off either way" in first_screen(biased)
    assert not is_green(biased)
    assert "too low" not in first_screen(data)


@pytest.mark.parametrize(("flagged", "is_told"), [(0.2, False), (0.2004, False), (0.21, True)])
def test_over_capacity_is_said_only_past_the_capacity(reports, brief_of, flagged, is_told):
    data = reports("costs")
    cuts = tuple(cut.model_copy(update={"flagged": flagged}) for cut in data.evidence.cut_offs)
    brief, evidence = brief_of("status", "evaluation.capacity=0.2"), data.evidence.model_copy(update={"cut_offs": cuts})
    assert ("Over capacity" in first_screen(replace(data, brief=brief, evidence=evidence))) == is_told


def test_years_bare_classes_and_columns_named_like_metrics_read_plainly(reported, loans):
    frame = loans().rename(columns={"debt": "mae"}).assign(built=np.arange(900) % 30 + 1994)
    frame["late"] = (frame.pop("status") == "bad").astype(int)
    text = told(reported(frame, "late", "modelling.models=linear", "data.time=false"))
    assert all(part in text for part in ("1994 2023", "'late = 1' cases caught", "Higher mae raises"))
    assert "'1' cases" not in text


def test_a_votes_settings_are_its_members(reports, altered):
    members = [{"model": name, "weight": 0.5, "settings": {}, "calibration": [1.0]} for name in ("linear", "forest")]
    candidates = (*reports("costs").result.candidates, Candidate(model="vote", settings={"members": members}))
    assert "Linear model (50%) and Random forest (50%)" in told(altered(candidates=candidates))


def test_a_straight_effect_at_uneven_values_is_drawn_straight(reports):
    data = reports("regression")
    values = {"points": ("1", "2", "10", "blank"), "positions": (1, 2, 10), "outputs": (5, 10, 50, 20)}
    driver = data.explanation.drivers[0].model_copy(update=values)
    html = render_html(replace(data, explanation=data.explanation.model_copy(update={"drivers": (driver,)})))
    chart = html.split("The effect of")[1].split("</svg>")[0]
    x, y = np.array([point.split(",") for point in re.findall('points="([^"]+)"', chart)[1].split()], float).T
    assert np.diff(y) / np.diff(x) == pytest.approx([(y[2] - y[0]) / (x[2] - x[0])] * 2, rel=0.02)
    assert "When blank" in chart


def test_a_validation_file_is_named_as_the_holdout(reports, brief_of):
    text = told(replace(reports("regression"), brief=brief_of("price", "data.validation=later.csv")))
    assert "The holdout is later.csv." in text
    assert "the latest rows by" not in text


def test_a_dataframe_is_named_as_the_data_and_no_command_claims_to_repeat_the_run(reports):
    data = reports("costs")
    brief = data.brief.model_copy(update={"data": data.brief.data.model_copy(update={"source": ""})})
    text = told(replace(data, brief=brief))
    assert "Data A DataFrame given in Python" in text
    assert "crispflow run brief.toml" not in text


def test_a_go_that_loses_money_says_so(reports, altered):
    money = reports("costs").result.money
    blanket = money.policies[0].model_copy(update={"cost": 400.0, "saving": Estimate(value=-100, low=-150, high=-50)})
    text = first_screen(altered(money=money.model_copy(update={"policies": (blanket,)})))
    assert all(part in text for part in ("may gain you nothing", "Cost added 25%", "costs less than the model"))


def test_under_a_capacity_flagging_everyone_is_no_rival(reported, loans):
    costs = "evaluation.costs={false_positive=1, false_negative=9}"
    data = reported(loans(), "status", costs, "evaluation.capacity=0.2", "modelling.models=linear")
    assert "Best without it: treat every case as 'good'" in first_screen(data)
    assert "Cost saved" in first_screen(data)


def test_a_go_that_lost_to_the_champion_shows_the_contest(altered):
    figure, lead = Estimate(value=0.91, low=0.88, high=0.94), Estimate(value=0.07, low=0.03, high=0.11)
    contest = Contest(
        champion=3, metric="roc_auc", fresh_rows=240, champion_figure=figure, challenger_figure=0.84, champion_lead=lead
    )
    data = altered(promoted=False, promotion=Promotion(promoted=False, reason="Version 3 is better.", contest=contest))
    assert "not put into use. Version 3 is better." in first_screen(data)
    assert "Champion, version 3 0.910 0.880 to 0.940 The champion's lead 0.070 0.030 to 0.110" in told(data)


def test_failures_misfits_omissions_and_the_step_back_are_told(reports, altered):
    result = reports("costs").result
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
        (
            "regression",
            [
                "Residuals",
                "Out of time",
                "By period (sold)",
                "price by period",
                "share their agent_id",
                "Lead over valuation",
            ],
        ),
        ("many", ["10 commonest of the 30 classes", "the weakest first"]),
        ("wide", ["of the 2,001 columns", "Constant: see the findings", "Importance"]),
        (
            "weather",
            ["14 rows cannot support a go", "outlook is overcast yes 4 rows", "humidity is high no 3 rows", "OneR"],
        ),
    ],
)
def test_each_kind_of_run_tells_what_is_particular_to_it(reports, kind, parts):
    text = told(reports(kind))
    assert [part for part in [*parts, reports(kind).result.fingerprint, "refit"] if part not in text] == []
    assert not re.search(r"\b(None|nan|inf)\b", text)


def test_a_built_table_is_drawn_with_its_timeline_and_a_table_with_no_time_is_undated(reports):
    data = reports("built")
    text = told(data)
    drawn = ["orders 2,500 events", "firms 150 rows, undated", "orders: 30 days", "outcome: 30 days", "as-of date"]
    said = ["only 2 days after it happened", "orders: pounds pence / 100", "o.csv", "crispflow run brief.toml"]
    assert [part for part in drawn + said if part not in text] == []
    assert "predicts whether each customer has no orders in the next 30 days" in first_screen(data)
    columns = render_markdown(data).split("### Columns")[1].split("###")[0]
    assert {name for name in data.summaries if f"| {name} |" in columns} == data.summaries & set(data.result.inputs)
    assert "summaries of events that the model does not use" in columns


def test_a_brief_that_asks_for_nothing_special_shows_none_of_it(reports):
    parts = ["The points card", "How each grade turned out", "Fairness", "counts by its weight"]
    assert [part for part in parts if part not in told(reports("reviewed"))] == []
    assert [part for part in [*parts, "How the table was built"] if part in told(reports("costs"))] == []


def test_cells_and_extremes_stay_out_of_everything_that_is_published(reports):
    data = reports("costs")
    html, published = render_html(data), artifacts(data)
    published += images(published[-1])
    for private in ("secret-cell", "987,654", "The mistakes, on the strongest inputs"):
        assert private in html
        assert not any(private in text for text in published)
    assert not any("CU00" in text for text in [html, *published])


def test_a_key_kept_as_an_input_is_quoted_in_the_local_report_only(reported, loans):
    frame = loans(1200).assign(shop_id=[f"SH{place % 60:05}" for place in range(1200)])
    frame.loc[frame.shop_id < "SH00020", "status"] = "bad"
    data = reported(frame, "status", "data.keep=shop_id", "data.group=false", "modelling.models=cart")
    assert "SH000" in render_html(data)
    assert not any("SH000" in text for text in artifacts(data))


def test_each_artifact_holds_its_phase(reports):
    parts = ["5 for a missed case", "Unreadable cells", "columns used", "Training against validation", "decision: go"]
    assert [part in text for part, text in zip(parts, artifacts(reports("costs")), strict=False)] == [True] * 5


def test_no_password_appears(reports, brief_of, history):
    url = "postgresql://ann:hunter2@db.invalid/loans"
    data = replace(reports("costs"), brief=brief_of("status", f"data.source={url}", f"schedule.batch={url}"))
    checks = [check.model_copy(update={"batch": url}) for check in history]
    texts = [render_html(data), render_markdown(data), report.monitor_markdown(checks[-1], checks)]
    assert all("db.invalid" in text for text in texts)
    assert not any("hunter2" in text for text in [*texts, *artifacts(data)])


def test_thousands_of_findings_and_leaves_give_a_bounded_report_that_says_what_it_omits(reports):
    data = reports("wide")
    findings = [Finding(code=code, severity="warning", message="長" * 5000) for code in Code for _ in range(300)]
    node = TreeNode(condition="x" * 500, rows=1, outcome="1", probability=0.5)
    for _ in range(4):
        node = node.model_copy(update={"children": (node,) * 20})
    tree = Tree(model="c45", chosen=True, validation=0.9, leaves=20**4, root=node)
    data = replace(
        data,
        result=data.result.model_copy(update={"findings": tuple(findings)}),
        explanation=data.explanation.model_copy(update={"tree": tree}),
    )
    markdown = render_markdown(data)
    assert len(markdown.encode()) < 200_000
    assert len(render_html(data).encode()) < 500_000
    assert all(part in markdown for part in ("Not shown: the other", "branches not drawn", "160,000 leaves"))


def test_five_hundred_classes_give_a_bounded_report(reported, loans):
    frame = loans(2000).assign(kind=[f"kind {place % 500}" for place in range(2000)])
    settings = "modelling.models=naive_bayes", "data.task=classification", "preparation.reduce=none"
    markdown = render_markdown(reported(frame, "kind", *settings))
    assert "10 commonest of the 500 classes" in markdown
    assert len(markdown.encode()) < 100_000


def test_undefined_figures_read_as_such(reports, altered):
    undefined = dict.fromkeys(reports("costs").result.holdout, Estimate(value=None))
    assert "ROC AUC n/a n/a n/a It cannot be measured" in told(altered(holdout=undefined, baseline={}))


def test_charts_in_markdown_are_well_formed_whatever_the_names(reports):
    charts = [ElementTree.fromstring(svg) for svg in images(render_markdown(reports("awkward")))]
    assert "'<i>bad</i>' cases caught" in {text for chart in charts for text in chart.itertext()}


def test_importing_the_report_loads_no_heavy_library():
    code = "import sys, crispflow.report; print({'matplotlib', 'pandas', 'prefect'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_dated_run_opens_with_its_period_and_shelf_life_and_draws_the_ageing_lower_down(reports):
    data = reports("regression")
    ages = [Age(age=f"{3 * step}mo", value=0.9 / step, level=1, holds=step < 3) for step in (1, 2, 3)]
    told_of = {"by_age": ages, "form": "It knows the month.", "unseen_months": ("May",), "span": "3mo"}
    life = data.result.life.model_copy(update=told_of)
    data = replace(data, result=data.result.model_copy(update={"life": life}))
    expected = [
        f"Shelf life. Retrain it by {life.retrain_by}: left as it was, it failed a check within 9 months.",
        f"from {life.tested[0]} to {life.tested[1]}",
        "It knows the month.",
        "It has never seen May",
    ]
    assert [part for part in expected if part not in first_screen(data)] == []
    assert ("A check fails" in told(data), "A check fails" in first_screen(data)) == (True, False)
    assert told(data).count("a plain rule") > len(data.result.rivals) > 0


def test_a_list_of_customers_opens_in_the_business_s_words_with_the_worth_of_its_top(reports):
    data = reports("built")
    text, top = first_screen(data), data.evidence.top
    assert f"The top tenth {top.mean:.0%}" in text
    assert all(part in text for part in ("customers as of", "Customers caught", "who do so"))
    assert not re.search(r"outcome = |\d cases|all cases", text)
    fifty = top.model_copy(update={"size": 50, "mean": 0.9, "at_random": 0.5})
    text = first_screen(replace(data, evidence=data.evidence.model_copy(update={"top": fifty})))
    assert "45 did so, against 25 picked at random" in text
    assert "The top" not in first_screen(reports("costs"))


def test_the_legend_of_a_call_list_says_what_the_outcome_is(reports):
    legend = dict(presentation_of(load_model(Path(reports("built").result.report).parent), [], (), "June").legend)
    assert legend["Predicts"] == "Whether each customer has no orders in the next 30 days. outcome = 1 means yes."


def test_no_part_denies_the_blanks_of_summaries(reports):
    text = told(reports("built"))
    assert text.count("blank where there are too few events") == 2
    assert not re.search("gap in an input: none|No development row has a gap", text)


def test_the_cards_cut_off_and_grades_in_points_decide_as_the_model_does(reports, loans):
    data = reports("reviewed")
    scores = load_model(Path(data.result.report).parent).score(loans(3000, seed=1))
    most = int(re.search(r"at (\d+) points or fewer", told(data))[1])
    least = int(re.search(r"A (\d+) or more 10% B \d+ or fewer", told(data))[1])
    assert ((scores.points <= most) == (scores.prediction == "bad")).all()
    assert ((scores.points >= least) == (scores.grade == "A")).all()


@pytest.mark.parametrize(("low", "is_marked"), [(0.01, False), (0.06, True)])
def test_the_audit_defines_its_columns_and_marks_a_group_that_is_clearly_misjudged(reports, low, is_marked):
    data = reports("reviewed")
    figures = {"predicted": 0.3, "actual": 0.4, "calibration": Estimate(value=0.1, low=low, high=0.2 - low)}
    groups = (data.result.fairness[0].model_copy(update=figures), *data.result.fairness[1:])
    data = replace(data, result=data.result.model_copy(update={"fairness": groups}))
    assert "Miss rate: the share of the group's 'bad' cases that are not flagged" in told(data)
    assert ("(misjudged)" in render_markdown(data), "It misjudges a group" in first_screen(data)) == (is_marked,) * 2


def test_an_input_that_the_brief_has_answered_for_is_not_asked_about_again(reports, brief_of):
    def asked(data):
        return " ".join(re.findall(r"Check the inputs\. (.*?)\?|The strongest: (.*?)\.", told(data))[0])

    data = reports("costs")
    assert "income" in asked(data)
    answered = replace(data, brief=brief_of("status", "data.known=income"))
    assert ("income" in asked(answered), "The strongest: income" in told(answered)) == (False, False)


@pytest.mark.parametrize(("inputs", "is_told"), [(("income", "debt"), True), (("income",), False)])
def test_a_warning_reaches_the_first_screen_only_if_the_model_reads_its_column(altered, inputs, is_told):
    data = altered(
        inputs=inputs, findings=(Finding(code=Code.UNPARSED, severity="warning", column="debt", message="Odd."),)
    )
    assert ("Odd." in first_screen(data), "Odd." in told(data)) == (is_told, True)


def test_a_cost_matrix_is_a_table(brief_of):
    brief = brief_of("kind", "evaluation.costs={a={b=1, c=20}, b={a=3}, c={a=5, b=2}}")
    assert "| a | · | 1 | 20 |" in report.objectives_markdown(brief)


def test_the_strongest_words_and_values_each_way_are_in_the_local_report_only(reported):
    random = np.random.default_rng(0)
    angry, seller = random.random(1200) < 0.4, random.integers(60, size=1200)
    filler = [" ".join(words) for words in random.choice([f"word{letter * 2}" for letter in "abcdefghijk"], (1200, 7))]
    notes = [f"{words} {'furious' if mood else 'delighted'} today" for words, mood in zip(filler, angry, strict=True)]
    leaves = random.random(1200) < 0.1 + 0.4 * angry + 0.5 * (seller < 8)
    frame = pd.DataFrame({"note": notes, "seller": [f"shop {code}" for code in seller], "leaves": leaves})
    data = reported(frame, "leaves", "modelling.models=linear", "data.keep=note", "data.group=false")
    found = {(each.input, each.are_words): each for each in data.evidence.strongest}
    in_notes, sellers = found["note", True], found["seller", False]
    assert ("furious" in in_notes.up[0], "delighted" in in_notes.down[0]) == (True, True)
    assert len({f"shop {code}" for code in range(8)} & set(sellers.up)) >= 7
    assert min(sellers.rates[name] for name in sellers.up) > max(sellers.rates[name] for name in sellers.down)
    assert all(part in told(data) for part in ("Words in note", "furious", "Values of seller"))
    assert not re.search("furious|delighted|wordaa|Values of seller", " ".join(artifacts(data)))
