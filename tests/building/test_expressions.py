import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from crispflow.schemas.brief import DataSettings
from crispflow.schemas.errors import BadInput
from crispflow.tables import read_table
from crispflow.tables.building import check_expression, date_distances, evaluate
from crispflow.tables.building.engine import Engine

LOANS = pd.DataFrame(
    {
        "Amount": [900, 50, None],
        "Sale Price": [1000, 0, 7],
        "Home": ["rent", "owner", "parents"],
        "rate": [0.05, 0.25, 0.4],
        "code": ["V57", "12", "E88"],
        "insured": ["yes", "no", "yes"],
        "opened": ["2024-01-31", "2024-02-01", "2023-12-25"],
        "closed": ["2024-03-01 12:00", "2024-02-03 00:00", None],
    }
)


@pytest.fixture(scope="module")
def loans():
    return read_table(DataSettings(source="loans"), LOANS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('amount / "Sale Price"', [0.9, None, None]),
        ("coalesce(1 / sale_price > 5, false)", [False, False, False]),
        ("Amount // 400 + Amount % 400", [102, 50, None]),
        ("ln(sale_price) < 3", [False, None, True]),
        ("Home in ('Rent', 'parents') and insured", [True, False, True]),
        ("(insured = 'yes') + (not sale_price)", [1, 1, 1]),
        ("case insured when 'no' then 'bare' else upper(Home) end", ["RENT", "bare", "PARENTS"]),
        ("closed - opened", [30.5, 2, None]),
        ("closed - opened > interval 3 day", [True, False, None]),
        ("date_diff('month', opened, closed)", [2, 0, None]),
        ("opened + 1 = '2024-02-01'", [True, False, False]),
        ("day(make_date(2024, 1, sale_price))", [None, None, 7]),
        ("Home || '-' || sale_price", ["rent-1000", "owner-0", "parents-7"]),
        ("2", [2, 2, 2]),
        ("rate * (opened - make_date(2024, 1, 1 + sale_price % 10))", [1.5, 7.75, -5.6]),
        ("round(rate, sale_price % 10 + 1) + length(left(Home, rate * 10))", [0.1, 2.3, 4.4]),
        ("coalesce(cast(code as integer), 0)", [0, 12, 0]),
        ("cast(code as integer) is null", [True, False, True]),
        ("case when code = 12 then 1 else 2 end", [2, 1, 2]),
        ("day(coalesce(make_date(2024, 1, sale_price), opened))", [31, 1, 7]),
        ("greatest(cast(code as int), 1) + (insured or cast(code as int) > 50)", [2, 12, 2]),
        ("(sale_price - 16) ^ 0.5 > 1", [True, None, None]),
        ("coalesce(exp(sale_price), -1) < 0 and 1 / (1 + exp(sale_price)) = 0", [True, False, False]),
        ("lpad(code, 4, '0') || printf('%5.2f', rate)", ["0V57 0.05", "0012 0.25", "0E88 0.40"]),
    ],
)
def test_an_expression_means_what_an_analyst_would_expect(loans, text, expected):
    values = evaluate(check_expression(text, loans.contract.columns, "derive.x"), loans.frame)
    assert values.astype(object).where(values.notna(), None).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "1 + Amont",
            r"derive.x, at character 5: there is no column 'Amont'. Did you mean 'Amount'\?\n  1 \+ Amont\n {6}\^",
        ),
        ('Home = "rent"', "Text goes in single quotes"),
        ("Amount * * 2", "at character .*not valid SQL"),
        ("Sale Price", "double quotes"),
        ("Home = 'rent", "not closed"),
        ("Home * 2", "cannot be worked out.*Home is text"),
        ("opened > 'soon'", "'soon' is not a date"),
        ("roundd(Amount)", "no function 'roundd' here. Did you mean 'round'"),
        ("", "from 1 to"),
        ("[1, 2]", "must give a number"),
        ("(select 1)", "cannot hold a query"),
        ("Amount - avg(Amount)", "one row only"),
        ("lag(Amount) over ()", "one row only"),
        ("now() - opened", "clock"),
        ("current_date - opened", "clock"),
        ("age(opened)", "clock"),
        ("random()", "random"),
        ("read_text('notes.txt')", "no function 'read_text'"),
        ("current_setting('threads')", "no function"),
        ("1; select 2", "cannot hold a query"),
        ("sqrt(" * 20 + "rate" + ")" * 20, "nested too deeply"),
        ("1 / (" * 20 + "rate" + ")" * 20, "nested too deeply"),
        ("nullif(" * 20 + "rate" + ", 1)" * 20, "nested too deeply"),
        ("printf('%1000000000s', code)", "widths under 1,000"),
        ("format('{:>{}}', code, 1000000000)", "widths under 1,000"),
        ("(" * 3000 + "1" + ")" * 3000, "derive.x"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_refused_with_its_place_and_cause(loans, text, words):
    with pytest.raises(BadInput, match=words):
        check_expression(text, loans.contract.columns, "derive.x")


@pytest.mark.parametrize(
    "text",
    [
        "lpad(code, 1000000000, 'x')",
        "length(rpad(code, sale_price * 2000000, 'x'))",
        "replace(lpad(code, 100000, 'x'), 'x', lpad(code, 100000, 'x'))",
        "regexp_replace(lpad(code, 100000, 'x'), '', lpad(code, 100000, 'x'), 'g')",
    ],
)
def test_an_expression_that_would_make_gigabytes_of_text_is_refused(loans, text):
    with pytest.raises(BadInput, match="GB of text, and the limit is 1 GB"):
        evaluate(check_expression(text, loans.contract.columns, "derive.x"), loans.frame)


def test_a_date_beyond_the_calendar_is_a_blank(build):
    rows = pd.DataFrame(
        {"valid_to": ["9999-12-31", "2024-01-01", "2024-01-01", "2024-01-01"], "days": [30, 30, 4e6, -4e6]}
    )
    assert build("derive.due = 'valid_to + days'", rows).frame.due.notna().tolist() == [False, True, False, False]


def test_the_engine_reads_no_file(tmp_path):
    (tmp_path / "notes.csv").write_text("a\n1\n")
    with pytest.raises(duckdb.PermissionException):
        Engine().query(f"FROM read_csv('{tmp_path}/notes.csv')")


def test_where_chooses_the_rows_and_the_contract_knows_only_those(build):
    table = build("""data.where = "ltv > 0.5 or Home = 'parents'"\nderive.ltv = 'Amount / sale_price'""", LOANS)
    assert table.source_rows.tolist() == [0, 2]
    assert set(table.contract.by_name()["Home"].levels) == {"rent", "parents"}
    assert table.contract.by_name()["Sale Price"].low == 7


def test_a_mistyped_label_is_named_and_one_in_another_case_is_not(build):
    (finding,) = build("derive.x = \"Home in ('ownr', 'RENT')\"", LOANS).findings
    assert (finding.severity, finding.message[:24]) == ("warning", "No row's Home is 'ownr',")
    assert "Did you mean 'owner'?" in finding.message


def test_what_a_target_is_made_from_is_never_an_input(build):
    text = """
    data.target = "late"
    [derive]
    days = "closed - opened"
    late = "days > 10"
    month = "month(closed)"
    ltv = "Amount / sale_price"
    """
    assert build(text, LOANS).contract.named("dropped") == ["opened", "closed", "days", "month"]
    with pytest.raises(BadInput, match=r"data\.keep names 'month'"):
        build('data.keep = "month"' + text, LOANS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("derive.amount = 'Amount + 1'", "there is a column 'Amount' already"),
        ("derive.x = 'Amount / 0'", "blank in every row"),
        ("derive = { a = 'b', b = '1' }", "no column 'b'"),
        ("data.where = 'Amount < 0'", "true of none of the 3 rows"),
        ("data.where = 'Home'", "must give yes or no"),
        ("derive.x = 'Home'\ndata.columns.x.type = 'number'", "cannot be read as a number"),
        ("derive.x = 'Amount'\ndata.columns.y.max = 100", "No column 'y'"),
    ],
)
def test_a_mistaken_derivation_or_filter_is_refused(build, text, words):
    with pytest.raises(BadInput, match=words):
        build(text, LOANS)


def test_each_other_date_becomes_its_distance_from_the_time(loans):
    ((column, days),) = date_distances(loans.frame, loans.contract.columns, "opened")
    assert (column.name, days.tolist()[:2]) == ("days from opened to closed", [30.5, 2])


def test_a_table_that_builds_nothing_loads_no_engine():
    script = (
        "import sys; from crispflow.data import examples; from crispflow.schemas.brief import Brief;"
        "from crispflow.tables.building import build_table; build_table(Brief.from_file(examples()['iris']));"
        "print({'duckdb', 'sqlglot'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
