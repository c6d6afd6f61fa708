import pandas as pd
import pytest

BRIEF = "[tables.shops]\nkey = 'shop'\n"


def joined(table, name="size"):
    return table.frame[name].astype(object).where(table.frame[name].notna(), None).tolist()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([17850, 12], ["12.0", "17850.0"]),
        ([17850.0, 12.0], [12, 17850]),
        (["017850", "000012"], [" 12", "17850,0"]),
        (["ab-1", "Cd-2"], ["CD-2 ", "AB-1"]),
        (["10.0.0.10", "10.0.0.1"], ["10.0.0.1", "10.0.0.10"]),
        (["2024-01-31", "2024-02-01"], ["1 Feb 2024", "31 Jan 2024"]),
    ],
)
def test_keys_match_however_they_were_typed(build, ours, theirs):
    table = build(BRIEF, pd.DataFrame({"shop": ours}), shops=pd.DataFrame({"shop": theirs, "size": [5, 7]}))
    assert joined(table) == [7, 5]
    assert not table.findings


@pytest.mark.parametrize("keys", [["a1X", "A1x"], ["007", "7"], ["9007199254740993", "9007199254740992"]])
def test_keys_that_the_table_tells_apart_stay_apart(build, keys):
    shops = pd.DataFrame({"shop": keys, "size": [5, 7]})
    assert joined(build("data.id = 'shop'\n" + BRIEF, pd.DataFrame({"shop": keys[::-1]}), shops=shops)) == [7, 5]


def test_a_join_never_adds_or_loses_a_row(build):
    shops = pd.DataFrame({"shop": ["a", "a", "b", None], "size": [5, 6, 7, 8], "town": ["X", "X", "Y", "Z"]})
    table = build(BRIEF, pd.DataFrame({"shop": ["b", "a", "q", None, "b"]}), shops=shops)
    assert joined(table) == [7, None, None, None, 7]
    assert joined(table, "town") == ["Y", "X", None, None, "Y"]
    assert {finding.code: finding.severity for finding in table.findings} == {
        "repeated_key": "warning",
        "unmatched_key": "warning",
    }


def test_lookups_chain_on_derived_and_composite_keys_and_names_never_clash(build):
    text = """
    derive = { code = "left(till, 1)", share = "size / shops.size" }
    tables.shops = { key = { code = "shop", year = "year" }, where = "size > 0" }
    tables.towns.key = "town"
    """
    rows = pd.DataFrame({"till": ["a1", "a2", "b1"], "year": [2023, 2024, 2024], "size": [1, 2, 3]})
    shops = pd.DataFrame(
        {"shop": list("aabb"), "year": [2023, 2024, 2024, 2024], "size": [2, 8, 3, 0], "town": list("XYXX")}
    )
    table = build(text, rows, shops=shops, towns=pd.DataFrame({"town": ["X", "Y"], "people": [100, 200]}))
    assert joined(table, "share") == [0.5, 0.25, 1]
    assert joined(table, "people") == [100, 200, 100]
