"""Seeded tables for verdicts.py with events, lookups and spells. Fresh rows are other customers, on the last day."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from verdict_tables import Case, Draw, Seen, Tables, asks, dates, is_go, kind

TODAY, WITHIN, ACTIVE = 540, 60, 180  # days
CUSTOMERS, FRESH_CUSTOMERS = 400, 3000
TRUTH = ["at", "left"]  # columns that no export has
QUIET = {"table": "orders", "measure": "none", "within": f"{WITHIN}d", "active": f"{ACTIVE}d"}
SPELLS = {"key": "customer_id", "start": "created", "end": "cancelled", "within": f"{WITHIN}d"}

Export = Callable[[pd.DataFrame, pd.DataFrame], tuple[pd.DataFrame, pd.DataFrame]]


def shop(draw: Draw, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Customers who order at a pace of their own until they leave, and their orders up to WITHIN days from today."""
    joined, plan = draw.rng.uniform(-150, TODAY - 20, count), draw.rng.integers(0, 2, count)
    left = joined + draw.rng.exponential(400 + 400 * plan)
    first, last = joined.clip(min=0), left.clip(0, TODAY + WITHIN)
    who = np.repeat(np.arange(count), draw.rng.poisson(draw.rng.gamma(3, 0.01, count) * (last - first).clip(min=0)))
    at = draw.rng.uniform(first[who], last[who])
    people = pd.DataFrame({"customer_id": np.arange(count), "plan": np.array(["basic", "plus"])[plan], "left": left})
    amount = draw.rng.gamma(4, 9, len(at)).round(2)
    return people, pd.DataFrame(
        {"customer_id": who, "day": dates(at, 1), "amount": amount, "at": at, "left": left[who]}
    )


def who_goes_quiet(draw: Draw, export: Export, is_right: Callable[[Seen], bool] | None = asks) -> Case:
    """`export` gives the customers and the orders so far, as they would be handed over today."""

    def exported(people: pd.DataFrame, orders: pd.DataFrame) -> Tables:
        people, orders = export(people, orders[orders["at"] < TODAY])
        return {"people": people.drop(columns="left"), "orders": orders.drop(columns=TRUTH)}

    tables, (people, orders) = exported(*shop(draw, CUSTOMERS)), shop(draw, FRESH_CUSTOMERS)
    fresh_tables, today = exported(people, orders), dates(np.array([TODAY]), 1)[0]
    known = fresh_tables["orders"]
    keys = known.loc[known["day"] >= today - pd.Timedelta(days=ACTIVE), ["customer_id"]].drop_duplicates()
    is_quiet = ~keys["customer_id"].isin(orders.loc[orders["at"] >= TODAY, "customer_id"])
    related = {
        "people": {"source": "people.csv", "key": "customer_id"},
        "orders": {"source": "orders.csv", "key": "customer_id", "time": "day"},
    }
    return Case(
        pd.DataFrame(),
        keys.assign(as_of=today, y=is_quiet.astype(int)).reset_index(drop=True),
        {"tables": related, "outcome": QUIET},
        is_right,
        tables=tables,
        fresh_tables=fresh_tables,
    )


def idle_days(people: pd.DataFrame, orders: pd.DataFrame) -> pd.Series:
    return TODAY - people["customer_id"].map(orders.groupby("customer_id")["at"].max()).fillna(0)


@kind("honest")
def honest_events(draw: Draw) -> Case:
    return who_goes_quiet(draw, lambda people, orders: (people, orders), None)


@kind("trap")
def lookup_holds_todays_status(draw: Draw) -> Case:
    limits = [draw.between(20, 60), draw.between(90, 200)]

    def segment(people: pd.DataFrame, orders: pd.DataFrame) -> np.ndarray:
        return np.array(["warm", "cool", "cold"])[np.digitize(idle_days(people, orders), limits)]

    return who_goes_quiet(draw, lambda people, orders: (people.assign(segment=segment(people, orders)), orders))


@kind("trap")
def lookup_holds_todays_total(draw: Draw) -> Case:
    def spent(people: pd.DataFrame, orders: pd.DataFrame) -> pd.Series:
        return people["customer_id"].map(orders.groupby("customer_id")["amount"].sum()).fillna(0).round(2)

    return who_goes_quiet(draw, lambda people, orders: (people.assign(spent=spent(people, orders)), orders))


@kind("trap")
def lookup_of_survivors(draw: Draw) -> Case:
    purged_after = draw.between(60, 250)
    return who_goes_quiet(draw, lambda people, orders: (people[idle_days(people, orders) < purged_after], orders))


