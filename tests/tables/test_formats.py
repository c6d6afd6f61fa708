"""Each format beyond plain CSV, known by its content, with what it declares about its cells."""

import datetime as dt
import gzip
import io
import json
import zipfile

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from crispflow.schemas.brief import Reading
from crispflow.schemas.contract import holds_code
from crispflow.schemas.errors import BadInput
from crispflow.tables import conform, read_batches
from crispflow.tables.formats import statistical

FRAME = pd.DataFrame({"age": [31.0, 45.5, 27.0], "city": ["Zürich", "Leeds", "Leeds"], "y": [0.0, 1.0, 0.0]})
COLUMNS = FRAME.to_dict("list")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def to_duckdb(frame, path):
    with duckdb.connect(path) as connection:
        connection.from_df(frame).create("my loans")


WRITERS = {
    "t.sav": pyreadstat.write_sav,
    "t.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "t.dta": pyreadstat.write_dta,
    "old.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "t.xpt": pyreadstat.write_xport,
    "t.parquet": pd.DataFrame.to_parquet,
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.duckdb": to_duckdb,
    "t.json": pd.DataFrame.to_json,
    "t.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "t.zip": lambda frame, path: frame.to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_read_under_any_name_packed_or_not_and_as_a_batch(load, read, rescore, tmp_path, name):
    WRITERS[name](FRAME, tmp_path / name)
    content, table = (tmp_path / name).read_bytes(), load(tmp_path / name)
    assert table.frame.to_dict("list") == COLUMNS
    assert rescore(content, table.contract, name="export")[0].frame.to_dict("list") == COLUMNS
    if not name.endswith((".zip", ".gz")):
        assert read(gzip.compress(content), "export.gz").frame.to_dict("list") == COLUMNS
        archive = zipped({f"data/{name}": content, "README.txt": "x", f"__MACOSX/._{name}": "x", "notes.pdf": "x"})
        assert read(archive, "export.zip").frame.to_dict("list") == COLUMNS


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_was_cut_off_is_refused_by_name(read, tmp_path, name):
    WRITERS[name](pd.concat([FRAME] * 9, ignore_index=True), tmp_path / name)
    with pytest.raises(BadInput, match=r"cut\."):
        read((tmp_path / name).read_bytes()[:70], f"cut.{name.split('.', 1)[1]}")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "x", "b.csv": "x"}, "several files: 'a.csv' and 'b.csv'"),
        ({}, "no table"),
        ({"a.zip": zipped({})}, "another"),
    ],
)
def test_a_zip_must_hold_one_table(read, files, message):
    with pytest.raises(BadInput, match=message):
        read(zipped(files), "t.zip")


def test_text_and_web_pages_that_call_themselves_xls(read):
    assert read(FRAME.to_csv(sep="\t", index=False), "t.xls").frame.to_dict("list") == COLUMNS
    with pytest.raises(BadInput, match="web page"):
        read(FRAME.to_html(), "t.xls")


@pytest.mark.parametrize(
    "text",
    [
        *(
            FRAME.to_json(orient=orient, indent=indent)
            for orient in ("records", "columns", "index", "split")
            for indent in (0, 2)
        ),
        FRAME.to_json(orient="table", index=False),
        FRAME.set_axis(["p", "q", "r"]).to_json(),
        FRAME.set_axis(["p", "q", "r"]).to_json(orient="index"),
        json.dumps(COLUMNS),
        json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
        json.dumps({"count": 3, "result": {"rows": FRAME.to_dict("records")}}),
    ],
    ids=range(14),
)
def test_json_documents(read, text):
    assert read(f"\ufeff{text}", "t.json", target="y").frame.to_dict("list") == COLUMNS


def test_dates_that_pandas_wrote_as_milliseconds(read):
    days = [dt.datetime(2024, 1, 31), dt.datetime(1958, 3, 1)]
    stamps = [int((day - dt.datetime(1970, 1, 1)).total_seconds() * 1000) for day in days]
    text = json.dumps(
        {"opened": stamps, "paid_at": [stamp + 1000 for stamp in stamps], "bytes": [7 * 10**11 + 1, 5 * 10**11]}
    )
    frame = read(text, "t.json").frame
    assert (frame["opened"].tolist(), frame["paid_at"][0].second, frame["bytes"][1]) == (days, 1, 5e11)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": }]', "line 2, character 7"),
        ("[1, 2]", "not a table"),
        ("[]", "is empty"),
        ("[" * 9999, "too deeply"),
    ],
    ids=range(4),
)
def test_bad_json_gets_its_cause(read, text, message):
    with pytest.raises(BadInput, match=message):
        read(text, "t.json")


@pytest.mark.parametrize("name", ["frame", "t.jsonl", "t.json", "t.parquet", "t.duckdb"])
def test_nested_fields_become_columns(read, load, values, tmp_path, name):
    people = [None, {"age": 31, "home": {"city": "Leeds"}}, {"age": 45, "home": None}]
    frame = pd.DataFrame({"who": people, "n": [1, 2, 3]})
    if name != "frame":
        WRITERS[name](frame, tmp_path / name)
    table = read(frame) if name == "frame" else load(tmp_path / name)
    expected = {"who.age": [None, 31, 45], "who.home.city": [None, "Leeds", None], "n": [1, 2, 3]}
    assert {name: values(column) for name, column in table.frame.items()} == expected
    assert conform(frame, table.contract, ["who.age"]).frame["who.age"][2] == 45


def test_a_field_whose_keys_are_data_stays_one_column(read):
    lines = (json.dumps({"n": n, "seen": {f"item{n}": 1}}) for n in range(300))
    assert list(read("\n".join(lines), "t.jsonl").frame) == ["n", "seen"]


