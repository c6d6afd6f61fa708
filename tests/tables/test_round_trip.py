"""Random tables, saved in random ordinary forms, read back as the same values."""

import csv
import datetime as dt
import gzip
import io
import json
from decimal import Decimal

import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from crispflow.schemas.brief import DataSettings, Reading
from crispflow.tables import read_batches, read_table

WORDS = ["Zürich", "São Paulo", "O'Brien, Seán", 'the "Ritz"', "a;b", "x|y", "two\nlines", "東京", "Leeds"]
NAMES = ["amount", "count", "opened", "active", "city"]
# Settles the decimal mark and the order of day and month, and shows both answers.
ANCHORS = [
    (Decimal("1234.5"), 7, dt.date(2024, 1, 31), True, "Leeds"),
    (Decimal("0.25"), 12, dt.date(2023, 12, 25), False, "Zürich"),
]
ROWS = st.lists(
    st.tuples(
        st.none() | st.decimals(-98, 10**7, places=3),
        st.integers(-98, 10**6),
        st.none() | st.dates(dt.date(1970, 1, 1), dt.date(2060, 1, 1)),
        st.none() | st.booleans(),
        st.none() | st.sampled_from(WORDS),
    ),
    max_size=25,
    unique_by=lambda row: row[1],
).flatmap(lambda rows: st.permutations(rows + ANCHORS))
FORMS = st.fixed_dictionaries(
    {
        "suffix": st.sampled_from([".csv", ".csv", ".csv", ".csv.gz", ".xlsx", ".jsonl"]),
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]),
        "answers": st.sampled_from([("no", "yes"), ("N", "Y"), ("FALSE", "TRUE")]),
        "blank": st.sampled_from(["", "NA", "n/a", "?", "NULL"]),
        "padding": st.sampled_from(["", " "]),
        "title": st.sampled_from([[], [["Loans, by branch"], []]]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    }
)


def spell(value, form):
    if value is None:
        return form["blank"]
    if isinstance(value, bool):
        return form["answers"][value]
    if isinstance(value, dt.date):
        return value.strftime(form["date"])
    if isinstance(value, str):
        return value + form["padding"]
    return f"{value:,}".translate(dict(zip(map(ord, ",."), form["marks"], strict=True)))


def write(rows, form, stem):
    path = stem.with_suffix(form["suffix"])
    if form["suffix"] == ".xlsx":
        book = openpyxl.Workbook()
        for row in [*form["title"], NAMES, *rows]:
            book.active.append(row)
        book.save(path)
    elif form["suffix"] == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(NAMES, row, strict=True)), default=str) + "\n" for row in rows))
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=form["separator"], quoting=form["quoting"], lineterminator=form["line_end"])
        writer.writerows([*form["title"], NAMES, *([spell(value, form) for value in row] for row in rows)])
        data = text.getvalue().encode(form["encoding"])
        path.write_bytes(gzip.compress(data) if form["suffix"].endswith("gz") else data)
    return path


def plain(frame):
    frame = frame.assign(opened=frame["opened"].dt.date, active=frame["active"].cat.rename_categories([False, True]))
    return [tuple(None if pd.isna(value) else value for value in row) for row in frame.itertuples(index=False)]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(rows=ROWS, form=FORMS, batch_form=FORMS, chunk_rows=st.integers(5, 30))
def test_values_survive_training_in_one_form_and_scoring_in_another(
    tmp_path_factory, rows, form, batch_form, chunk_rows
):
    folder = tmp_path_factory.mktemp("round_trip")
    expected = [(None if amount is None else float(amount), *others) for amount, *others in rows]

    table = read_table(DataSettings(source=write(rows, form, folder / "training")))
    assert plain(table.frame) == expected

    reading = Reading(source=write(rows, batch_form, folder / "batch"))
    batches = read_batches(reading, table.contract, NAMES, chunk_rows=chunk_rows)
    assert [row for batch in batches for row in plain(batch.frame)] == expected
