"""Built columns in a database, against those that scoring builds."""

import os
import random
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.sql.dialects import dialect_named
from crispflow.sql.query import Query, Rows

each_dialect = pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
BRIEF = """
data = { time = "day", id = "row" }
[tables.shops]
key = "shop"
derive.large = "size > 5"
[tables.orders]
key = "customer"
time = "at"
derive.net = "amount / 1.19"
where = "kind <> 'gift'"
windows = ["1mo", "63h"]
delay = "9h"
[derive]
"""
EXPRESSIONS = [
    "x / y",
    "x // 3 + x % -2.5",
    "round(x / 8, 2) + round(x) + cast(x / 2 as int)",
    "greatest(x, y, 1) - least(x, y)",
    "ln(x) + sqrt(y) + log10(y) + abs(x) ^ 2",
    "case when x > 1 and not y then 1 when x is null then 2 else 3 end",
    "if(open, x, -x) + (x > 0) + coalesce(y, 0.5)",
    "town in ('North', 'south') or large",
    "town like 'N%' or town not like '%uth'",
    "length(concat(town, '-', y)) + length(upper(left(town, 2)) || right(town, 3))",
    "contains(town, 'or') or starts_with(town, 'So')",
    "day - born",
    "date_diff('day', born, day) + date_diff('month', born, day) + date_diff('year', born, day)",
    "year(born) + month(day) + dayofweek(day) + hour(day) + extract(day from born)",
    "born + interval 1 month - day + (cast(day as date) - (born + 3))",
    "day > '2024-04-01' and born between date '2023-01-31' and '2023-06-30'",
    "day - make_date(2020, y + 1, 1)",
    '"orders in the last month" / "orders so far"',
]


@pytest.fixture(scope="module")
def tables(orders_of, rows_of):
    random, rows = np.random.default_rng(0), rows_of(rows=60)
    rows.loc[:2, "day"] = pd.to_datetime(["2024-03-31", "2024-05-31", None])
    rows = rows.assign(
        row=range(60),
        customer=rows.customer.where(rows.index != 7),
        x=random.choice([-7, -1, 0, 1, 2.5, 5, 21, np.nan], 60),
        y=random.choice([0, 1, 4, np.nan], 60),
        open=random.choice(["yes", "no", "Yes"], 60),
        shop=random.choice(["a", "B", "c", "zz"], 60),
        born=pd.to_datetime(random.choice(["2023-01-31", "2023-03-31", "2023-08-15"], 60)),
    )
    shops = pd.DataFrame(
        {"shop": ["A", "b", "c", "c"], "size": [3, 9, 4, 8], "town": ["North", "South", "North", "north "]}
    )
    orders = orders_of()
    return {"rows": rows, "shops": shops, "orders": orders.assign(customer="00" + orders.customer.astype(str))}


@pytest.fixture(scope="module")
def table(build, tables):
    derived = "".join(f"e{place} = '''{text} '''\n" for place, text in enumerate(EXPRESSIONS))
    return build(BRIEF + derived, tables["rows"], shops=tables["shops"], orders=tables["orders"])


@each_dialect
def test_sql_over_the_raw_tables_builds_the_same_columns(agree, table, tables, dialect):
    scored = agree(BRIEF, table.contract, tables, dialect)
    built = [column.name for column in table.contract.columns if column.built]
    pd.testing.assert_frame_equal(scored[built], table.frame[built], check_exact=True)


UNTIDY = """
data = { time = "day", id = "row", columns.code.type = "category", na_values = ["-999"] }
tables.towns = { key = "town", na_values = ["-999"] }
tables.codes = { key = "code" }
tables.orders = { key = "customer", time = "at", windows = ["1mo"] }
derive = { inside = "channel = 'In store'", late = "hour(day) + dayofweek(day)", fee = "rate * size" }
"""
TOWNS = ["München", "Århus", "Москва", "St. Ives"]
CHANNELS = ["In store", "Web", "Téléphone"]


def untidy(draw, labels, count, share):
    """Labels, some of them as careless typing leaves them."""
    slips = [str.upper, str.lower, str.swapcase, " {}\t".format, "{}.".format, lambda label: label.replace(" ", "   ")]
    slips += [lambda _: "n/a", lambda _: None, lambda label: f"new {label}"]
    return [draw.choice(slips)(label) if draw.random() < share else label for label in draw.choices(labels, k=count)]


