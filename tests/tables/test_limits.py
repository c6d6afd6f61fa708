"""Input past a stated limit is refused, with that limit."""

import gzip
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables.formats import json_files, limits

NAMES = [f"c{number}" for number in range(20_000)]


@pytest.mark.parametrize(("name", "start"), [("t.csv", "a,b\n1,"), ("t.jsonl", '{"a": "'), ("t.arff", "@relation ")])
def test_a_line_that_is_too_long(read, name, start):
    with pytest.raises(BadInput, match="line of over 16,000,000 characters"):
        read(start + "x" * 17_000_000, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", ",".join(NAMES) + "\n"),
        ("t.txt", " ".join(NAMES) + "\n" + "1 " * len(NAMES)),
        ("t.json", json.dumps([dict.fromkeys(NAMES, 1)])),
        ("t.json", json.dumps({name: [1] for name in NAMES})),
        ("t.arff", "".join(f"@attribute {name} real\n" for name in NAMES)),
    ],
    ids=range(5),
)
def test_too_many_columns(read, name, text):
    with pytest.raises(BadInput, match="the limit is 10,000"):
        read(text, name)


def test_too_many_columns_of_parquet(load, tmp_path):
    pq.write_table(pa.table({name: pa.nulls(0) for name in NAMES[:10_001]}), tmp_path / "t.parquet")
    with pytest.raises(BadInput, match="the limit is 10,000"):
        load(tmp_path / "t.parquet")


@pytest.mark.parametrize("name", ["t.zip", "t.xlsx", "t.csv.gz"])
def test_a_file_that_unpacks_to_too_much(load, tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "SMALL_UNPACKED", 1_000_000)
    content = b"1,2\n" * 500_000
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", content)
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(content))
    with pytest.raises(BadInput, match="unpacks to 2 MB"):
        load(tmp_path / name)


def test_a_json_document_that_is_too_large(read, monkeypatch):
    monkeypatch.setattr(json_files, "SMALL_UNPACKED", 10)
    with pytest.raises(BadInput, match="Export it as JSON Lines"):
        read('[{"a": 1}, {"a": 2}]', "t.json")
    assert len(read('{"a": 1}\n{"a": 2}', "t.json").frame) == 2


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip"])
def test_a_gzip_of_many_members_is_measured_whole(load, tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "SMALL_UNPACKED", 1_000_000)
    members = gzip.compress(b"a,b\n1,2\n") + gzip.compress(b"1,2\n" * 50_000) * 30 + gzip.compress(b"3,4\n")
    (tmp_path / "t.csv.gz").write_bytes(members)
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv.gz", members)
    with pytest.raises(BadInput, match="unpacks to"):
        load(tmp_path / name)


def test_a_gzip_of_many_ordinary_members_is_read(read):
    members = [gzip.compress(text.encode()) for text in ("a,b\n", *(f"{row},2\n" for row in range(50)))]
    assert list(read(b"".join(members), "t.csv.gz").frame.a) == list(range(50))


def sparse_files(rows, names):
    records = [{names[row % len(names)]: 1} for row in range(rows)]
    attributes = "".join(f"@attribute {name} real\n" for name in names)
    return {
        "t.arff": f"@relation r\n{attributes}@data\n" + "{0 1}\n" * rows,
        "t.csv": ",".join(names) + "\n" + "1,2\n" * rows,
        "t.jsonl": "\n".join(map(json.dumps, records)),
        "records.json": json.dumps(records),
        "lists.json": json.dumps([names, *[[1]] * rows]),
        "columns.json": json.dumps({name: [1] * (rows if name == names[0] else 1) for name in names}),
    }


@pytest.mark.parametrize("name", sparse_files(1, ["a"]))
def test_few_bytes_that_stand_for_too_many_cells(read, name):
    text = sparse_files(20_000, NAMES[:9_000])[name]
    with pytest.raises(BadInput, match="9,000 columns, and leaves nearly all of their cells out"):
        read(text, name, header=1 if name == "t.csv" else None)


def test_a_table_that_is_written_in_full_may_have_any_number_of_cells(read, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_SPARSE", 100)
    assert read(",".join(NAMES[:50]) + "\n" + ("1," * 49 + "1\n") * 50).frame.shape == (50, 50)
