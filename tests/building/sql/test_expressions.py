"""Every form of expression that is exported, against the engine, on untidy cells."""

import os
import random
import re
from contextlib import suppress
from itertools import cycle

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.brief import DataSettings
from crispflow.schemas.building import Derived, Expression
from crispflow.schemas.contract import Column
from crispflow.schemas.errors import BadInput
from crispflow.tables import read_table
from crispflow.tables.building import check_expression

DIALECTS = ["duckdb", "sqlite", "postgres"]
NUMBERS = [-8, -2.5, -1, 0, 0.1, 0.3, 0.49999999999999994, 1, 2, 2.5, 3, 12, 31, 800, 1000, 2024, 3e9, 1e20]
NUMBERS += [np.inf, None]
TEXTS = ["V57", "12", "École", "ÉCOLE", "Straße 9", " a  b ", "\ta%_*[\\", "O'Brien", "Москва", "ab", "Zz", "", None]
DATES = ["2024-01-31", "2024-02-29 23:59:59", "2023-03-31 09:30", "1969-12-31 18:00", "9999-12-31", "2024-12-30", None]
CELLS = {
    "x": NUMBERS,
    "y": NUMBERS,
    "s": TEXTS,
    "t": TEXTS,
    "d": DATES,
    "e": DATES,
    "b": ["yes", "No", " Y", "?", None],
}
# N stands for any number, T for text, D for a date and B for yes or no.
FORMS = {
    "N": """N + N; N - N; N * N; N / N; N // N; N % N; N % 0.1; N % -2.5; N ^ N; N ^ 0.5; N ^ 2; -N; abs(N);
        sign(N); exp(N); 1 / (1 + exp(-N)); exp(N) * exp(N); sqrt(N); ln(N); log(N); floor(log10(N)); log2(N);
        log(N, N); atan2(1, 2) * N; sin(N % 7); cos(N % 7); tan(N % 1); floor(N); ceil(N); trunc(N); round(N);
        round(N / 8, 2); round(N, -1); cast(N as int); try_cast(N as smallint); cast(N as bigint); cast(B as int);
        cast(N as int) * 1000000; cast(length(T) as double); greatest(N, N, 1); least(N, N); coalesce(N, N, 0.5);
        coalesce(exp(N), -1); nullif(N, N); coalesce(cast(N as int), -1); if(B, N, N);
        case when B then N when B then 2 end; B + N; length(T); length(T) / 2; length(T) * 0.1; length(T) % 3;
        strpos(T, T); position('c' in T); D - D; extract(day from D - D); epoch(D); year(D); month(D); day(D);
        dayofmonth(D); dayofweek(D); dayofyear(D); hour(D); minute(D); extract(month from D);
        date_diff('day', D, D); date_diff('hour', D, D); date_diff('minute', D, D); date_diff('second', D, D);
        date_diff('month', D, D); date_diff('year', D, D)""",
    "B": """N = N; N <> N; N < N; N <= N; N > 0.3; N >= N; T = T; T < T; D > D; D >= '2024-01-31'; B = B; B = 1;
        B and B; B or B; not B; not N; N is null; T is not null; B is true; B is not false; N is distinct from N;
        D is not distinct from D; N in (1, 2.5, N); T not in ('ab', 'École'); N between N and 12;
        T between 'V' and 'b'; T like 'É%'; T not like '_b'; T like '%*[\\'; T ilike 'é%'; T not ilike '%STRASSE%';
        contains(T, T); starts_with(T, 'É'); isfinite(exp(N)); cast(N as boolean); length(T) * 0.1 = 0.3;
        N ^ 0.5 > 1; coalesce(B, false)""",
    "T": """lower(T); upper(T); trim(T || ' '); ltrim(T, 'ÉV'); rtrim(T, '7b'); trim(T, 'a'); T || T;
        concat(T, '-', x); 'n' || length(T); cast(y as text); replace(T, T, 'x'); left(T, 2); left(T, N % 9);
        right(T, 3); right(T, N % 9); substr(T, -2); substr(T, 2, 3); substr(T, N % 9); substr(T, N % 9, N % 9);
        coalesce(T, 'none'); greatest(T, T); case T when 'ab' then 'one' when T then 'same' else T end""",
    "D": """D + 30; D - interval 1 month; D + interval 1 year; D + interval 2 week; D - interval 5 hour;
        cast(D as date); date(D); cast(D as timestamp); make_date(N, N, N); make_date(2024, 2, N);
        make_date(N, 1, 1); greatest(D, D); coalesce(make_date(2023, N, 31), D); coalesce(D, date '2020-02-29')""",
}
FORMS = {kind: [form.strip() for form in forms.split(";")] for kind, forms in FORMS.items()}
COLUMNS = {"N": "xy", "T": "st", "D": "de", "B": "bb"}