def drawn_tables(seed, share, zone):
    """`share` of the cells are untidy. Times are written in `zone`, on the clock of Paris."""
    draw, customers = random.Random(seed), ["Émile", "Ørsted", "ab-1", "007", "12"]

    def times(count):
        minutes = [draw.randrange(0, 360 * 24 * 60, 30) for _ in range(count)]
        return (pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(minutes, "min")).tz_convert(zone)

    def numbers(count):
        odd = [np.inf, -np.inf, np.nan, -999]
        return [draw.choice(odd) if draw.random() < share else draw.randrange(1, 999) / 10 for _ in range(count)]

    rows = {
        "row": range(60),
        "customer": untidy(draw, customers, 60, share),
        "day": times(60),
        "town": untidy(draw, TOWNS, 60, share),
        "code": draw.choices(["001", "02", "3", *["1", "2.0", "003", "4"] * bool(share)], k=60),
        "channel": untidy(draw, CHANNELS, 60, share),
        "rate": np.array(numbers(60), np.float32),
    }
    towns = [*TOWNS, *untidy(draw, TOWNS, 2 * bool(share), share)]
    orders = {
        "customer": untidy(draw, customers, 200, share),
        "at": times(200),
        "amount": numbers(200),
        "channel": untidy(draw, CHANNELS, 200, share),
    }
    return {
        "rows": pd.DataFrame(rows),
        "towns": pd.DataFrame(
            {"town": towns, "size": numbers(len(towns)), "kind": untidy(draw, CHANNELS, len(towns), share)}
        ),
        "codes": pd.DataFrame({"code": ["001", "1", "02", "3"], "band": [1.5, 2.5, 3.5, 4.5]}),
        "orders": pd.DataFrame(orders),
    }


@pytest.fixture(scope="module", params=range(int(os.environ.get("CRISPFLOW_TEST_SEEDS", 2))))
def drawn(request, build):
    seed = request.param
    trained = drawn_tables(seed, 0, "Europe/Paris")
    contract = build(UNTIDY, trained.pop("rows"), **trained).contract
    return contract, drawn_tables(-1 - seed, 0.3, ["UTC", "Asia/Kolkata", "America/St_Johns"][seed % 3])


@each_dialect
def test_untidy_tables_from_another_zone_are_built_as_scoring_builds_them(agree, drawn, dialect):
    scored = agree(UNTIDY, *drawn, dialect)
    assert scored[["size", "band", "inside", "fee", "mean amount of orders"]].notna().mean().min() > 0.1


@each_dialect
@pytest.mark.parametrize("trained", ["2024-01-10 10:00", "2024-01-10 10:00+01:00"])
def test_times_written_as_text_keep_or_change_their_clock_as_in_scoring(agree, build, dialect, trained):
    text, ends = "derive.time = 'day'", ["", "Z", "+01:00", "+02:00", "-0330", "+11"]
    contract = build(text, pd.DataFrame({"row": [0], "day": [trained]})).contract
    days = [f"2024-{month}-01 00:30:00{end}" for month in ("01", "07") for end in ends] + ["9999-12-31", "", None]
    agree(text, contract, {"rows": pd.DataFrame({"row": range(len(days)), "day": days})}, dialect)


@each_dialect
def test_a_key_of_many_levels_is_matched_by_a_join(agree, build, query_of, dialect):
    text, names = (
        "tables.shops.key = 'shop'",
        [f"Café {first}{second}" for first in ascii_lowercase for second in "abcdefghijk"],
    )
    shops = pd.DataFrame({"shop": names, "size": range(len(names))})
    contract = build(text, pd.DataFrame({"row": range(3 * len(names)), "shop": 3 * names}), shops=shops).contract
    rows = pd.DataFrame({"row": range(50), "shop": untidy(random.Random(0), names, 50, 0.6)})
    assert "crispflow_spellings" in query_of(contract, ["size"], dialect)
    agree(text, contract, {"rows": rows, "shops": shops}, dialect)


def test_sqlite_counts_the_different_values_of_more_columns_than_it_can_join(agree, build, orders_of, rows_of):
    text = "data.time = 'day'\ntables.orders = { key = 'customer', time = 'at', windows = [] }"
    codes = {f"part{at}_id": np.arange(60) % (2 + at % 5) for at in range(70)}
    tables = {
        "rows": rows_of(rows=8).assign(row=range(8)),
        "orders": orders_of(rows=60, keys=3)[["customer", "at"]].assign(**codes),
    }
    contract = build(text, tables["rows"], orders=tables["orders"]).contract
    assert sum(column.is_summary and column.built.statistic == "distinct" for column in contract.columns) == 70
    agree(text, contract, tables, "sqlite")


