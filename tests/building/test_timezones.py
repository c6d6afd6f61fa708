"""Rows and events on one clock. Each customer has one event two hours before their row, and one two hours after."""

from datetime import timedelta, timezone

import pandas as pd
import pytest

from crispflow.tables.building import Builder, build_table
from crispflow.tasks.data_understanding.examine import check_table

BRIEF = """
data.time = "day"
tables.orders = { key = "customer", time = "at", windows = [] }
"""
DAYS = pd.Series(pd.date_range("2024-01-05 10:30", periods=24, freq="15D"))


def written(times, zone, shown_in):
    """Times on the clock of `zone`, written with the offsets of `shown_in`, or plain."""
    if shown_in is None:
        return times.astype(str)
    return times.dt.tz_localize(zone).dt.tz_convert(shown_in).map(pd.Timestamp.isoformat)


def rows_in(zone, shown_in):
    return pd.DataFrame({"customer": range(24), "day": written(DAYS, zone, shown_in)})


def events_in(zone, shown_in, hours=2):
    times = pd.concat([DAYS - timedelta(hours=hours), DAYS + timedelta(hours=hours)], ignore_index=True)
    return pd.DataFrame({"customer": [*range(24)] * 2, "at": written(times, zone, shown_in)})


def hours_since(frame):
    return set((24 * frame["days since the last of the orders"]).round(6))


@pytest.mark.parametrize(
    ("zone", "ours", "theirs", "stated"),
    [
        ("Australia/Sydney", None, "Australia/Sydney", False),
        ("America/Denver", "America/Denver", None, False),
        ("Australia/Sydney", "Australia/Sydney", "UTC", False),
        ("Europe/Paris", "UTC", "America/Denver", False),
        ("Australia/Sydney", None, "UTC", True),
        ("America/Denver", "UTC", None, True),
    ],
)
def test_no_later_event_is_history_in_training_or_in_a_batch_from_another_zone(
    build, brief, zone, ours, theirs, stated
):
    text = f"data.timezone = '{zone}'" * stated + BRIEF
    table = build(text, rows_in(zone, ours), orders=events_in(zone, theirs))
    assert (hours_since(table.frame), table.questions) == ({2}, ())
    builder = Builder(table.contract, brief(text), {"orders": events_in(zone, "Asia/Kolkata")})
    assert hours_since(builder.conform(rows_in(zone, "UTC"), list(table.frame)).frame) == {2}


@pytest.mark.parametrize(("ours", "theirs"), [(None, "UTC"), ("UTC", None)])
def test_utc_beside_plain_times_is_asked_about_only_where_it_changes_a_history(build, ours, theirs):
    rows = rows_in("Asia/Tokyo", ours)
    (question,) = build(BRIEF, rows, orders=events_in("Asia/Tokyo", theirs)).questions
    assert (question.code, question.answers) == ("time_zone", ('data.timezone = "UTC"',))
    assert not build(BRIEF, rows, orders=events_in("Asia/Tokyo", theirs, hours=48)).questions


def test_dates_written_as_midnight_in_utc_raise_no_question(build):
    days = rows_in("UTC", None).assign(day=DAYS.dt.normalize())
    orders = days.assign(at=written(days.day - timedelta(1) * (days.index % 2), "UTC", "UTC"))
    assert not build(BRIEF, days, orders=orders[["customer", "at"]]).questions


@pytest.mark.parametrize(("other", "asks"), [("America/Denver", True), ("Europe/Madrid", False)])
def test_plain_rows_between_events_on_two_clocks_are_asked_about(build, other, asks):
    text, zone = BRIEF + "tables.calls = { key = 'customer', time = 'at' }", "Europe/Paris"
    table = build(text, rows_in(zone, None), orders=events_in(zone, zone), calls=events_in(zone, other))
    assert bool(table.questions) == asks


def test_as_of_is_put_on_the_clock_of_the_events(build, brief):
    text = BRIEF.replace('data.time = "day"', "outcome = { table = 'orders', within = '30d' }")
    orders = events_in("Asia/Tokyo", "Asia/Tokyo")
    contract = build(text, orders=orders).contract
    for as_of in (
        "2024-06-01",
        "2024-05-31T15:00Z",
        pd.Timestamp("2024-05-31 10:00", tz=timezone(timedelta(hours=-5))),
    ):
        assert set(Builder(contract, brief(text), {"orders": orders}, as_of).active_keys().as_of) == {
            pd.Timestamp("2024-06-01")
        }


def test_the_question_reaches_the_run(brief):
    rows = pd.concat([rows_in("Asia/Tokyo", None)] * 5, ignore_index=True).assign(x=range(120), y=[0, 1, 1] * 40)
    settings = brief("data.target = 'y'" + BRIEF)
    table = build_table(settings, rows, {"orders": events_in("Asia/Tokyo", "UTC")})
    assert "time_zone" in [question.code for question in check_table(table, settings).questions]