def test_parquet_periods_spans_and_far_times(load, values, tmp_path):
    frame = pd.DataFrame(
        {"month": pd.PeriodIndex(["2024-01", None], freq="M"), "span": pd.to_timedelta(["36h", "2 days"])}
    )
    frame = pd.concat([frame, frame.assign(span=pd.Timedelta(days=9))], ignore_index=True)
    frame.to_parquet(tmp_path / "t.parquet")
    typed = load(tmp_path / "t.parquet").frame
    assert (values(typed["month"])[:2], typed["span"].tolist()) == ([dt.datetime(2024, 1, 1), None], [1.5, 2, 9, 9])
    ends = [dt.datetime(9999, 12, 31), dt.datetime(2024, 1, 31)]
    pq.write_table(pa.table({"ends": ends}), tmp_path / "spark.parquet", use_deprecated_int96_timestamps=True)
    assert load(tmp_path / "spark.parquet", keep="ends").frame["ends"].tolist() == ends


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_a_partitioned_folder_keeps_its_partition_columns(load, values, tmp_path, pattern):
    frame = pd.DataFrame({"n": [1, 2, 3], "year": [2023, 2024, 2024], "city": ["São Paulo", "a/b", None]})
    frame.to_parquet(tmp_path / "t", partition_cols=["year", "city"])
    (tmp_path / "t" / "_SUCCESS").touch()
    table = load(tmp_path / "t" / pattern)
    assert {name: values(column) for name, column in table.frame.sort_values("n").items()} == {
        name: values(column) for name, column in frame.items()
    }
    batches = read_batches(Reading(source=str(tmp_path / "t")), table.contract, ["year"])
    assert [year for batch in batches for year in batch.frame["year"]] == [2023, 2024, 2024]


SURVEY = pd.DataFrame(
    {
        "home": [2.0, 1, 9, 2, 3],
        "mood": [1.0, 4, 7, 10, 5],
        "income": [500.0, 98, 700, 99, 900],
        "seen": [dt.date(2024, 1, 31)] * 4 + [None],
    }
)
LABELS = {
    "home": {1: "rent", 2: "owner", 3: "family", 9: "Refused"},
    "mood": {1: "low", 10: "high"},
    "income": {99: "Don't know"},
}


@pytest.fixture
def survey(load, tmp_path):
    missing = {"home": [9], "income": [{"lo": 90, "hi": 99}]}
    pyreadstat.write_sav(SURVEY, tmp_path / "t.sav", variable_value_labels=LABELS, missing_ranges=missing)
    return load(tmp_path / "t.sav")


def test_spss_labels_declared_missing_values_and_dates(survey, values):
    assert {name: values(column) for name, column in survey.frame.items()} == {
        "home": ["owner", "rent", None, "owner", "family"],
        "mood": [1, 4, 7, 10, 5],
        "income": [500, None, 700, None, 900],
        "seen": [dt.datetime(2024, 1, 31)] * 4 + [None],
    }
    assert survey.contract.columns[0].levels == ("rent", "owner", "family")
    assert holds_code(survey.frame["income"].to_numpy(), 98).tolist() == [False, True, False, False, False]


def test_a_batch_may_give_the_codes_the_labels_or_labels_under_other_codes(survey, rescore, values, tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"home": [1, 2], "income": [5, 99]}),
        tmp_path / "b.dta",
        variable_value_labels={"home": {1: "owner", 2: "rent"}},
    )
    for content in ("home,income\n2,5\n1.0,99\n", "home,income\nOwner,5\nrent,99\n", (tmp_path / "b.dta").read_bytes()):
        [batch] = rescore(content, survey.contract, ["home", "income"])
        assert (values(batch.frame["home"]), values(batch.frame["income"])) == (["owner", "rent"], [5, None])
    assert values(rescore("home,n\n9,1\nRefused,1\n", survey.contract, ["home"])[0].frame["home"]) == [None, None]


def test_stata_labels_and_lettered_missing_values(load, values, tmp_path):
    frame = SURVEY.assign(mood=[1, "a", 7, "b", 5])
    pyreadstat.write_dta(
        frame, tmp_path / "t.dta", variable_value_labels=LABELS, missing_user_values={"mood": ["a", "b"]}
    )
    typed = load(tmp_path / "t.dta").frame
    assert (typed["home"][0], typed["seen"][0]) == ("owner", dt.datetime(2024, 1, 31))
    assert (values(typed["mood"]), values(typed["income"])) == ([1, None, 7, None, 5], [500, 98, 700, None, 900])


@pytest.mark.parametrize("name", ["t.sav", "t.dta", "t.xpt"])
@pytest.mark.parametrize("rows", [4, 5])
def test_a_long_statistical_file_is_read_in_pieces(load, tmp_path, monkeypatch, name, rows):
    monkeypatch.setattr(statistical, "READ_CELLS", 2)
    WRITERS[name](pd.DataFrame({"n": [1.5 + row for row in range(rows)]}), tmp_path / name)
    assert load(tmp_path / name).frame["n"].tolist() == [1.5 + row for row in range(rows)]


def test_arff_dates_and_weights(read, values):
    head = "@relation r\n@attribute day date \"MM/dd/yy 'at' HH:mm\"\n@attribute n real\n@data\n"
    table = read(head + '"01/02/24 at 09:30",5\n?,6,{2.5}\n{0 "03/04/24 at 00:00"}, {3}\n', "export.txt")
    assert {name: values(column) for name, column in table.frame.items()} == {
        "day": [dt.datetime(2024, 1, 2, 9, 30), None, dt.datetime(2024, 3, 4)],
        "n": [5, 6, 0],
        "instance_weight": [1, 2.5, 3],
    }
    assert table.contract.named("weight") == ["instance_weight"]
