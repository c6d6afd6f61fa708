"""The doubts that only events and lookups allow, each beside the honest table that looks most like it."""

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.brief_file import build_brief, parse_setting
from crispflow.tasks.preflight import check_brief

START, TODAY, KEYS = pd.Timestamp("2022-01-01"), 540, 700
TABLES = (
    "tables.people = {source = 'people.csv', key = 'customer_id'}",
    "tables.orders = {source = 'orders.csv', key = 'customer_id', time = 'day'}",
    "outcome = {table = 'orders', measure = 'none', within = '60d', active = '180d'}",
)


def shop(seed):
    """Customers and their orders. `left`, `pace` and `at` are the truth, which no export has."""
    rng = np.random.default_rng(seed)
    joined, pace, plan = rng.uniform(-150, TODAY - 20, KEYS), rng.gamma(3, 1 / 100, KEYS), rng.integers(0, 2, KEYS)
    left = joined + rng.exponential(400 + 400 * plan)
    first, last = joined.clip(min=0), left.clip(0, TODAY)
    who = np.repeat(np.arange(KEYS), rng.poisson(pace * (last - first).clip(min=0)))
    at = rng.uniform(first[who], last[who])
    people = pd.DataFrame({"customer_id": np.arange(KEYS), "plan": plan, "left": left, "pace": pace})
    orders = pd.DataFrame(
        {"customer_id": who, "at": at, "left": left[who], "amount": rng.gamma(4, 9, len(at)).round(2)}
    )
    return people, orders, rng


def of_each(people, orders, column, how):
    return people["customer_id"].map(orders.groupby("customer_id")[column].agg(how)).fillna(0)


def in_people(values):
    return lambda people, orders, rng: (people.assign(extra=values(people, orders, rng)), orders)


def in_orders(values):
    return lambda people, orders, rng: (people, orders.assign(extra=values(people, orders, rng)))


def has_next(orders):
    return orders["at"] < orders.groupby("customer_id")["at"].transform("max")


DOUBTED = {
    "segment": in_people(
        lambda p, o, _: np.array(list("cab"))[np.digitize(TODAY - of_each(p, o, "at", "max"), [40, 130])]
    ),
    "closed": in_people(lambda p, o, _: p["left"] < TODAY),
    "lifetime value": in_people(lambda p, o, _: of_each(p, o, "amount", "sum").round(2)),
    "survivors": lambda p, o, _: (p[of_each(p, o, "at", "max") > TODAY - 100], o),
    "status filled back": in_orders(lambda p, o, _: np.where(o["left"] < TODAY, "closed", "open")),
    "voucher used": in_orders(lambda p, o, rng: np.where(has_next(o) & (rng.random(len(o)) < 0.7), "yes", "no")),
    "late": lambda p, o, rng: (p, o[o["at"] + rng.exponential(20, len(o)) < TODAY]),
}
HONEST = {
    "size": in_people(lambda p, o, rng: (p["pace"] * rng.lognormal(0, 0.2, KEYS)).round(4)),
    "first order": in_people(lambda p, o, _: of_each(p, o, "at", "min").round()),
    "some are unlisted": lambda p, o, rng: (p[rng.random(KEYS) < 0.7], o),
    "channel that grows": in_orders(lambda p, o, rng: np.where(rng.random(len(o)) < o["at"] / 700, "app", "web")),
    "complaint": in_orders(lambda p, o, rng: rng.random(len(o)) < np.where(o["left"] - o["at"] < 30, 0.4, 0.05)),
    "steady decline": lambda p, o, rng: (p, o[rng.random(len(o)) < np.exp(-(o["at"] - 250) / 170)]),
    "yearly holiday": lambda p, o, _: (p, o[((TODAY - o["at"]) % 364 > 16) | (o["at"] > TODAY - 1)]),
}


@pytest.mark.parametrize("kind", DOUBTED | HONEST)
def test_only_what_was_written_later_raises_one_question_that_its_answers_close(kind):
    people, orders = (DOUBTED | HONEST)[kind](*shop(1))
    tables = {
        "people": people.drop(columns=["left", "pace"]),
        "orders": orders.assign(day=START + pd.to_timedelta(orders["at"] // 1, "D")).drop(columns=["left", "at"]),
    }

    def questions(*settings):
        brief = build_brief({"name": "shop"}, map(parse_setting, (*TABLES, *settings)))
        return check_brief(brief, tables=tables).questions

    asked = questions()
    assert [question.code for question in asked] == ["stale_events" if kind == "late" else "suspicious"] * (
        kind in DOUBTED
    )
    for choice in asked[0].choices if asked else ():
        assert questions(*choice.settings) == ()


@pytest.mark.parametrize("column", ["status", "billed", "spent", "reason", None])
def test_todays_state_in_a_table_of_spells_is_questioned(brief_of, column):
    people, _, rng = shop(0)
    joined = rng.uniform(0, TODAY, KEYS) // 1
    left = joined + 1 + rng.exponential(200 + 200 * people["plan"]) // 1
    state = {"status": np.where(left < TODAY, "gone", "live"), "billed": (left.clip(max=TODAY) - joined) // 30 * 9}
    state["reason"] = np.where(left < TODAY, rng.choice(["price", "moved", None], KEYS), None)
    state["spent"] = (state["billed"] + 9) * rng.lognormal(0, 0.7, KEYS)
    days = {"created": joined, "cancelled": np.where(left < TODAY, left, np.nan)}
    spells = people[["customer_id", "plan"]].assign(**{name: START + pd.to_timedelta(days[name], "D") for name in days})
    spells["price"] = 10 + joined / 100 + rng.normal(size=KEYS)  # honest, though it has risen over the years
    brief = brief_of("y", "outcome = {key = 'customer_id', start = 'created', end = 'cancelled', within = '30d'}")
    found = check_brief(brief, spells.assign(**{column: state[column]}) if column else spells)
    stopped = [each.column for each in found.findings if each.code in ("leak", "suspicious")]
    assert stopped == ([column] if column else [])


def test_spells_in_a_frame_are_checked_against_their_events(brief_of):
    people, orders, _ = shop(1)
    days = {
        "created": of_each(people, orders, "at", "min") // 1,
        "cancelled": people["left"].where(people["left"] < TODAY),
    }
    spells = people[["customer_id", "plan"]].assign(
        **{name: START + pd.to_timedelta(days[name] // 1, "D") for name in days}
    )
    events = orders[["customer_id", "amount"]].assign(day=START + pd.to_timedelta(orders["at"] // 1, "D"))
    outcome = "outcome = {key = 'customer_id', start = 'created', end = 'cancelled', within = '30d'}"
    assert check_brief(brief_of("y", outcome, TABLES[1]), spells, {"orders": events}).questions == ()
