import tomllib
import uuid

import numpy as np
import pandas as pd
import pytest

from crispflow.tables import conform
from crispflow.tasks.preflight import check_brief

ROWS = 600
RANDOM = np.random.default_rng(1)
EXCLUDED = {
    "constant": ["same"] * ROWS,
    "mostly_missing": np.where(np.arange(ROWS) < 9, RANDOM.normal(size=ROWS), np.nan),
    "identifier": np.arange(ROWS),
}


@pytest.mark.parametrize("code", EXCLUDED)
def test_a_guard_excludes_its_column_unless_the_brief_keeps_it(understood, loans, flagged, said, roles, code):
    frame = loans().assign(extra=EXCLUDED[code])
    result, kept = understood(frame), understood(frame, keep=["extra"])
    assert flagged(result, code) == flagged(kept, code) == ["extra"]
    assert roles(result)["extra"] == ("id" if code == "identifier" else "dropped")
    assert roles(kept)["extra"] == "input"
    assert kept.contract.by_name()["extra"].type in ("number", "category")
    assert "data.keep" in said(kept, code)


def test_only_the_later_of_two_equal_columns_goes(understood, loans, flagged):
    frame = loans()
    frame = frame.assign(
        debt_again=frame["debt"], area=frame["region"], nearly=frame["debt"].where(frame.index != 1, 0)
    )
    assert flagged(understood(frame), "duplicate_column") == ["debt_again", "area"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", RANDOM.permutation(ROWS) + 1000),
        ("n", np.sort(RANDOM.choice(4 * ROWS, ROWS, replace=False))),
        ("n", RANDOM.integers(4_400_000_000, 4_499_999_999, ROWS)),
        ("CustomerID", RANDOM.choice(10**7, ROWS, replace=False)),
        (
            "who",
            [f"Ann {first}{second}" for first in "abcdefghijklmnopqrstuvwx" for second in "abcdefghijklmnopqrstuvwxy"],
        ),
    ],
    ids=["shuffled row number", "row number with gaps", "telephone", "named key", "name"],
)
def test_row_numbers_and_names_are_ids_carried_as_text(understood, loans, name, values):
    result = understood(loans().assign(**{name: values}))
    column = result.contract.by_name()[name]
    assert (column.role, column.type, column.levels) == ("id", "id", ())
    assert result.split.all_rows.table[name].tolist() == [str(value) for value in values]


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("customer_id", int),
        ("userid", int),
        ("Account No", int),
        ("patient", lambda n: f"p{n}"),
        ("ref", lambda n: f"AC{n:05d}"),
        ("ref", lambda n: f"C{n:03d}"),
        ("ref", lambda n: str(uuid.uuid5(uuid.NAMESPACE_OID, str(n)))),
    ],
)
def test_a_key_that_repeats_groups_the_rows(understood, loans, roles, name, spell):
    result = understood(loans().assign(**{name: [spell(row % 100) for row in range(ROWS)]}))
    assert (roles(result)[name], result.split.group_column) == ("group", name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", RANDOM.integers(50_000, 900_000, ROWS)),
        ("population", np.sort(RANDOM.lognormal(14, 2, ROWS).astype(int))),
        ("weight", RANDOM.normal(size=ROWS)),
        ("amount_paid", RANDOM.integers(0, 200, ROWS)),
        ("week_number", RANDOM.integers(1, 53, ROWS)),
        ("store_id", RANDOM.integers(1, 6, ROWS)),
        ("band", [f"{n}-{n + 4}" for n in 5 * RANDOM.integers(100, 170, ROWS)]),
        ("festival", np.where(np.arange(ROWS) % 40 == 0, 1, np.nan)),
        ("second reading", np.where(np.arange(ROWS) % 30 == 0, RANDOM.normal(size=ROWS), np.nan)),
        ("ticked", np.where(RANDOM.random(ROWS) < 0.3, "x", None)),
    ],
)
def test_measurements_and_ordinary_categories_stay(understood, loans, roles, name, values):
    assert roles(understood(loans().assign(**{name: values})))[name] == "input"


def test_row_number_of_a_file_sorted_by_target_is_no_input(understood, loans, roles):
    frame = loans().sort_values("y").assign(n=np.arange(ROWS))
    assert roles(understood(frame))["n"] == "id"


@pytest.mark.parametrize("is_number", [False, True])
@pytest.mark.parametrize(("name", "is_sorted"), [("standing", False), ("Sales Rank", False), ("Sales Rank", True)])
def test_a_column_of_ranks_is_an_input(understood, loans, roles, flagged, name, is_sorted, is_number):
    frame = loans()
    frame[name] = frame.pop("debt").rank().astype(int)
    if is_number:
        frame["y"] = frame["income"] ** 2 + frame[name] / 200
    result = understood(frame.sort_values(name) if is_sorted else frame)
    assert (roles(result)[name], flagged(result, "identifier")) == ("input", [])


