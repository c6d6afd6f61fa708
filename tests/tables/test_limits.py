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
    monkeypatch.setattr(json_files, "DOCUMENT_BYTES", 10)
    with pytest.raises(BadInput, match="Export it as JSON Lines"):
        read('[{"a": 1}, {"a": 2}]', "t.json")
    assert len(read('{"a": 1}\n{"a": 2}', "t.json").frame) == 2
