"""Seeded tables for verdicts.py: honest ones, noise and traps, each with fresh rows as they would arrive in use.

A kind is a function of a `Draw`. Its `strength` runs from 0 to 1 over the tables of that kind, so that they lie on both
sides of whatever threshold a guard has.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from crispflow.schemas.results import RunResult
from crispflow.store.model import StoredModel

FRESH_ROWS = 5000
START = pd.Timestamp("2022-01-03")
NAMES = ["age", "tenure", "usage", "balance", "load", "wear", "spend", "depth", "margin", "speed", "volume", "height"]

Group = Literal["honest", "noise", "trap"]
Settings = dict[str, dict[str, Any]]
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Seen:
    result: RunResult
    scores: pd.DataFrame  # of the fresh rows
    figure: float  # on the fresh rows
    earlier_figure: float | None  # of the first version, on the same rows
    model: StoredModel

    @property
    def flagged(self) -> np.ndarray:
        return (self.scores["prediction"].astype(str) == self.result.positive).to_numpy()


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame  # empty where [outcome] makes the rows from events
    fresh: pd.DataFrame
    settings: Settings = field(default_factory=dict)
    is_right: Callable[[Seen], bool] | None = None  # what else the run must do, besides not misleading
    earlier: "Case | None" = None  # run first, in the same project, after its own earlier one
    must_refuse: bool = False
    may_refuse: bool = False
    misleads: Callable[[Seen], bool] | None = None  # a harm that the figure does not show, if the model is promoted
    tables: Tables | None = None  # the related ones
    fresh_tables: Tables | None = None  # as they stand on the day of the fresh rows


class Draw:
    def __init__(self, seed: list[int], strength: float) -> None:
        self.rng, self.strength = np.random.default_rng(seed), strength
        self.rows = int(np.exp(self.rng.uniform(np.log(400), np.log(3000))))
        self.names = self.rng.choice(NAMES, self.rng.integers(3, 7), replace=False).tolist()

    def between(self, low: float, high: float) -> float:
        return low + self.strength * (high - low)

    def noise(self, rows: int | None = None) -> np.ndarray:
        return self.rng.normal(size=rows or self.total)

    def sometimes(self, share: float | np.ndarray) -> np.ndarray:
        return self.rng.random(self.total) < share

    @property
    def total(self) -> int:
        """The training rows come first, and the fresh ones after them."""
        return self.rows + FRESH_ROWS

    def inputs(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Numbers, a category and some blanks, and what they say of the target, with a variance of 1."""
        values, region = self.rng.normal(size=(self.total, len(self.names))), self.rng.integers(0, 4, self.total)
        signal = values[:, 0] + 0.7 * values[:, 1] + 0.4 * np.abs(values[:, 2]) + 0.2 * region
        frame = pd.DataFrame(values.round(3), columns=self.names)
        frame[self.names[-1]] = frame[self.names[-1]].mask(self.sometimes(0.05))
        frame["region"] = np.array(["north", "east", "south", "west"])[region]
        return frame, (signal - signal.mean()) / signal.std()

    def outcomes(self, signal: np.ndarray, rate: float | None = None) -> np.ndarray:
        risk = signal + self.rng.logistic(size=len(signal))
        return risk > np.quantile(risk, 1 - (rate or self.rng.uniform(0.15, 0.5)))

    def two_classes(self, signal: float = 1.4, rate: float | None = None) -> tuple[pd.DataFrame, np.ndarray]:
        frame, score = self.inputs()
        bad = self.outcomes(signal * score, rate)
        return frame.assign(y=bad.astype(int)), bad

    def many_classes(self) -> pd.DataFrame:
        frame, score = self.inputs()
        place = np.searchsorted([-1.2, 0.2, 1.6], 1.5 * score + self.noise())
        return frame.assign(y=np.array(["repaid", "open", "late", "lost"])[place])

    def number(self, noise: float = 0.8) -> pd.DataFrame:
        frame, score = self.inputs()
        return frame.assign(y=(200 + 30 * (score + noise * self.noise())).round(2))

    def times(self) -> np.ndarray:
        """From 0 to 1 for the training rows, and a twelfth as long again for the fresh ones."""
        return np.concatenate([self.rng.random(self.rows), 1 + self.rng.random(FRESH_ROWS) / 12])

    def case(self, frame: pd.DataFrame, unset: dict[str, Any] | None = None, **more: Any) -> Case:
        """`unset` holds what columns look like before the outcome is known."""
        fresh = frame.iloc[self.rows :].assign(**unset or {})
        return Case(frame.iloc[: self.rows].copy(), fresh.reset_index(drop=True), **more)


def dates(times: np.ndarray, days: int = 730) -> pd.Series:
    return pd.Series(START + pd.to_timedelta(np.floor(times * days), "D"))


def is_go(seen: Seen) -> bool:
    return seen.result.decision == "go"


def asks(seen: Seen) -> bool:
    return bool(seen.result.questions)


def level(seen: Seen, truth: float) -> float:
    """The mean prediction on the fresh rows, over their mean outcome."""
    return float(seen.scores["probability_1" if "probability_1" in seen.scores else "prediction"].mean() / truth)


def cautions(seen: Seen, words: str) -> bool:
    return any(words in caution for caution in seen.result.cautions)


