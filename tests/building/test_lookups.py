import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables.building import Builder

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


LONG_KEYS = [8311440052594011077, 7051987813950890336, 8169739127614874583]


@pytest.mark.parametrize(
    "rounded",
    [
        [float(key) for key in LONG_KEYS],
        [f"{key:.5E}" for key in LONG_KEYS],
        [f"{float(key):.0f}" for key in LONG_KEYS],
        [str(key)[:15] + "0000" for key in LONG_KEYS],
    ],
)
def test_long_keys_that_lost_digits_in_a_float_are_named_as_the_cause(build, rounded):
    whole, rounded = pd.DataFrame({"shop": [*LONG_KEYS, 5]}), pd.DataFrame({"shop": [*rounded, type(rounded[0])(5)]})
    for ours, theirs in ((whole, rounded), (rounded, whole)):
        with pytest.raises(BadInput, match=r"shop .* has lost digits: it was stored as a float"):
            build(BRIEF, ours, shops=theirs.assign(size=range(4)))


def test_long_keys_that_are_just_missing_are_not_blamed_on_a_float(build):
    keys = pd.DataFrame({"shop": range(LONG_KEYS[0] - 77, LONG_KEYS[0] + 23), "size": 1})
    for listed in (keys[1:], keys[:1]):
        (finding,) = [
            found for found in build(BRIEF, keys[["shop"]], shops=listed).findings if "shops" in found.message
        ]
        assert finding.message.startswith("shops lacks the 'shop' of")


def test_a_batch_whose_keys_became_floats_is_told_so(build, brief):
    rows = pd.DataFrame({"shop": LONG_KEYS})
    shops = rows.assign(size=range(3))
    builder = Builder(build(BRIEF, rows, shops=shops).contract, brief(BRIEF), {"shops": shops})
    assert "has lost digits" in builder.conform(rows.astype(float), ["size"]).findings[0].message
