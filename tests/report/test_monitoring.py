from crispflow.report import monitor_html, monitor_markdown
from crispflow.report.charts import BLUE


def test_an_alert_names_the_input_and_the_trend_lists_checks_newest_first(history):
    text = monitor_markdown(history[-1], history)
    assert "## Alert" in text
    assert "Inputs that moved: 1 of 4.** Cause of the alert: \\<script\\>alert(1)" in text
    assert "1 of the last 3 checks raised an alert." in text
    assert "times larger than usual" in text[text.rindex("month 3.csv") : text.index("month 2.csv")]
    assert text.rindex("month 3.csv") < text.index("month 2.csv") < text.index("month 1.csv")


def test_a_healthy_batch_without_outcomes_admits_what_it_cannot_see(history):
    text = monitor_markdown(history[1], history[:2])
    assert "## Healthy" in text
    assert "could still be wrong" in text


def test_the_metric_is_explained_and_the_level_is_shown(history):
    opening = monitor_markdown(history[0], history[:1]).split("What changed")[0]
    assert "It ranks" in opening
    assert "Outcomes are near the predicted level" in opening


def test_no_line_crosses_a_check_without_outcomes(history):
    checks = [history[place].model_copy(update={"number": number}) for number, place in enumerate((0, 1, 0), 1)]
    joined = [check.model_copy(update={"performance": history[0].performance}) for check in checks]
    lines = [monitor_html(run[-1], run).count(f'stroke="{BLUE}" stroke-width="2.2"') for run in (checks, joined)]
    assert lines == [1, 3]  # the mean prediction needs no outcomes


def test_a_first_check_of_an_unreadable_batch_claims_nothing_about_drift(history):
    check = history[-1].model_copy(update={"rows": 0, "drift": (), "score_drift": None})
    html = monitor_html(check, [check])
    assert "No input of this batch could be compared" in html
    assert "look like those" not in html


def test_a_batch_in_another_unit_gets_no_expected_figure_and_shows_in_the_trend(history):
    assert [check.performance.estimated is None for check in history] == [False, False, True]
    assert "Expected" not in monitor_markdown(history[2], history[2:])
    assert [">Alert<" in monitor_html(run[-1], run).split("Mean prediction")[-1] for run in (history[:2], history)] == [
        False,
        True,
    ]


def test_years_of_daily_checks_give_a_bounded_report(history):
    checks = [history[place % 3].model_copy(update={"number": place + 1}) for place in range(2001)]
    text = monitor_markdown(checks[-1], checks)
    assert "of the 2,001 checks" in text
    assert len(text) < 60_000
