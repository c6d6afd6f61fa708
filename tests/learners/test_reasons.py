import pytest


@pytest.mark.parametrize(("family", "threshold"), [("linear", 0.3), ("boosting", 0.3), ("linear", 0.03)])
def test_reasons_speak_for_the_answer_given(model_of, loans, family, threshold):
    """At the low threshold, rows are flagged whose every input is better than its average."""
    settings = (f"modelling.models={family}", "modelling.folds=2", f"evaluation.threshold={threshold}")
    scores = model_of(loans(), "status", *settings).score(loans(400, seed=1), reasons=3)
    flagged, said = scores.prediction == "bad", scores.reason_1 + scores.reason_2 + scores.reason_3
    assert scores.reason_1[flagged].str.contains("raises").all()
    assert scores.reason_1[~flagged].str.contains("lowers").all()
    assert not said[flagged].str.contains("lowers").any()
    assert not said[~flagged].str.contains("raises").any()


def test_a_drivers_points_have_positions_and_a_year_is_written_plainly(reported, loans):
    frame = loans().assign(year=lambda rows: 2000 + (rows.debt // 3).clip(0, 23)).drop(columns="debt")
    explanation = reported(frame, "status", "modelling.models=linear", "modelling.folds=2").explanation
    year = next(driver for driver in explanation.drivers if driver.column == "year")
    assert [f"{position:.0f}" for position in year.positions] == list(year.points)
    assert year.points[0] in year.sentence


def test_reasons_follow_a_decision_by_the_rows_own_stakes(model_of, loans):
    costs = 'evaluation.costs={false_positive="income / 2", false_negative=1000}'
    scores = model_of(loans(), "status", "modelling.models=linear", "modelling.folds=2", costs).score(loans(400, 1), 1)
    assert scores.reason_1.str.contains("raises").tolist() == (scores.prediction == "bad").tolist()
