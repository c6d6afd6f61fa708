import pytest

from crispflow.schemas.errors import BadInput
from crispflow.schemas.validation import build_schema

TEXT = "Loans\nkey,Age,home,opened\nA,30,rent,2024-01-01\nB,7,boat,2019-05-05\n\nB,-1,,2024-03-01\nC,,Rent,\n"


def test_every_failure_is_reported_at_once_with_its_lines(read):
    rules = {
        "key": {"unique": True},
        "age": {"min": 18, "max": 99},
        "home": {"allowed": ["RENT", "own"], "nullable": False},
        "opened": {"min": "2020-01-01"},
    }
    with pytest.raises(BadInput) as error:
        read(TEXT, columns=rules)
    findings = error.value.findings
    assert {finding.code for finding in findings} == {"rule_broken"}
    assert [[(cell.line, cell.value) for cell in finding.cells] for finding in findings] == [
        [(4, "B"), (6, "B")], [(4, "7"), (6, "-1")], [(4, "boat")], [(6, "")], [(4, "2019-05-05")],
    ]  # fmt: skip
    assert "table.csv: 2 rows break the rule Age >= 18." in str(error.value)
    assert "data.columns.Age.min" in str(error.value)
    assert "boat" not in str(error.value)


def test_the_count_covers_rows_that_are_not_listed(read_column):
    with pytest.raises(BadInput, match="499 rows break"):
        read_column(range(500), columns={"x": {"max": 0}})


def test_a_typed_table_fits_the_schema_of_its_contract(read):
    table = read(TEXT, id="key", columns={"Age": {"allowed": [30, 7, -1]}})
    assert build_schema(table.contract).validate(table.frame).equals(table.frame)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"home": {"min": 1}}, "needs a number or a date"),
        ({"opened": {"max": "soon"}}, "must be a date"),
        ({"home": {"type": "number"}}, "3 rows of home cannot be read as a number"),
        ({"home": {"type": "boolean"}}, "cannot be read as yes or no"),
        ({"hone": {"unique": True}}, "Did you mean 'home'"),
    ],
)
def test_rule_that_does_not_suit_its_column(read, rules, message):
    with pytest.raises(BadInput, match=message):
        read(TEXT, columns=rules)
