"""Outcomes that are not over yet, in a flat table."""

import numpy as np
import pandas as pd
import pytest

from crispflow.tasks.preflight import check_brief

START = pd.Timestamp("2022-01-01")


def subscriptions(mean_days=250, share_that_ends=1.0, rows=900):
    rng = np.random.default_rng(0)
    created = rng.integers(0, 700, rows)
    ended = created + np.where(rng.random(rows) < share_that_ends, np.ceil(rng.exponential(mean_days, rows)), np.inf)
    cancelled = np.where(ended < 700, ended, np.nan)
    days = {"created": created, "cancelled": cancelled}
    frame = pd.DataFrame({name: START + pd.to_timedelta(values, "D") for name, values in days.items()})
    return frame.assign(customer_id=np.arange(rows) + 100, fee=rng.choice([9, 14, 19], rows), age=rng.normal(size=rows))


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("cancelled is not null", "never ending"),
        ("cancelled is null", "never ending"),
        ("cancelled - created", "left out"),
        ("coalesce(cancelled, date '2023-12-02') - created", "taken as gone"),
    ],
)
def test_a_target_made_of_an_end_that_may_yet_come_is_questioned_and_leads_to_spells(brief_of, target, cause):
    frame, derive = subscriptions(), f'derive.y="{target}"'
    (question,) = check_brief(brief_of("y", derive), frame).questions
    assert (question.code, question.column, cause in question.message) == ("immature", "cancelled", True)
    spells, final = question.choices
    assert spells.settings[:3] == (
        'outcome.key = "customer_id"',
        'outcome.start = "created"',
        'outcome.end = "cancelled"',
    )
    found = check_brief(brief_of("y", derive, *spells.settings), frame)
    assert (found.time_column, found.target.task, found.questions) == ("as_of", "binary", ())
    assert "immature" not in [
        each.code for each in check_brief(brief_of("y", derive, *final.settings), frame).questions
    ]


def test_a_flag_of_those_who_have_left_gives_way_to_the_spells(brief_of, roles):
    frame = subscriptions().assign(gone=lambda table: table["cancelled"].notna())
    spells = check_brief(brief_of("gone"), frame).questions[0].choices[0]
    assert spells.removes == ("data.target",)
    found = check_brief(brief_of("outcome", *spells.settings), frame)
    assert (roles(found)["gone"], found.questions) == ("dropped", ())


def test_cases_that_end_within_days_or_never_are_over(brief_of):
    frame = subscriptions(mean_days=2, share_that_ends=0.3)
    assert check_brief(brief_of("y", 'derive.y="cancelled is not null"'), frame).questions == ()


def test_a_tenure_beside_a_flag_of_who_has_left_is_questioned(checked, loans, rng):
    frame = loans().drop(columns="y").assign(tenure=rng.integers(0, 72, 600), Churn=rng.choice(["Yes", "No"], 600))
    (question,) = checked(frame, "tenure").questions
    assert (question.code, question.answers[0]) == ("immature", 'data.target = "Churn"')
    assert not checked(frame, "Churn").questions
    assert not checked(frame.rename(columns={"Churn": "paperless"}), "tenure").questions
