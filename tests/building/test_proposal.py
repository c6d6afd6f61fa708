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