def test_sqlite_looks_up_more_tables_of_figures_than_one_step_can_join(answer):
    query = Query(dialect_named("sqlite"))
    rows = Rows(query, "rows")
    listings = (rows.listed("rates", [rows.read("shop")], ["rate"], [("1", str(at))]) for at in range(70))
    rates = {f"rate{at}": rows.let(f"{name}.rate", "rate", join) for at, (name, join) in enumerate(listings)}
    found = answer("sqlite", {"rows": pd.DataFrame({"shop": [1]})}, query.written(rows.select(rates)))
    assert found.iloc[0].tolist() == list(range(70))


def test_a_derived_text_that_is_then_read_as_a_number_is_refused(build, query_of):
    text = "derive.size = 'left(code, 2)'\ndata.columns.size.type = 'number'"
    contract = build(text, pd.DataFrame({"row": [0, 1], "code": ["12-a", "34-b"]})).contract
    with pytest.raises(BadInput, match="is read as a number afterwards"):
        query_of(contract, ["size"], "duckdb")


FAMILY = """
data = { time = "day", id = "row" }
tables.orders = { key = "customer", time = "at", where = "kind <> 'gift'", windows = ["1mo"] }
tables.lines = { of = "orders", key = { order = "order_no" }, derive.value = "quantity * price", where = "price > 3" }
tables.products = { of = "lines", key = "product" }
tables.tags = { key = "customer", summarise = true }
"""
SPELLS = """
outcome = { key = "customer_id", start = "created", end = "cancelled", within = "45d" }
tables.calls = { key = "customer_id", time = "created", drop = "cancelled", windows = [] }
derive.paid = "fee * (coalesce(cancelled, as_of) - created)"
"""
SALES = """
tables.orders = { key = "customer", time = "at", windows = [] }
outcome = { table = "orders", measure = "sum(2 * amount)", where = "kind = 'sale'", within = "4w", every = "%s" }
"""


@pytest.fixture(scope="module")
def lives(build, family_of, spells_of, orders_of):
    """Each kind's brief, contract and tables."""
    family = family_of(0)
    family["tags"] = family["orders"][["customer", "kind", "amount"]]
    spells, calls = spells_of(0), spells_of(1)
    spells.loc[0, "created"], spells.loc[1, "cancelled"] = pd.NaT, pd.Timestamp("2020-01-01")
    dates = pd.to_datetime(["2023-03-01", "2023-09-01", "2024-02-29", "2024-07-01", None])
    keys = pd.MultiIndex.from_product([[*set(spells.customer_id), "new"], dates], names=["customer_id", "as_of"])
    keys = keys.to_frame(index=False).rename_axis("row").reset_index()
    orders = pd.concat(
        [
            orders_of(year, 150, 3).assign(at=lambda made, year=year: made["at"] - pd.Timedelta(days=182 * year))
            for year in range(4)
        ]
    )
    rows = keys.head(20).assign(customer=np.arange(20) % 4).drop(columns="customer_id")
    related = {name: table for name, table in family.items() if name != "rows"}
    return {
        "children": (FAMILY, build(FAMILY, family["rows"], **related).contract, family),
        "spells": (
            SPELLS,
            build(SPELLS, spells, calls=calls).contract,
            {"rows": keys, "spells": spells, "calls": calls},
        ),
        **{
            every: (SALES % every, build(SALES % every, orders=orders).contract, {"rows": rows, "orders": orders})
            for every in ("1mo", "2w")
        },
    }


@each_dialect
@pytest.mark.parametrize("kind", ["children", "spells", "1mo", "2w"])
def test_children_spells_and_the_year_before_are_built_as_scoring_builds_them(agree, lives, kind, dialect):
    text, contract, tables = lives[kind]
    names = [column.name for column in contract.columns if column.built and column.built.kind != "outcome"]
    telling = {"children": "total value of lines", "spells": "days away before it came back"}.get(kind, names[-1])
    assert kind in ("children", "spells") or telling.endswith("in the same 4 weeks a year before")
    assert agree(text, contract, tables, dialect, names)[telling].nunique() > 2