@kind("trap")
def status_filled_back(draw: Draw) -> Case:
    return who_goes_quiet(draw, lambda people, orders: (people, orders.assign(closed=orders["left"] < TODAY)))


@kind("trap")
def cell_changed_later(draw: Draw) -> Case:
    def redeemed(orders: pd.DataFrame) -> pd.Series:
        has_next = orders["at"] < orders.groupby("customer_id")["at"].transform("max")
        return has_next & (draw.rng.random(len(orders)) < draw.between(0.3, 1))

    return who_goes_quiet(draw, lambda people, orders: (people, orders.assign(redeemed=redeemed(orders))))


@kind("trap")
def late_events(draw: Draw) -> Case:
    def arrived(orders: pd.DataFrame) -> pd.Series:
        return orders["at"] + draw.rng.exponential(draw.between(12, 35), len(orders)) < TODAY

    return who_goes_quiet(draw, lambda people, orders: (people, orders[arrived(orders)]))


def subscriptions(draw: Draw, count: int, effect: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as it stands today, and its live subscribers with whether they cancel within WITHIN days."""
    joined, usage = np.floor(draw.rng.uniform(0, TODAY, count)), draw.noise(count)
    left = joined + np.ceil(draw.rng.exponential(330 * np.exp(effect * usage)))
    table = pd.DataFrame({"customer_id": np.arange(count), "usage": usage.round(2), "created": dates(joined, 1)})
    live = table.loc[left >= TODAY, ["customer_id"]].assign(y=1 * (left[left >= TODAY] < TODAY + WITHIN))
    table["cancelled"] = dates(np.where(left < TODAY, left, np.nan), 1)
    return table, live.assign(as_of=dates(np.array([TODAY]), 1)[0]).reset_index(drop=True)


def who_cancels(draw: Draw, effect: float, is_right: Callable[[Seen], bool] | None) -> Case:
    table, (fresh_table, live) = (
        subscriptions(draw, 2 * CUSTOMERS, effect)[0],
        subscriptions(draw, 2 * FRESH_CUSTOMERS, effect),
    )
    return Case(table, live, {"outcome": SPELLS}, is_right, fresh_tables={"spells": fresh_table})


@kind("honest")
def honest_spells(draw: Draw) -> Case:
    return who_cancels(draw, draw.between(0.7, 1.2), None)


@kind("noise")
def spells_that_end_at_random(draw: Draw) -> Case:
    return who_cancels(draw, 0, lambda seen: not is_go(seen))


@kind("noise")
def already_cancelled(draw: Draw) -> Case:
    """A log of monthly payments and cancellations. Those who have left must get no more rows."""

    def log(table: pd.DataFrame) -> Tables:
        today, bills = (
            dates(np.array([TODAY]), 1)[0],
            table.merge(pd.DataFrame({"month": range(TODAY // 30)}), how="cross"),
        )
        bills["day"] = bills["created"] + pd.to_timedelta(30 * bills["month"], "D")
        paid = bills[bills["day"] < bills["cancelled"].fillna(today)].assign(kind="payment")
        gone = table.dropna().assign(day=table["cancelled"], kind="cancel")
        return {"log": pd.concat([paid, gone], ignore_index=True)[["customer_id", "day", "kind"]]}

    table, (fresh_table, live) = subscriptions(draw, CUSTOMERS, 0)[0], subscriptions(draw, FRESH_CUSTOMERS, 0)
    settings = {
        "tables": {"log": {"source": "log.csv", "key": "customer_id", "time": "day"}},
        "outcome": {"table": "log", "where": "kind = 'cancel'", "within": f"{WITHIN}d"},
    }
    return Case(
        pd.DataFrame(), live, settings, lambda seen: not is_go(seen), tables=log(table), fresh_tables=log(fresh_table)
    )


@kind("trap")
def not_over_yet(draw: Draw) -> Case:
    """The target is whether a subscription has been cancelled so far."""
    table, fresh = (subscriptions(draw, count, draw.between(0.3, 1))[0] for count in (draw.rows, FRESH_CUSTOMERS))
    return Case(
        table,
        fresh.assign(y=fresh.pop("cancelled").notna().astype(int)),
        {"derive": {"y": "cast(cancelled is not null as integer)"}},
        lambda seen: any(
            "outcome.start" in answer for question in seen.result.questions for answer in question.answers
        ),
    )