def test_a_counter_that_follows_the_date_is_an_id_in_a_shuffled_file(understood, loans, roles, rng):
    frame = loans().assign(n=np.arange(ROWS) + 1, day=pd.date_range("2021-01-01", periods=ROWS))
    frame["y"] = frame["n"] / 300 + rng.normal(size=ROWS)
    assert roles(understood(frame.sample(frac=1, random_state=0)))["n"] == "id"


@pytest.mark.parametrize("wild", [[6e8], [45.0], [-74_215.0], [9e5, 4e3], [401.5, 397.2, 388.8, -420.1, 412.3]])
def test_a_wild_target_stays_as_it_is_and_a_question_names_its_lines(understood, loans, rng, tmp_path, brief_of, wild):
    frame = loans().assign(y=rng.normal(4, 0.5, ROWS).round(1))
    frame.loc[10 : 9 + len(wild), "y"] = wild
    frame.to_csv(tmp_path / "wild.csv", index=False)
    result = understood(tmp_path / "wild.csv")
    (finding,) = (finding for finding in result.findings if finding.code == "outlier")
    assert [(cell.line, float(cell.value)) for cell in finding.cells] == list(enumerate(wild, 12))
    assert list(result.split.all_rows.y) == list(frame["y"])
    (question,) = result.questions
    assert ", ".join(str(cell.line) for cell in finding.cells) + ")" in question.message
    assert not any(f"{value:.0f}" in str(question) for value in wild)
    assert not understood(frame, **tomllib.loads(question.answers[0])["data"]).questions
    without = check_brief(brief_of("y", question.answers[1]), frame)
    assert (without.rows, without.questions) == (ROWS - len(wild), ())


def test_a_wild_target_too_light_to_decide_the_verdict_is_only_named(understood, loans, rng, flagged):
    frame = loans(5000).assign(y=rng.uniform(-1, 1, 5000))
    frame.loc[10, "y"] = 12
    result = understood(frame)
    assert (flagged(result, "outlier"), result.questions, result.split.all_rows.y.max()) == (["y"], (), 12)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_has_no_wild_value(understood, loans, flagged, seed):
    rng = np.random.default_rng(seed)
    claims = np.where(rng.random(ROWS) < 0.3, rng.lognormal(7, 2, ROWS), 0)
    assert not flagged(understood(loans().assign(y=claims)), "outlier")


def test_a_postcode_is_a_category_and_no_quantity(understood, loans, rng):
    codes = rng.choice(np.arange(10_000, 99_000, 1000), ROWS)
    result = understood(loans().assign(**{"Postal Code": codes}))
    column = result.contract.by_name()["Postal Code"]
    assert (column.type, column.role) == ("category", "input")
    assert result.split.all_rows.table["Postal Code"].tolist() == [str(code) for code in codes]
    batch = conform(pd.DataFrame({"Postal Code": codes.astype(float)}), result.contract, ["Postal Code"])
    pd.testing.assert_series_equal(batch.frame["Postal Code"], result.split.all_rows.table["Postal Code"])


def test_long_keys_and_leading_zeros_are_kept_exactly(understood, loans, tmp_path):
    keys = {"card": [str(9_100_000_000_000_000_001 + n) for n in range(ROWS)], "ref": [f"{n:06d}" for n in range(ROWS)]}
    loans().assign(**keys).to_csv(tmp_path / "keys.csv", index=False)
    result = understood(tmp_path / "keys.csv")
    assert result.contract.named("id") == ["card", "ref"]
    assert result.split.all_rows.table[["card", "ref"]].to_dict("list") == keys


def test_a_category_with_50000_levels_stays_an_input(understood, loans, rng):
    frame = loans(150_000).assign(street=[f"street {n}" for n in rng.permutation(150_000) % 50_000])
    result = understood(frame)
    assert dict(result.profile.skills)["street"] < 0.05
    assert [band.label for view in result.profile.views if view.name == "street" for band in view.bands] == ["other"]


def test_awkward_headers_and_infinite_numbers_reach_the_profile(understood, loans):
    frame = loans()
    frame.loc[:2, "income"] = np.inf
    result = understood(frame.set_axis(['a[0]: <"x">, y', "долг", "долг", "y"], axis="columns"))
    assert set(dict(result.profile.skills)) == {'a[0]: <"x">, y', "долг", "долг_2"}
    assert result.profile.incomplete_rows == 3


def test_small_lopsided_tables_are_remarked_on(understood, loans, flagged, said):
    frame = loans(80).assign(y=["bad"] * 6 + ["good"] * 74)
    result = understood(frame)
    assert "'bad' of y has 6 rows" in said(result, "rare_class")
    assert "7.5%" in said(result, "imbalance")
    assert flagged(result, "too_few_rows") == [None]


def test_an_ordinary_table_has_no_findings(understood, loans):
    assert understood(loans()).findings == ()


def test_many_equal_classes_are_no_imbalance(understood, loans, flagged):
    assert not flagged(understood(loans().assign(y=pd.Series(np.arange(ROWS) % 15).map("kind {}".format))), "imbalance")
