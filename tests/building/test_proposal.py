import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.brief import Brief


@pytest.mark.parametrize("names", [("customers", "orders", "regions"), ("orders", "regions", "customers")])
def test_init_proposes_keys_times_and_an_outcome_in_any_order_of_files(cli, files, names):
    ran = cli("init", *(files / f"{name}.csv" for name in names), "--output", "shop.toml")
    assert (ran.status, ran.err) == (0, "")
    brief = Brief.from_file("shop.toml")
    assert brief.data.source == str(files / "customers.csv")
    assert {name: (table.key, table.time) for name, table in brief.tables.items()} == {
        "orders": ({"id": "customer_id"}, "ordered"),
        "regions": ({"region": "region"}, None),
    }
    assert (brief.outcome.table, brief.outcome.within) == ("orders", "60d")
    assert cli("build", "shop.toml", "--set", "outcome.within=10d", "--output", "built.csv").status == 0


def test_with_a_target_init_finds_the_rows_time_or_asks_for_it(cli, shop, files):
    rows = shop["customers"].assign(left=lambda frame: frame.id % 2)
    rows.to_csv("undated.csv", index=False)
    assert "Name it with --time" in cli("init", "undated.csv", files / "orders.csv", "--target", "left").err
    rows.assign(seen=[f"2023-{month:02}-01" for month in range(3, 13)] * 40).to_csv("rows.csv", index=False)
    assert cli("init", files / "orders.csv", "rows.csv", "--target", "left", "--output", "rows.toml").status == 0
    brief = Brief.from_file("rows.toml")
    assert (brief.data.time, brief.outcome, list(brief.tables)) == ("seen", None, ["orders"])


def test_a_file_that_shares_no_key_is_named(cli, files):
    ran = cli("init", files / "orders.csv", files / "regions.csv")
    assert ran.status == 2
    assert "regions.csv shares no key with orders.csv" in ran.err


def test_build_never_overwrites_what_it_builds_from(cli, files):
    before = (files / "regions.csv").read_bytes()
    settings = ("--set", f"tables.regions={{source='{files}/regions.csv', key='region'}}")
    assert cli("build", files / "customers.csv", *settings, "--output", files / "regions.csv").status == 2
    assert (files / "regions.csv").read_bytes() == before
    assert cli("build", files / "customers.csv", *settings, "--output", "built.csv", "--json").json["rows"] == 400


@pytest.fixture(scope="module")
def firm(family_of, tmp_path_factory):
    """Five files that each number their own rows from 1."""
    tables, folder = family_of(0), tmp_path_factory.mktemp("firm")
    orders, lines = tables["orders"], tables["lines"]
    files = {
        "customers": pd.DataFrame({"id": range(1, 31), "town": ["Bath", "Ely", "Rye"] * 10}),
        "orders": pd.DataFrame({"id": orders.order - 6999, "customer_id": 1 + orders.index % 30, "at": orders["at"]}),
        "lines": pd.DataFrame(
            {
                "id": lines.index + 1,
                "orderID": lines.order_no - 6999,
                "product_id": lines["product"] - 99,
                "n": lines.quantity,
            }
        ),
        "products": pd.DataFrame({"id": range(1, 22), "category_id": [1, 2, 3] * 7, "price": 1.5 + np.arange(21)}),
        "categories": pd.DataFrame({"id": [1, 2, 3], "shelf": ["food", "toys", "tools"]}),
    }
    for name, frame in files.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return {name: folder / f"{name}.csv" for name in files}


def relations(path="firm.toml"):
    return {name: (table.of, table.key, table.time) for name, table in Brief.from_file(path).tables.items()}


@pytest.mark.parametrize("step", [1, -1])
def test_init_finds_children_and_their_lookups_among_five_files(cli, firm, step):
    ran = cli("init", *list(firm.values())[::step], "--output", "firm.toml")
    assert (ran.status, ran.err) == (0, "")
    assert relations() == {
        "orders": (None, {"id": "customer_id"}, "at"),
        "lines": ("orders", {"id": "orderID"}, None),
        "products": ("lines", {"product_id": "id"}, None),
        "categories": ("products", {"category_id": "id"}, None),
    }
    assert "lines: summarised, joined to orders on id" in ran.out
    assert "whether each customer has no orders in the next 30 days" in ran.out
    columns = cli("build", "firm.toml", "--output", "built.csv", "--json").json["columns"]
    assert {"lines with shelf 'toys' so far", "mean price of lines"} <= set(columns)
    assert not [name for name in columns if name.startswith(("total", "mean")) and "id " in name.lower()]


def test_events_with_no_file_of_their_owners_still_give_an_outcome(cli, firm):
    assert cli("init", firm["lines"], firm["orders"], "--output", "firm.toml").status == 0
    assert relations()["orders"] == (None, {"customer_id": "customer_id"}, "at")


def test_files_that_only_a_missing_one_would_link_are_named(cli, firm):
    ran = cli("init", *(path for name, path in firm.items() if name != "lines"))
    assert "products.csv and categories.csv share no key with customers.csv or orders.csv" in ran.err


def test_init_proposes_to_summarise_the_items_of_a_basket(cli, firm):
    pd.read_csv(firm["orders"]).assign(late=lambda made: made.id % 2).drop(columns="at").to_csv(
        "orders.csv", index=False
    )
    assert cli("init", "orders.csv", firm["lines"], firm["products"], "--target", "late").status == 0
    tables = Brief.from_file("orders.toml").tables
    assert (tables["lines"].summarise, tables["products"].of) == (True, "lines")


def test_init_proposes_spells_but_not_for_deliveries(cli, spells_of):
    spells = spells_of(0)
    spells.assign(subscription_id=spells.index + 1).to_csv("plans.csv", index=False)
    spells.drop_duplicates("customer_id")[["customer_id"]].assign(town="Ely").to_csv("people.csv", index=False)
    for words in (["plans.csv"], ["plans.csv", "--target", "cancelled"], ["people.csv", "plans.csv"]):
        assert cli("init", *words, "--output", "plans.toml", "--force").status == 0
        outcome = Brief.from_file("plans.toml").outcome
        assert (outcome.key, outcome.start, outcome.end) == (("customer_id",), "created", "cancelled")
    shipped = (spells.created + pd.Timedelta(days=3)).where(spells.created < "2024-06-01")
    spells.assign(cancelled=shipped).to_csv("parcels.csv", index=False)
    assert "No target is set" in cli("init", "parcels.csv").err


def test_a_lookup_joins_a_sample_of_the_keys_and_not_their_events(cli, shop, files):
    sample = shop["customers"][["id"]].head(60).rename(columns={"id": "customer"})
    sample.assign(seen=[f"2023-{month:02}-01" for month in range(3, 13)] * 6, left=[0, 1] * 30).to_csv(
        "rows.csv", index=False
    )
    cli("init", "rows.csv", files / "customers.csv", files / "orders.csv", "--target", "left")
    assert relations("rows.toml") == {
        "customers": (None, {"customer": "id"}, None),
        "orders": (None, {"customer": "customer_id"}, "ordered"),
    }
