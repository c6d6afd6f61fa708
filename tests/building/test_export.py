import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables.building.export import over_raw_tables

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


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
def test_sql_over_the_raw_tables_builds_the_same_columns(table, tables, answer, dialect):
    columns = [column for column in table.contract.columns if column.built and column.type != "category"]
    sql = over_raw_tables(
        "SELECT * FROM {}".format, table.contract, ["row", *(c.name for c in columns)], "rows", dialect
    )
    found = answer(dialect, tables, sql).sort_values("row")
    for column in columns:
        values, expected = found[column.source_name], table.frame[column.name]
        if column.type == "boolean":
            values = values.replace(dict(zip(column.levels, (0, 1), strict=True)))
            expected = expected.cat.codes.where(expected.notna())
        tolerance = 0 if column.is_summary else 1e-12  # a tree may cut between two sums that differ in the last bit
        np.testing.assert_allclose(values.to_numpy(float, na_value=np.nan), expected, tolerance, err_msg=column.name)


def test_what_another_database_would_work_out_differently_is_refused(build):
    contract = build("derive.near = \"levenshtein(town, 'Bath')\"", pd.DataFrame({"town": ["Bath", "Perth"]})).contract
    assert "LEVENSHTEIN" in over_raw_tables(str, contract, ["near"], "rows", "duckdb")
    with pytest.raises(BadInput, match="uses levenshtein"):
        over_raw_tables(str, contract, ["near"], "rows", "sqlite")