def filled(form, part):
    """With each N, T, D or B that stands alone replaced by `part` of it."""
    return re.sub(r"(?<![\w'%])[NTDB](?![\w'])", lambda found: part(found[0]), form)


def of_columns(form):
    turns = {kind: cycle(names) for kind, names in COLUMNS.items()}
    return filled(form, lambda kind: next(turns[kind]))


def drawn(draw, kind, depth):
    if not depth or draw.random() < 0.2:
        return draw.choice(COLUMNS[kind])
    return f"({filled(draw.choice(FORMS[kind]), lambda inner: drawn(draw, inner, depth - 1))})"


def rows_of(seed, count):
    draw = random.Random(seed)
    rows = pd.DataFrame({"row": range(count), **{name: draw.choices(cells, k=count) for name, cells in CELLS.items()}})
    return rows.assign(**{name: pd.to_datetime(rows[name], format="ISO8601") for name in "de"})


@pytest.fixture(scope="module")
def contract_of():
    types = {"x": "number", "y": "number", "s": "text", "t": "text", "b": "boolean"}
    settings = DataSettings(source="rows", columns={name: {"type": kind} for name, kind in types.items()})
    read = read_table(settings, rows_of(0, 60).replace(np.inf, 1)).contract

    def deriving(texts):
        expressions = (check_expression(text, read.columns, "derive") for text in texts)
        columns = (
            Column(name=f"e{at}", source_name=f"e{at}", type=expression.type, built=Derived(expression=expression))
            for at, expression in enumerate(expressions)
        )
        answers = (column.updated(levels=("no", "yes")) if column.type == "boolean" else column for column in columns)
        return read.model_copy(update={"columns": (*read.columns, *answers)})

    return deriving


@pytest.fixture(scope="module")
def every_form(contract_of):
    return contract_of(of_columns(form) for forms in FORMS.values() for form in forms), {"rows": rows_of(1, 400)}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_form_gives_the_engines_values(agree, every_form, dialect):
    agree("", *every_form, dialect)


@pytest.fixture(scope="module", params=range(int(os.environ.get("CRISPFLOW_TEST_SEEDS", 1))))
def nested(request, contract_of):
    draw = random.Random(request.param)
    return contract_of(drawn(draw, draw.choice("NNBTD"), 3) for _ in range(15)), {"rows": rows_of(request.param, 150)}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_forms_inside_each_other_give_the_engines_values_or_are_refused(agree, query_of, nested, dialect):
    contract, tables = nested
    exported = []
    for name in (column.name for column in contract.columns if column.built):
        with suppress(BadInput):
            query_of(contract, [name], dialect)
            exported.append(name)
    assert len(exported) >= 10
    agree("", contract, tables, dialect, exported)


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("levenshtein(s, 'Bath')", "levenshtein"),
        ("cast(s as int)", "cast"),
        ("s = 5", "eq"),
        ("cast(d as text)", "cast"),
        ("cast(x / 3 as text)", "cast"),
        ("cast(x as real)", "cast"),
    ],
)
def test_what_another_database_would_work_out_differently_is_refused(contract_of, query_of, text, cause, dialect):
    contract = contract_of([text])
    assert contract.columns[-1].built.expression.sql.split("c0")[0] in query_of(contract, ["e0"], "duckdb")
    with pytest.raises(BadInput, match=rf"uses {cause} in a way that {dialect} would not"):
        query_of(contract, ["e0"], dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_older_models_expression_keeps_its_meaning_or_is_refused(agree, contract_of, query_of, dialect):
    """It rounded every number beside make_date, and a part that failed made all of it blank."""

    def stored(sql, **reads):
        expression = Expression(text=sql, sql=sql, reads=reads, type="number")
        contract = contract_of(["x"])
        column = contract.columns[-1].updated(built=Derived(expression=expression))
        return contract.model_copy(update={"columns": (*contract.columns[:-1], column)})

    rows = {"rows": rows_of(2, 200)}
    agree("", stored("c0 * DAY(MAKE_DATE(2024, 2, c1))", x="whole", y="whole"), rows, dialect)
    failing = stored("COALESCE(CAST(c0 AS INT), 0)", x="number")
    if dialect == "duckdb":
        assert agree("", failing, rows, dialect).e0[rows["rows"].x == 3e9].isna().all()
    else:
        with pytest.raises(BadInput, match="train the model again"):
            query_of(failing, ["e0"], dialect)
