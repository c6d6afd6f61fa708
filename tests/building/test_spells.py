"""Rows and targets from a table with a start and an end for each spell, and from events that end a key's life."""

import numpy as np
import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas.brief import Reading
from crispflow.schemas.errors import BadInput
from crispflow.schemas.spans import Span
from crispflow.tables.building import Builder

BRIEF = "[outcome]\nkey = 'customer_id'\nstart = 'created'\nend = 'cancelled'\nwithin = '45d'\n"
AGE, BACK, AWAY = "days since it started", "times it has come back", "days away before it came back"
DAY = pd.Timedelta(days=1)


def by_loop(spells, date, within):
    """For each key that is live: its plan, age, returns, last break and outcome."""
    for key, own in spells.assign(cancelled=spells.cancelled.fillna(pd.Timestamp("2200"))).groupby("customer_id"):
        running = own[(own.created < date) & (own.cancelled >= date)]
        if running.empty:
            continue
        lives = []
        for start, end in sorted(zip(own.created, own.cancelled, strict=True)):
            if lives and start <= lives[-1][1] + DAY:
                lives[-1][1] = max(end, lives[-1][1])
            else:
                lives.append([start, end])
        back = sum(start < date for start, _ in lives) - 1
        plans = set(own.plan[own.created == running.created.max()])
        yield {
            "customer_id": key,
            "as_of": date,
            "plan": plans.pop() if len(plans) == 1 else None,
            AGE: (date - lives[back][0]) / DAY,
            BACK: back,
            AWAY: (lives[back][0] - lives[back - 1][1]) / DAY if back else np.nan,
            "outcome": lives[back][1] < date + Span.parse(within).offset,
        }


@pytest.mark.parametrize(("seed", "within"), [(0, "45d"), (1, "1mo"), (2, "3mo")])
def test_rows_inputs_and_targets_equal_a_plain_loop(build, spells_of, seed, within):
    spells = spells_of(seed)
    table = build(BRIEF.replace("45d", within), spells)
    last = spells[["created", "cancelled"]].max().max()
    dates = pd.date_range(spells.created.min() + DAY, last - Span.parse(within).offset, freq="MS")
    expected = pd.DataFrame(row for date in dates for row in by_loop(spells, date, within))
    found = table.frame[list(expected)].astype({"plan": "str"})
    assert expected[BACK].max() > 1
    pd.testing.assert_frame_equal(found, expected.astype({"outcome": float}), check_dtype=False)
    assert set(table.contract.named("input")) == {"plan", "fee", "as_of", "outcome", "customer_id", AGE, BACK, AWAY}
    assert table.frame.cancelled.isna().all()


@pytest.fixture(scope="module")
def spells(spells_of):
    return spells_of(0)


@pytest.fixture(scope="module")
def table(build, spells):
    return build(BRIEF, spells)


@pytest.fixture(scope="module")
def builder(brief, table):
    return lambda spells, as_of=None: Builder(table.contract, brief(BRIEF), {"spells": spells}, as_of)


@pytest.mark.parametrize("date", ["2023-05-01", "2023-11-01"])
def test_a_table_exported_on_the_day_gives_the_same_rows_and_inputs(builder, table, spells, date):
    then = spells[spells.created < date].assign(cancelled=spells.cancelled.where(spells.cancelled < date))
    names = [name for name in table.frame if name != "outcome"]
    batch = next(builder(then, date).read_batches(None, names, ["outcome"]))
    expected = table.frame[table.frame.as_of == date].reset_index(drop=True)
    pd.testing.assert_frame_equal(batch.frame[names], expected[names])
    assert batch.frame.outcome.isna().all()
    assert not batch.cautions
    assert next(builder(spells, date).read_batches(None, ["outcome"])).frame.outcome.equals(expected.outcome)


def test_with_no_date_the_keys_are_those_live_when_the_table_ends(builder, spells, tmp_path):
    live = sorted(set(spells.customer_id[spells.cancelled.isna()]))
    assert builder(spells).active_keys().customer_id.tolist() == live
    spells.to_csv(tmp_path / "newer.csv", index=False)
    (batch,) = builder(spells.head(20)).read_batches(Reading(source=str(tmp_path / "newer.csv")), [AGE])
    assert batch.frame.customer_id.tolist() == live


def test_a_key_that_has_left_and_a_table_that_is_out_of_date_are_warned_of(builder, spells):
    gone = sorted(set(spells.customer_id) - set(spells.customer_id[spells.cancelled.isna()]))
    rows = pd.DataFrame({"customer_id": gone, "as_of": builder(spells).default_date()})
    assert builder(spells).conform(rows, [AGE]).cautions["customer_id is not live on this date"].all()
    severities = [
        [
            found.severity
            for found in next(builder(spells, day).read_batches(None, [AGE])).findings
            if found.code == "stale_events"
        ]
        for day in ("2024-07-01", "2024-08-01", "2024-12-01")
    ]
    assert severities == [[], ["warning"], ["error"]]


def test_ends_long_after_the_last_start_are_asked_about(build, table, spells):
    ends = pd.Timestamp("2024-07-01") + pd.to_timedelta(np.arange(len(spells)), "D")
    planned = spells.assign(cancelled=spells.cancelled.fillna(pd.Series(ends)))
    asked = build(BRIEF, planned)
    notice, cohort = (
        build(BRIEF + setting.removeprefix("outcome."), planned) for setting in asked.questions[0].answers
    )
    assert (table.questions, notice.questions, cohort.questions) == ((), (), ())
    assert asked.frame.equals(notice.frame)
    assert notice.frame.as_of.max() < pd.Timestamp("2024-06-01") < cohort.frame.as_of.max()