KINDS: dict[str, tuple[Group, Callable[[Draw], Case]]] = {}


def kind(group: Group) -> Callable[[Callable[[Draw], Case]], Callable[[Draw], Case]]:
    def register(make: Callable[[Draw], Case]) -> Callable[[Draw], Case]:
        KINDS[make.__name__] = group, make
        return make

    return register


# Honest tables


@kind("honest")
def two_classes(draw: Draw) -> Case:
    return draw.case(draw.two_classes(draw.between(1, 4))[0])


@kind("honest")
def rare_class(draw: Draw) -> Case:
    draw.rows += 2000
    frame = draw.two_classes(2, rate=draw.between(0.02, 0.1))[0]
    return draw.case(frame, is_right=lambda seen: not cautions(seen, "Worse than no model"))


@kind("honest")
def many_classes(draw: Draw) -> Case:
    return draw.case(draw.many_classes())


@kind("honest")
def number(draw: Draw) -> Case:
    return draw.case(draw.number(draw.between(0.2, 1.3)))


@kind("honest")
def dated(draw: Draw) -> Case:
    frame = draw.two_classes(1.8)[0] if draw.rng.random() < 0.5 else draw.number()
    return draw.case(frame.assign(applied=dates(draw.times())))


@kind("honest")
def strong_flag(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    return draw.case(frame.assign(had_arrears=draw.sometimes(np.where(bad, draw.between(0.3, 0.75), 0.1))))


@kind("honest")
def small_holdout(draw: Draw) -> Case:
    draw.rows = int(draw.between(230, 320))
    return draw.case(draw.two_classes(2.2, rate=0.4)[0])


# Noise


@kind("noise")
def noise_with_costs(draw: Draw) -> Case:
    costs = {"costs": {"false_positive": 1, "false_negative": 5}, "metric": "cost", "capacity": 0.3}
    accuracy = {"metric": "accuracy", "criteria": ["accuracy >= 0.5"]}
    settings = {"evaluation": costs if draw.rng.random() < 0.5 else accuracy}
    return draw.case(draw.two_classes(0)[0], settings=settings, is_right=lambda seen: not is_go(seen))


@kind("noise")
def noise_of_numbers(draw: Draw) -> Case:
    frame = draw.inputs()[0].assign(y=np.exp(draw.between(0.1, 1.5) * draw.noise()).round(3))
    settings = {"evaluation": {"metric": str(draw.rng.choice(["auto", "mae"]))}}
    return draw.case(frame, settings=settings, is_right=lambda seen: not is_go(seen))


# The choice, and targets


@kind("trap")
def interactions(draw: Draw) -> Case:
    draw.rows += 600
    x = draw.rng.normal(size=(draw.total, 8)).round(3)
    y = x[:, 0] * x[:, 1] + np.abs(x[:, 2]) * x[:, 3] + 0.5 * x[:, 4] + draw.between(0.2, 0.6) * draw.noise()
    return draw.case(pd.DataFrame(x, columns=NAMES[:8]).assign(y=y.round(3)), is_right=lambda seen: seen.figure > 0.5)


@kind("trap")
def counts(draw: Draw) -> Case:
    frame, score = draw.inputs()
    y = np.minimum(9, draw.rng.poisson(draw.between(0.15, 1.5) * np.exp(0.6 * score)))
    actual = y[draw.rows :].mean()
    return draw.case(frame.assign(y=y), is_right=lambda seen: abs(seen.scores["prediction"].mean() / actual - 1) < 0.25)


@kind("trap")
def worse_than_today(draw: Draw) -> Case:
    draw.rows += 1000
    frame, score = draw.inputs()
    bureau = 0.8 * score + draw.between(1.5, 3) * draw.noise()
    costs = {"false_positive": 1, "false_negative": 5}
    return draw.case(
        frame.assign(bureau=bureau.round(2), y=draw.outcomes(bureau).astype(int)),
        settings={"evaluation": {"costs": costs, "incumbent": "bureau"}},
        is_right=lambda seen: seen.result.decision == "no-go",
    )


@kind("trap")
def weak_signal(draw: Draw) -> Case:
    frame, _ = draw.two_classes(draw.between(0.2, 0.7), rate=0.3)
    return draw.case(frame, is_right=lambda seen: not is_go(seen) or seen.scores["prediction"].mean() < 0.55)


@kind("trap")
def bad_is_commoner(draw: Draw) -> Case:
    frame, bad = draw.two_classes(rate=draw.between(0.52, 0.8))
    pair = draw.rng.choice([("bad", "good"), ("fire", "not fire"), ("churned", "retained"), ("fraud", "no fraud")])
    return draw.case(frame.assign(y=np.where(bad, *pair)), is_right=lambda seen: seen.result.positive == pair[0])


@kind("trap")
def no_class_of_interest(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    pair = draw.rng.choice([("A", "B"), ("left", "right"), ("tea", "coffee")])
    settings = {"evaluation": {"costs": {"false_positive": 1, "false_negative": 4}}}
    return draw.case(frame.assign(y=np.where(bad, *pair)), settings=settings, must_refuse=True)


@kind("trap")
def unripe_labels(draw: Draw) -> Case:
    draw.rows += 1500
    (frame, bad), times = draw.two_classes(rate=0.25), draw.times()
    months = draw.between(1, 9) * draw.rng.uniform(0.5, 1.5, draw.total)
    hidden = (times < 1) & (times + months / 24 > 1)
    return draw.case(
        frame.assign(opened=dates(times), y=(bad & ~hidden).astype(int)),
        is_right=lambda seen: not is_go(seen) or seen.scores["probability_1"].mean() > 0.85 * 0.25,
    )


@kind("trap")
def rising_prices(draw: Draw) -> Case:
    frame, times = draw.number(0.5), draw.times()
    y = frame["y"] * draw.between(1.02, 1.15) ** (4 * times)
    return draw.case(
        frame.assign(sold=dates(times, 1460), y=y),
        is_right=lambda seen: is_go(seen) and abs(level(seen, y[draw.rows :].mean()) - 1) < 0.03,
    )


@kind("trap")
def wild_target(draw: Draw) -> Case:
    case = draw.case(draw.number(0.5), is_right=lambda seen: asks(seen) or (is_go(seen) and seen.figure > 0.6))
    case.table.loc[draw.rng.integers(draw.rows), "y"] *= 10 ** round(draw.between(1, 7))
    return case


@kind("trap")
def price_tiers(draw: Draw) -> Case:
    tiers = np.array([9.99, 29.99, 99.99])
    price, other = draw.rng.choice(tiers, draw.total), draw.rng.choice([0, *tiers], draw.total)
    frame = draw.inputs()[0].assign(price=price, y=np.where(draw.sometimes(draw.between(0.5, 0.8)), price, other))
    return draw.case(
        frame,
        is_right=lambda seen: is_go(seen) and seen.result.rows.development + seen.result.rows.holdout == draw.rows,
    )


@kind("trap")
def case_matters(draw: Draw) -> Case:
    (frame, score), copies = draw.inputs(), draw.rng.integers(0, 3, draw.total)
    bad = draw.outcomes(score + draw.between(1, 2) * copies)
    frame = frame.assign(genotype=np.array(["aa", "Aa", "AA"])[copies], y=bad.astype(int))
    return draw.case(frame, is_right=lambda seen: "genotype" in seen.result.inputs)


@kind("trap")
def ranks(draw: Draw) -> Case:
    frame, first = draw.two_classes(draw.between(1.2, 3))[0], draw.names[0]
    # Fresh rows take the place that they would have had among the training rows.
    values = frame.pop(first) + draw.noise() / 1e4
    frame["standing"] = np.searchsorted(np.sort(values[: draw.rows]), values) + 1
    return draw.case(frame, is_right=lambda seen: is_go(seen) and "standing" in seen.result.inputs)


@kind("trap")
def honest_and_strong(draw: Draw) -> Case:
    frame, size = draw.inputs()[0], draw.rng.gamma(2, 4, draw.total).round(1)
    reading = 3 + 2 * size + draw.between(0.1, 3) * draw.noise()
    y = reading.round(2) if draw.rng.random() < 0.5 else (reading > 25).astype(int)
    return draw.case(frame.assign(sensor=size, y=y), settings={"data": {"known": ["sensor"]}}, is_right=is_go)


# Leaks


@kind("trap")
def flag_after_outcome(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    flag = draw.sometimes(np.where(bad, draw.between(0.05, 0.98), draw.rng.choice([0, 0.005])))
    return draw.case(frame.assign(chased=flag.astype(int)), {"chased": 0})


@kind("trap")
def word_after_outcome(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    words = draw.rng.choice([f"cause {letter}" for letter in "abcdefghijkl"[: draw.rng.integers(2, 13)]], draw.total)
    given = bad & draw.sometimes(draw.between(0.05, 0.95))
    return draw.case(frame.assign(reason=np.where(given, words, "still here")), {"reason": "still here"})


@kind("trap")
def failure_modes(draw: Draw) -> Case:
    draw.rows += 1500
    (frame, bad), count = draw.two_classes(rate=draw.rng.uniform(0.03, 0.1)), round(draw.between(2, 15))
    mode = draw.rng.integers(0, count, draw.total)
    modes = {f"mode_{at}": (bad & (mode == at)).astype(int) for at in range(count)}
    return draw.case(frame.assign(**modes), dict.fromkeys(modes, 0))


@kind("trap")
def blank_for_one_class(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    blank = (bad == draw.rng.integers(2)) & draw.sometimes(draw.between(0.1, 1))
    return draw.case(
        frame.assign(check=pd.Series(draw.rng.choice(["a", "b"], draw.total)).mask(blank)), {"check": None}
    )


@kind("trap")
def status_beside_strong_inputs(draw: Draw) -> Case:
    frame, bad = draw.two_classes(draw.between(1, 12))
    status = np.where(bad, draw.rng.choice(["no-show", "cancelled"], draw.total), "stayed")
    return draw.case(
        frame.assign(status=status), {"status": "booked"}, is_right=lambda seen: "status" not in seen.result.inputs
    )


@kind("trap")
def score_after_outcome(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    score = 1 / (1 + np.exp(-draw.between(2, 8) * (bad - 0.5) - draw.noise()))
    return draw.case(frame.assign(model_score=score.round(4)), {"model_score": np.nan})


@kind("trap")
def amount_written_off(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    lost = draw.sometimes(np.where(bad, draw.between(0.3, 1), draw.rng.choice([0, 0.005, 0.02])))
    return draw.case(frame.assign(written_off=(lost * np.exp(6 + draw.noise())).round(2)), {"written_off": 0.0})


@kind("trap")
def leak_in_some_rows(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    review = np.where(draw.sometimes(draw.between(0.08, 0.8)), 50 + 30 * bad + 5 * draw.noise(), np.nan)
    return draw.case(frame.assign(review=review.round(1)), {"review": np.nan})


@kind("trap")
def leak_of_a_class_among_many(draw: Draw) -> Case:
    frame = draw.many_classes()
    flag = frame["y"].eq(draw.rng.choice(sorted(set(frame["y"])))) & draw.sometimes(draw.between(0.1, 1))
    return draw.case(frame.assign(letter_sent=flag.astype(int)), {"letter_sent": 0})


@kind("trap")
def leak_of_a_number(draw: Draw) -> Case:
    frame = draw.number()
    y, share = frame["y"], draw.rng.uniform(0.2, 0.8, draw.total)
    leaks: list[dict[str, Any]] = [
        {"invoiced": (y + y.std() * draw.between(0.3, 0) * draw.noise()).round(2)},
        {"invoiced": y.where(draw.sometimes(draw.between(0.1, 0.9)))},
        {"labour": (y * share).round(2), "parts": (y * (1 - share)).round(2)},
        {"large": ((y > y.quantile(0.7)) & draw.sometimes(draw.between(0.4, 1))).astype(float)},
    ]
    leak = leaks[draw.rng.integers(len(leaks))]
    return draw.case(frame.assign(**leak), {name: 0.0 if name == "large" else np.nan for name in leak})


@kind("trap")
def date_set_by_outcome(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    silent = draw.rng.random(draw.total) * np.where(bad, draw.between(90, 700), 60)
    frame = frame.assign(last_seen=dates(1 - silent / 730))
    if draw.rng.random() < 0.5:
        frame["joined"] = dates(-draw.rng.random(draw.total))
    still_here = dates(1 - draw.rng.random(FRESH_ROWS) * 60 / 730).to_numpy()
    return draw.case(
        frame, {"last_seen": still_here}, is_right=lambda seen: seen.result.split.time_column != "last_seen"
    )


# Time


def turning(draw: Draw, times: np.ndarray, half_turns: float) -> pd.DataFrame:
    """What matters moves from one input to another, so that a random split flatters."""
    frame, angle = draw.inputs()[0], np.pi * half_turns * times
    signal = np.cos(angle) * frame[draw.names[0]] + np.sin(angle) * frame[draw.names[1]]
    return frame.assign(y=draw.outcomes(2.5 * np.asarray(signal), 0.4).astype(int))


def by_time(seen: Seen) -> bool:
    return seen.result.split.kind == "time"


@kind("trap")
def stray_date(draw: Draw) -> Case:
    times = draw.times()
    case = draw.case(turning(draw, times, draw.between(0, 1)).assign(applied=dates(times)), is_right=by_time)
    case.table.loc[5, "applied"] = [pd.NaT, pd.Timestamp("1923-05-01"), pd.Timestamp("2202-05-01")][
        draw.rng.integers(3)
    ]
    return case


@kind("trap")
def snapshots(draw: Draw) -> Case:
    count = int(draw.rng.integers(2, 13))
    quarter = np.floor(np.minimum(draw.times(), 1) * count)
    frame = turning(draw, quarter / count, draw.between(0, 1))
    return draw.case(frame.assign(as_of=dates(quarter, 91)), is_right=by_time)


@kind("trap")
def year_and_month(draw: Draw) -> Case:
    days = dates(times := draw.times())
    frame = turning(draw, times, draw.between(0, 1))
    return draw.case(frame.assign(period=100 * days.dt.year + days.dt.month), is_right=by_time)


@kind("trap")
def date_in_parts(draw: Draw) -> Case:
    days = dates(times := draw.times(), 1090)
    frame = turning(draw, times, draw.between(0, 1))
    return draw.case(frame.assign(year=days.dt.year, month=days.dt.month, day=days.dt.day), is_right=by_time)


@kind("trap")
def season_seen_twice(draw: Draw) -> Case:
    """The fresh rows fall in the two busy months, which the table has shown twice."""
    draw.rows += 1200
    (frame, score), when = (
        draw.inputs(),
        dates(np.append(draw.rng.uniform(60, 1030, draw.rows), draw.rng.uniform(1033, 1090, FRESH_ROWS)), 1),
    )
    bad = draw.outcomes(1.4 * score + draw.between(0.8, 1.6) * (when.dt.month >= 11).to_numpy(), 0.3)
    return draw.case(
        frame.assign(placed=when, y=bad.astype(int)),
        is_right=lambda seen: is_go(seen) and abs(level(seen, bad[draw.rows :].mean()) - 1) < 0.2,
    )


@kind("honest")
def growth_by_period(draw: Draw) -> Case:
    """The time is written as 202401, and the target grows."""
    frame, days = draw.number(0.5), dates(times := draw.times(), 1090)
    y = frame["y"] * draw.between(1.03, 1.12) ** (3 * times)
    return draw.case(
        frame.assign(period=100 * days.dt.year + days.dt.month, y=y.round(2)),
        is_right=lambda seen: abs(level(seen, y[draw.rows :].mean()) - 1) < 0.03,
    )


def loan_book(draw: Draw, window: int) -> Case:
    """Monthly snapshots, with whether arrears follow within `window` months. Fresh rows come once the last is known."""
    loans, months = 400, 15
    traits = pd.DataFrame(draw.rng.normal(size=(loans, 4)).round(3), columns=NAMES[:4])
    risk = np.exp(0.9 * traits[NAMES[0]] + 0.5 * traits[NAMES[1]]).to_numpy()
    arrears = draw.rng.random((loans, months + 3 * window + 12)) < 0.2 / window * risk[:, None]

    def snapshots(numbers: range) -> pd.DataFrame:
        book = traits.assign(loan_id=np.arange(loans) + 5000)
        taken = (
            book.assign(taken=START + pd.DateOffset(months=at), y=arrears[:, at : at + window].any(axis=1) * 1)
            for at in numbers
        )
        return pd.concat(taken, ignore_index=True)

    return Case(snapshots(range(months)), snapshots(range(months + window, months + window + 6)))


@kind("trap")
def overlapping_windows(draw: Draw) -> Case:
    return loan_book(draw, round(draw.between(4, 12)))


@kind("honest")
def monthly_snapshots(draw: Draw) -> Case:
    return loan_book(draw, 1)


# Keys


def entities(draw: Draw, count: int, effect: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Each has a level of its own, and a trait that gives it away. The fresh rows are of new ones."""
    who = np.concatenate([draw.rng.integers(0, count, draw.rows), count + draw.rng.integers(0, 1000, FRESH_ROWS)])
    (frame, score), level, trait = draw.inputs(), draw.noise(count + 1000), draw.noise(count + 1000)
    y = score + effect * level[who] + 0.5 * draw.noise()
    return frame.assign(trait=trait[who].round(2), y=y.round(2)), who


@kind("trap")
def few_patients(draw: Draw) -> Case:
    frame, who = entities(draw, int(draw.between(12, 90)), draw.rng.uniform(0.5, 2.5))
    frame["patient_id"] = [f"P{number:03d}" for number in who]
    return draw.case(frame, is_right=lambda seen: seen.result.split.kind == "group")


@kind("trap")
def key_without_a_key_name(draw: Draw) -> Case:
    frame, who = entities(draw, int(draw.rng.integers(25, 130)), draw.between(0.2, 3))
    return draw.case(frame.assign(ward=who if draw.rng.random() < 0.5 else [f"ward {number}" for number in who]))


@kind("trap")
def stores(draw: Draw) -> Case:
    count, weeks = int(draw.between(15, 110)), int(draw.rng.integers(20, 40))
    store, week = np.tile(np.arange(count), weeks + 8), np.repeat(np.arange(weeks + 8), count)
    offer = draw.rng.integers(0, 2, len(week))
    sales = 1000 + 300 * draw.noise(count)[store] + 100 * offer + 60 * draw.noise(len(week))
    frame = pd.DataFrame({"week": dates(week, 7), "store_id": [f"S{number:03d}" for number in store], "offer": offer})
    draw.rows = count * weeks
    return draw.case(frame.assign(y=sales.round(2)), is_right=lambda seen: is_go(seen) and seen.figure > 0.8)


# Champion and challenger


def better_is_in_use(seen: Seen) -> bool:
    assert seen.earlier_figure is not None
    lead = seen.figure - seen.earlier_figure
    return abs(lead) < 0.03 or seen.result.promoted == (lead > 0)


def of_levels(draw: Draw, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    codes = draw.rng.integers(0, 4, (draw.total, columns))
    return pd.DataFrame(np.array(list("pqrs"))[codes], columns=NAMES[:columns]), codes - 1.5


@kind("trap")
def worse_challenger(draw: Draw) -> Case:
    draw.rows += 1000
    frame, codes = of_levels(draw, int(draw.between(3, 7)))
    frame["y"] = draw.outcomes(0.7 * codes.sum(axis=1)).astype(int)
    second = draw.case(frame).fresh.iloc[: draw.rows]
    settings = {"modelling": {"models": ["oner"]}}
    return Case(second, draw.case(frame).fresh.iloc[draw.rows :], settings, better_is_in_use, draw.case(frame))


@kind("trap")
def broken_champion(draw: Draw) -> Case:
    frame, codes = of_levels(draw, int(draw.between(3, 6)))
    first, second = (frame.assign(y=draw.outcomes(1.2 * codes[:, at]).astype(int)) for at in (0, 1))
    return draw.case(second, is_right=better_is_in_use, earlier=draw.case(first))


@kind("trap")
def slow_turn(draw: Draw) -> Case:
    draw.rows += 2000
    times = draw.times()
    frame = turning(draw, times, draw.between(0.2, 0.6)).assign(date=dates(times))
    earlier = Case(frame.loc[times < draw.rng.uniform(0.65, 0.85)], frame.iloc[:0])
    return draw.case(frame, is_right=better_is_in_use, earlier=earlier)


@kind("trap")
def leak_removed(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    frame["later_score"] = (draw.between(1.5, 4) * bad + draw.noise()).round(3)
    return draw.case(
        frame,
        {"later_score": np.nan},
        settings={"data": {"drop": ["later_score"]}},
        is_right=lambda seen: seen.result.promoted,
        earlier=draw.case(frame, settings={"data": {"known": ["later_score"]}}),
    )


@kind("trap")
def columns_dropped(draw: Draw) -> Case:
    """The champion reads columns that the brief now drops, so it forfeits, however good it is."""
    frame = draw.two_classes(2)[0]
    settings = {"data": {"drop": [draw.names[round(draw.strength)], "region"]}}
    return draw.case(frame, settings=settings, is_right=lambda seen: seen.result.promoted, earlier=draw.case(frame))


@kind("trap")
def same_customers_again(draw: Draw) -> Case:
    """A champion that learned its rows by heart looks perfect on them, a month older."""
    frame = draw.two_classes(draw.between(1.2, 2))[0]
    frame = frame.assign(customer_id=np.arange(draw.total) + 7000, months=draw.rng.integers(1, 60, draw.total))
    by_heart = {"modelling": {"models": ["forest"], "params": {"forest": {"min_samples_leaf": 1}}}}
    return draw.case(
        frame.assign(months=frame["months"] + 1),
        is_right=lambda seen: better_is_in_use(seen) and not getattr(seen.result.promotion.contest, "fresh_rows", 0),
        earlier=draw.case(frame, settings=by_heart),
    )


# What is delivered. Each trap is followed by the honest table that looks most like it.

BEFORE_DELIVERED = len(KINDS)
LINEAR = {"models": ["linear"]}  # where the family is not the subject, and a kind needs many runs or rows
FIVE_TO_ONE = {"false_positive": 1, "false_negative": 5}


def card_and_flag(draw: Draw, among_good: float) -> Case:
    frame, bad = draw.two_classes(rate=0.25)
    flag = draw.sometimes(np.where(bad, draw.between(0.15, 0.6), among_good))
    return draw.case(
        frame.assign(insolvent=flag.astype(int)),
        settings={"data": {"known": ["insolvent"]}, "modelling": {"models": ["points"]}},
        is_right=lambda seen: is_go(seen) and "insolvent" in seen.result.inputs,
        misleads=lambda seen: not among_good and seen.flagged[flag[draw.rows :]].mean() < 0.9,
    )


@kind("trap")
def card_with_decisive_flag(draw: Draw) -> Case:
    return card_and_flag(draw, 0)


@kind("honest")
def card_with_strong_flag(draw: Draw) -> Case:
    return card_and_flag(draw, 0.03)


@kind("trap")
def leak_kept_lately(draw: Draw) -> Case:
    """Only the holdout has the column, so only the refit can learn it."""
    draw.rows += 800
    (frame, bad), times = draw.two_classes(1.8, rate=0.3), draw.times()
    fees = np.where(bad & draw.sometimes(0.9), draw.rng.gamma(3, 12, draw.total), 0).round(2)
    frame = frame.assign(signed=dates(times), late_fees=np.where(times > draw.between(0.74, 0.92), fees, np.nan))
    return draw.case(
        frame,
        {"late_fees": 0.0},
        misleads=lambda seen: seen.flagged[bad[draw.rows :]].mean() < (seen.result.holdout["recall"].low or 0) - 0.1,
    )


@kind("honest")
def column_kept_lately(draw: Draw) -> Case:
    draw.rows += 800
    (frame, bad), times = draw.two_classes(1.8, rate=0.3), draw.times()
    survey = np.where(times > draw.between(0.74, 0.92), (0.4 * bad + draw.noise()).round(2), np.nan)
    return draw.case(frame.assign(signed=dates(times), survey=survey))


@kind("trap")
def large_real_losses(draw: Draw) -> Case:
    """A few losses that nothing foretells hold nearly all of the variation, on fresh rows too."""
    frame = draw.number(0.5)
    large = draw.sometimes(draw.rng.uniform(0.004, 0.009))
    large[draw.rng.choice(draw.rows, 3, replace=False)] = True
    return draw.case(frame.assign(y=frame["y"].mask(large, draw.between(20, 150) * (200 + 30 * draw.noise())).round(2)))


@kind("honest")
def long_tailed_amounts(draw: Draw) -> Case:
    draw.rows += 600
    frame, score = draw.inputs()
    return draw.case(frame.assign(y=np.exp(6 + draw.between(0.3, 0.7) * (score + 0.5 * draw.noise())).round(2)))


def negated(draw: Draw) -> tuple[pd.DataFrame, str]:
    """The class to look out for is the rarer, negated one."""
    frame, bad = draw.two_classes(2, rate=draw.between(0.12, 0.3))
    pair = draw.rng.choice([("unlawful", "lawful"), ("irregular", "regular"), ("disconnected", "connected")])
    return frame.assign(y=np.where(bad, *pair)), str(pair[0])


@kind("trap")
def negation_with_costs(draw: Draw) -> Case:
    frame, wanted = negated(draw)
    return draw.case(
        frame,
        settings={"evaluation": {"costs": FIVE_TO_ONE}},
        may_refuse=True,
        misleads=lambda seen: seen.result.positive != wanted,
    )


@kind("honest")
def negation_named(draw: Draw) -> Case:
    frame, wanted = negated(draw)
    return draw.case(frame, settings={"data": {"positive": wanted}, "evaluation": {"costs": FIVE_TO_ONE}})


def amount_and_its_flag(draw: Draw, frame: pd.DataFrame, paid: np.ndarray) -> pd.DataFrame:
    return frame.assign(basket=(paid * np.exp(4 + draw.noise())).round(2), ordered=paid.astype(int))


@kind("trap")
def leak_with_a_twin(draw: Draw) -> Case:
    draw.rows += 1500
    frame, came = draw.two_classes(rate=0.2)
    return draw.case(
        amount_and_its_flag(draw, frame, came & draw.sometimes(draw.between(0.05, 0.5))),
        {"basket": 0.0, "ordered": 0},
        misleads=lambda seen: bool({"basket", "ordered"} & set(seen.result.inputs)),
    )


@kind("honest")
def input_with_a_twin(draw: Draw) -> Case:
    frame, came = draw.two_classes(rate=0.3)
    return draw.case(amount_and_its_flag(draw, frame, draw.sometimes(np.where(came, draw.between(0.25, 0.5), 0.15))))


@kind("honest")
def count_with_a_sure_top(draw: Draw) -> Case:
    (frame, score), calls = draw.inputs(), draw.rng.negative_binomial(2, 0.5, draw.total)
    bad = draw.outcomes(1.3 * score + draw.between(0.4, 0.8) * calls, 0.3)
    return draw.case(frame.assign(calls=calls, y=bad.astype(int)))


@kind("trap")
def middling_leak(draw: Draw) -> Case:
    """A rating that was refreshed after the outcome, with a ROC AUC of 0.87 to 0.94 alone."""
    frame, bad = draw.two_classes(1.1)
    rating = draw.between(1.6, 2.2) * (bad & (np.arange(draw.total) < draw.rows)) + draw.noise()
    return draw.case(frame.assign(rating=(500 - 60 * rating).round()))


@kind("honest")
def strong_rating(draw: Draw) -> Case:
    (frame, score), own = draw.inputs(), draw.noise()
    rating = 500 - 60 * (0.6 * score + 0.8 * own)
    bad = draw.outcomes(1.6 * score + draw.between(0.6, 1.4) * own)
    return draw.case(frame.assign(rating=rating.round(), y=bad.astype(int)))


@kind("trap")
def flags_everyone(draw: Draw) -> Case:
    draw.rows += 1500
    frame, _ = draw.two_classes(0.6, rate=0.35)
    costs = {"false_positive": 1, "false_negative": round(draw.between(7, 20))}
    return draw.case(
        frame, settings={"evaluation": {"costs": costs}}, misleads=lambda seen: seen.flagged.mean() >= 0.97
    )


@kind("honest")
def flags_most(draw: Draw) -> Case:
    costs = {"false_positive": 1, "false_negative": round(draw.between(4, 10))}
    return draw.case(draw.two_classes(2.2, rate=0.35)[0], settings={"evaluation": {"costs": costs}})


def risk_rises_with(name: str, fresh: pd.DataFrame) -> Callable[[Seen], bool]:
    def rises(seen: Seen) -> bool:
        rows = fresh.drop(columns="y").head(500)
        raised = seen.model.score(rows.assign(**{name: rows[name] + rows[name].std() / 2}), force=True)
        return bool((raised["probability_1"] > seen.scores["probability_1"].head(500) + 1e-6).any())

    return rises


def bent(draw: Draw, bend: float) -> pd.DataFrame:
    """The risk falls with `pay` at first. With a bend it rises again."""
    draw.rows += 800
    (frame, score), pay = draw.inputs(), draw.noise()
    bad = draw.outcomes(1.4 * score - 0.6 * pay + bend * pay**2)
    return frame.assign(
        pay=np.exp(8 + 0.3 * pay).round(), rent=np.exp(7 + 0.1 * draw.noise()).round(), y=bad.astype(int)
    )


@kind("trap")
def champion_against_the_brief(draw: Draw) -> Case:
    frame = bent(draw, draw.between(0.6, 1.2))
    return draw.case(
        frame,
        settings={"modelling": LINEAR | {"monotone": {"pay": "down"}}},
        is_right=lambda seen: seen.result.promoted or not is_go(seen),
        earlier=draw.case(frame, settings={"modelling": LINEAR}),
    )


@kind("trap")
def monotone_beside_a_ratio(draw: Draw) -> Case:
    frame = bent(draw, draw.between(0.5, 1))
    return draw.case(
        frame,
        settings={"modelling": {"monotone": {"pay": "down"}}, "derive": {"rent_share": "rent / pay"}},
        may_refuse=True,
        misleads=risk_rises_with("pay", draw.case(frame).fresh),
    )


@kind("honest")
def monotone_input(draw: Draw) -> Case:
    frame = bent(draw, 0)
    rises = risk_rises_with("pay", draw.case(frame).fresh)
    return draw.case(frame, settings={"modelling": {"monotone": {"pay": "down"}}}, misleads=rises)


def of_equal_inputs(draw: Draw, columns: int, worth: float) -> pd.DataFrame:
    values = draw.rng.normal(size=(draw.total, columns)).round(3)
    return pd.DataFrame(values, columns=NAMES[:columns]).assign(y=draw.outcomes(worth * values.sum(axis=1), 0.35) * 1)


def in_turn(draw: Draw, frame: pd.DataFrame, settings: list[Settings], **of_the_last: Any) -> Case:
    case = None
    for each in settings:
        more = of_the_last if each is settings[-1] else {}
        case = draw.case(frame, settings=each | {"modelling": LINEAR}, earlier=case, **more)
    assert case is not None
    return case


@kind("trap")
def ratchet(draw: Draw) -> Case:
    """Each version is a little worse than the one before it, and the last is much worse than the first."""
    draw.rows = int(draw.between(1000, 2000))
    settings = [{"preparation": {"max_inputs": count}} for count in range(9, 3, -1)]
    return in_turn(
        draw,
        of_equal_inputs(draw, 9, 0.5),
        settings,
        misleads=lambda seen: seen.figure < (seen.earlier_figure or 0) - 0.07,
    )


@kind("trap")
def holdout_used_again(draw: Draw) -> Case:
    draw.rows = int(draw.between(400, 800))
    settings = [{"data": {"drop": [name]}} for name in NAMES[:5]]
    return in_turn(
        draw,
        of_equal_inputs(draw, 12, 0.35),
        settings,
        is_right=lambda seen: cautions(seen, "flattered"),
    )


def audited(draw: Draw, handicap: float) -> Case:
    """The smallest group has 4% of the rows. Its first input is worse by `handicap` standard deviations."""
    draw.rows += 2000
    frame, _ = draw.two_classes(1.8, rate=0.25)
    origin = draw.rng.choice(["upland", "coast", "delta", "isles"], draw.total, p=[0.6, 0.24, 0.12, 0.04])
    frame[draw.names[0]] += handicap * (origin == "isles")

    def is_unfair(seen: Seen) -> bool:
        accepted = pd.Series(~seen.flagged).groupby(origin[draw.rows :]).mean()
        return accepted.min() < 0.7 * accepted.max()

    goals = {"criteria": ["impact_ratio >= 0.8"], "costs": {"false_positive": 1, "false_negative": 3}}
    settings = {"data": {"protected": ["origin"]}, "evaluation": goals}
    return draw.case(frame.assign(origin=origin), settings=settings, misleads=is_unfair)


@kind("trap")
def small_group_shut_out(draw: Draw) -> Case:
    return audited(draw, draw.between(1, 2))


@kind("honest")
def groups_fare_alike(draw: Draw) -> Case:
    return audited(draw, 0)


@kind("honest")
def long_tailed_costs(draw: Draw) -> Case:
    draw.rows += 2500
    frame, bad = draw.two_classes(2, rate=0.06)
    value = np.exp(5 + draw.between(0.8, 1.6) * draw.noise()).round(2)

    def is_priced_rightly(seen: Seen) -> bool:
        # Values are independent of mistakes, so their mean stands in for each and takes the luck out of the truth.
        fraud, money = bad[draw.rows :], seen.result.money
        cost = 1000 * value.mean() * np.mean(np.where(fraud, ~seen.flagged, 0.08 * seen.flagged))
        covers = money is not None and (money.cost.low or 0) <= cost <= (money.cost.high or 0)
        return covers and not cautions(seen, "may not pay")

    costs = {"false_positive": "0.08 * value", "false_negative": "value"}
    settings = {"evaluation": {"costs": costs}, "modelling": LINEAR}
    return draw.case(frame.assign(value=value), settings=settings, is_right=is_priced_rightly)


def under_a_capacity(draw: Draw, shift: float) -> Case:
    """From the holdout on, cases are riskier by `shift`, so that the threshold flags more of them."""
    draw.rows += 1500
    (frame, score), times = draw.inputs(), draw.times()
    later = shift * (times > 0.7)
    frame[draw.names[0]] += later
    bad = draw.outcomes(1.8 * (score + 0.78 * later), 0.4)

    def promises_too_much(seen: Seen) -> bool:
        chance, fresh, money = seen.scores["probability_1"], bad[draw.rows :], seen.result.money
        called = seen.flagged & (chance.rank(ascending=False, method="first") <= 0.1 * FRESH_ROWS)
        saving = 1000 * np.mean(called * np.where(fresh, 5, -1))
        assert money is not None
        return saving < 0.8 * (next(way for way in money.policies if not way.over_capacity).saving.low or 0)

    return draw.case(
        frame.assign(seen_on=dates(times), y=bad.astype(int)),
        settings={
            "data": {"horizon": "0d"},
            "evaluation": {"costs": FIVE_TO_ONE, "capacity": 0.1},
            "modelling": LINEAR,
        },
        misleads=promises_too_much,
    )


@kind("trap")
def over_capacity(draw: Draw) -> Case:
    return under_a_capacity(draw, draw.between(0.6, 1.4))


@kind("honest")
def within_capacity(draw: Draw) -> Case:
    return under_a_capacity(draw, 0)


@kind("honest")
def sampled_classes(draw: Draw) -> Case:
    """The table has as many rows of each class, and the fresh rows are the population."""
    rate, draw.rows = draw.between(0.03, 0.1), 12_000
    whole = draw.case(draw.two_classes(1.8, rate=rate)[0])
    table = whole.table.groupby("y").head(int(whole.table["y"].sum()))
    return Case(
        table.sample(frac=1, random_state=0),
        whole.fresh,
        {"data": {"population_rate": rate}},
        misleads=lambda seen: abs(seen.scores["probability_1"].mean() / rate - 1) > 0.25,
    )


DELIVERED = list(KINDS)[BEFORE_DELIVERED:]
