from crispflow.report import monitor_html, monitor_markdown


def test_an_alert_names_the_input_and_the_trend_lists_checks_newest_first(history):
    text = monitor_markdown(history[-1], history)
    assert "## Alert" in text
    assert "Inputs that drifted: 1 of 4.** \\<script\\>alert(1)" in text
    assert "1 of the last 3 checks raised an alert. A line breaks where the version changed." in text
    assert text.rindex("month 3.csv") < text.index("month 2.csv") < text.index("month 1.csv")


def test_a_healthy_batch_without_outcomes_admits_what_it_cannot_see(history):
    text = monitor_markdown(history[1], history[:2])
    assert "## Healthy" in text
    assert "could still be wrong" in text


def test_a_first_check_of_an_unreadable_batch_claims_nothing_about_drift(history):
    check = history[-1].model_copy(update={"rows": 0, "drift": (), "score_drift": None})
    html = monitor_html(check, [check])
    assert "No input of this batch could be compared" in html
    assert "look like those" not in html


def test_years_of_daily_checks_give_a_bounded_report(history):
    checks = [history[own % 3].model_copy(update={"number": own + 1}) for own in range(2001)]
    text = monitor_markdown(checks[-1], checks)
    assert "of the 2,001 checks" in text
    assert len(text) < 60_000