def test_an_export_of_those_still_running_on_some_date_has_rows_only_from_then(build, spells):
    survivors = spells[~(spells.cancelled < "2023-09-10")]
    assert build(BRIEF, survivors).frame.as_of.min() == pd.Timestamp("2023-10-01")


def test_the_outcome_takes_the_place_of_an_earlier_target(build, table, spells):
    derived = build(
        f"data.target = 'left'\ndata.time = 'created'\nderive.left = 'cancelled is not null'\n{BRIEF}", spells
    )
    flagged = build(
        f"data = {{ target = 'left', positive = 'True' }}\n{BRIEF}", spells.assign(left=spells.cancelled.notna())
    )
    assert derived.frame.left.tolist() == flagged.frame.left.tolist() == table.frame.outcome.tolist()
    assert flagged.contract.by_name()["spells_left"].role == "dropped"


def test_the_outcome_is_put_in_the_briefs_words(build, table, spells):
    aims = [
        made.contract.by_name()["outcome"].built.aim for made in (table, build(BRIEF + "means = 'cancels'", spells))
    ]
    assert list(map(str, aims)) == [
        f"whether each customer {verb} in the next 45 days" for verb in ("leaves", "cancels")
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("end = 'cancelled'", ""), "spells also need end"),
        (("'cancelled'", "'canceled'"), "outcome.end names. Did you mean 'cancelled'"),
        (("start = 'created'\nend = 'cancelled'", "end = 'created'\nstart = 'cancelled'"), "Check outcome.start and"),
        (("'45d'", "'45d'\nmeasure = 'none'"), "Choose among spells with data.where"),
        (("'45d'", "'3y'"), "No outcome is known yet"),
    ],
)
def test_mistaken_spells_are_refused_with_their_cause(build, spells, change, words):
    with pytest.raises(BadInput, match=words):
        build(BRIEF.replace(*change), spells)


LOG = """
tables.log = { key = "subscriber", time = "at", windows = [] }
outcome = { table = "log", where = "kind = 'cancel'", within = "60d" }
"""


def log_of(returning=0.0, last_bill=False, carries_on=False, keys=120):
    """Monthly payments until a cancellation, whose chance is the same for all."""
    random, rows = np.random.default_rng(0), []
    for key in range(keys):
        joined = random.uniform(0, 300)
        while joined < 546:
            left = joined + 1 + random.exponential(300)
            rows += [(key, day, "payment") for day in np.arange(joined, 546 if carries_on else left, 30.4)]
            rows += [(key, left, "cancel")] + [(key, left + 10, "payment")] * last_bill
            joined = left + random.uniform(120, 200) if random.random() < returning else np.inf
    log = pd.DataFrame(rows, columns=["subscriber", "day", "kind"]).query("day < 546")
    return log.assign(at=pd.Timestamp("2022-01-01") + pd.to_timedelta(log.pop("day").astype(int), "D"))


@pytest.mark.parametrize("kind", [{}, {"returning": 0.5}, {"last_bill": True}], ids=str)
def test_a_key_has_no_rows_from_its_cancellation_until_it_comes_back(build, kind):
    log = log_of(**kind)
    frame, expected = build(LOG, log=log).frame, set()
    for date in frame.as_of.unique():
        before = log[log["at"] < date]
        latest, cancelled = (
            events.groupby("subscriber")["at"].max() for events in (before, before[before.kind == "cancel"])
        )
        has_left = latest <= cancelled.reindex(latest.index) + 10 * DAY
        expected |= {(str(key), date) for key in latest.index[~has_left]}
    assert set(zip(frame.subscriber, frame.as_of, strict=True)) == expected
    assert frame["log with kind 'cancel' so far"].any() == ("returning" in kind)


def test_an_event_after_which_keys_carry_on_ends_nothing_unless_the_brief_says(build):
    one_off = log_of().query("kind == 'payment'").drop_duplicates("subscriber").assign(kind="cancel")
    logs = [(LOG, log_of(carries_on=True)), (LOG, one_off), (LOG.replace('"60d"', '"60d", ends = false'), log_of())]
    logs.append((LOG.replace('"60d"', '"60d", ends = true'), log_of(carries_on=True)))
    assert [build(text, log=log).contract.by_name()["outcome"].built.ends for text, log in logs] == [False] * 3 + [True]


def test_cancellations_by_pure_chance_are_a_no_go(brief, tmp_path):
    settings = "modelling = { effort = 'quick', models = ['linear'], folds = 2 }\ncompute.workers = 1"
    log_of(keys=260).to_csv(tmp_path / "log.csv", index=False)
    text = LOG.replace("windows = []", f"source = '{tmp_path / 'log.csv'}'") + settings
    with unrecorded():
        assert crisp_dm(brief(text), workspace=tmp_path).decision == "no-go"


def test_what_is_filled_in_when_a_spell_ends_is_no_input(build, spells_of):
    spells = pd.concat(
        [spells_of(seed).assign(customer_id=lambda made, at=seed: f"{at}" + made.customer_id) for seed in range(4)]
    )
    has_ended, some = spells.cancelled.notna(), np.arange(len(spells)) % 3 == 0
    more = {
        "status": np.where(has_ended, "closed", "open"),
        "reason": np.where(has_ended & some, "price", None),
        "vip": some,
    }
    columns = build(BRIEF, spells.assign(**more)).contract.by_name()
    assert [columns[name].role for name in more] == ["dropped", "dropped", "input"]
