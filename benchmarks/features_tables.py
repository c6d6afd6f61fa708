"""The made-up tables of features.py. Each takes its number of rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

START = pd.Timestamp("2021-01-01")


def plain(rows: int, seed: int = 0, numbers: int = 9) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, numbers)).round(3)).add_prefix("x")
    frame["plan"], frame["sex"] = random.choice(list("abcde"), rows), random.choice(["f", "m"], rows)
    pull = frame.x0 - frame.x1 + frame.x2 * frame.x3 + (frame.plan == "a") + random.logistic(size=rows)
    return frame.assign(customer_id=[f"C{seed}-{at}" for at in range(rows)], y=np.where(pull > 1, "bad", "good"))


def batch(rows: int) -> pd.DataFrame:
    return plain(rows, seed=1)


def wide(columns: int) -> pd.DataFrame:
    return plain(1000, numbers=columns)


def untidy(rows: int) -> pd.DataFrame:
    frame = plain(rows)
    return frame.assign(
        x4=(frame.x4 * 5000).map("${:,.2f}".format),
        x5=(frame.x5 * 10 + 50).map("{:.1f} kg".format),
        x6=frame.x6.mask(frame.x7 > 1.5, -999),
        opened=(START + pd.to_timedelta(np.arange(rows) * 7919 % 900, "D")).strftime("%d %b %Y"),
    )


def amounts(rows: int) -> pd.DataFrame:
    frame, random = plain(rows), np.random.default_rng(2)
    return frame.assign(y=(100 * np.exp((frame.x0 - frame.x1) / 3 + random.normal(0, 0.3, rows))).round(2))


def classes(count: int) -> pd.DataFrame:
    """Twenty rows for each class."""
    random, y = np.random.default_rng(0), np.arange(20 * count) % count
    values = random.normal(size=(count, 10))[y] + random.normal(0, 0.6, (len(y), 10))
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(y=[f"c{code}" for code in y])


def levels(rows: int) -> pd.DataFrame:
    """A level for every ten rows."""
    frame, random = plain(rows), np.random.default_rng(2)
    product = random.integers(rows // 10, size=rows)
    pull = frame.x0 + random.normal(size=rows // 10)[product] + random.logistic(size=rows)
    return frame.assign(product=[f"P{code}" for code in product], y=np.where(pull > 1, "bad", "good"))


def texts(rows: int) -> pd.DataFrame:
    """Of fifty words, as common as Zipf's law has them."""
    frame, random = plain(rows), np.random.default_rng(2)
    words = np.array(["".join(letters) for letters in random.choice(list("aeioukrstnml"), (20_000, 6))], object)
    shares = 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(len(words), (rows, 50), p=shares / shares.sum())
    pull = frame.x0 + 1.5 * np.isin(drawn, [20, 30, 40]).sum(axis=1) + random.logistic(size=rows)
    return frame.assign(note=list(map(" ".join, words[drawn])), y=np.where(pull > 1.5, "bad", "good"))


def sales(rows: int) -> pd.DataFrame:
    """Three years of weeks for each store."""
    random, (week, store) = np.random.default_rng(0), np.divmod(np.arange(rows), rows // 156)
    level = random.normal(7, 0.5, store.max() + 1)[store] + 0.2 * np.sin(week * np.pi / 26) + week / 1000
    frame = pd.DataFrame({"week": START + pd.to_timedelta(7 * week, "D"), "store": [f"S{code}" for code in store]})
    offer = random.integers(2, size=rows)
    return frame.assign(offer=offer, y=np.exp(level + 0.1 * offer + random.normal(0, 0.05, rows)).round(2))


def orders(rows: int) -> pd.DataFrame:
    """About twenty for each customer, some of whom stop."""
    random, customers = np.random.default_rng(0), rows // 20
    who = random.integers(customers, size=rows)
    days = random.random(rows) * random.uniform(200, 1500, customers).clip(max=730)[who]
    frame = pd.DataFrame({"customer_id": who + 1000, "at": START + pd.to_timedelta(days.astype(int), "D")})
    return frame.assign(amount=random.lognormal(3, 1, rows).round(2), channel=random.choice(["web", "shop"], rows))


def customers(rows: int) -> pd.DataFrame:
    """Those of so many orders."""
    return pd.DataFrame({"customer_id": np.arange(rows // 20) + 1000, "age": np.arange(rows // 20) * 7 % 50 + 20})


def subscriptions(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    plan, start = random.choice(["monthly", "yearly"], rows), random.integers(900, size=rows)
    end = start + 1 + random.exponential(np.where(plan == "monthly", 200, 900)).astype(int)
    created, cancelled = (pd.Series(START + pd.to_timedelta(days, "D")) for days in (start, end))
    return pd.DataFrame(
        {
            "customer_id": np.arange(rows) + 1000,
            "plan": plan,
            "created": created,
            "cancelled": cancelled.mask(end > 900),
        }
    )


Maker = Callable[[int], pd.DataFrame]
