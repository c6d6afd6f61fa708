import csv
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from crispflow.schemas.errors import BadInput
from crispflow.tables import write_table

READERS = {
    "out.csv": pd.read_csv,
    "out.CSV.gz": pd.read_csv,
    "out.tsv": lambda path: pd.read_csv(path, sep="\t"),
    "out.parquet": pd.read_parquet,
    "out.jsonl": lambda path: pd.read_json(path, lines=True),
    "out.xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}
FRAME = pd.DataFrame(
    {
        "row": [1, 2, 3],
        "label, é": pd.Categorical([None, 'O\'Brien, "Zoë"', "two\nlines"]),
        "score": [-0.25, None, 1e-9],
        "flag": [True, False, True],
        "note": pd.Series([None, "x", "y"], dtype=object),
    }
)
RISKY = pd.DataFrame({"=A1": ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "-5", "a=b"], "n": [-1.5] * 6})


@pytest.mark.parametrize("name", READERS)
def test_chunks_read_back_as_one_table(tmp_path, values, name):
    assert write_table([FRAME[:1], FRAME[1:]], tmp_path / name) == 3
    back = READERS[name](tmp_path / name)
    assert {name: values(back[name]) for name in back} == {name: values(FRAME[name]) for name in FRAME}
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_formulas_stay_text_in_csv(tmp_path):
    write_table([RISKY], tmp_path / "out.csv")
    texts, numbers = zip(*csv.reader((tmp_path / "out.csv").read_text().splitlines()), strict=True)
    assert texts == ("'=A1", "'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "-5", "a=b")
    assert numbers[1] == "-1.5"


def test_formulas_stay_text_in_a_workbook(tmp_path):
    write_table([RISKY], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ("=A1", *RISKY["=A1"])]
    assert sheet["B2"].value == -1.5


@pytest.mark.parametrize("name", READERS)
def test_failure_at_the_very_end_leaves_the_earlier_file(tmp_path, name):
    def chunks():
        yield FRAME
        raise BadInput("rejected")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(BadInput, match="rejected"):
        write_table(chunks(), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}


@pytest.mark.parametrize("name", ["out.docx", "out.parquet.gz", "absent/out.csv", "folder.csv", "file/out.csv"])
def test_bad_path_is_refused_before_any_work(tmp_path, name):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    chunks = iter([FRAME])
    with pytest.raises(BadInput, match="Cannot write"):
        write_table(chunks, tmp_path / name)
    assert next(chunks) is FRAME


def test_excel_is_told_of_utf8_only_where_it_matters(tmp_path):
    plain, accented = pd.DataFrame({"name": ["Ann"]}), pd.DataFrame({"name": ["Zoë"]})
    for chunks, start in (([plain, plain], b"name"), ([plain, accented], b"\xef\xbb\xbfname")):
        write_table(chunks, tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes().startswith(start)
    assert (pd.read_csv(tmp_path / "out.csv").name.tolist(), os.listdir(tmp_path)) == (["Ann", "Zoë"], ["out.csv"])  # noqa: PTH208


def test_what_a_killed_writer_left_is_cleared_but_not_a_living_writers_file_or_a_users(tmp_path):
    for name in (f".{'a' * 32}.part", f".{'a' * 32}.lock", ".download.part"):
        (tmp_path / name).touch()

    def chunks():
        write_table([pd.DataFrame({"a": [1]})], tmp_path / "meanwhile.csv")
        yield pd.DataFrame({"a": [2]})

    write_table(chunks(), tmp_path / "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".download.part", "meanwhile.csv", "out.csv"]


def test_a_file_that_windows_holds_open_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(BadInput, match="close it there"):
        write_table([pd.DataFrame({"a": [1]})], tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_write_that_runs_out_of_room_gives_the_cause_and_leaves_nothing(tmp_path):
    script = """
import gc, resource, pathlib, numpy, pandas
from crispflow.schemas import BadInput
from crispflow.tables import write_table

for room, rows in ((2_000, 3), (20_000, 5_000)):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
    for name in ["out.xlsx", "out.csv", "out.parquet", "out.csv.gz"][: 1 if rows == 3 else 4]:
        try:
            write_table([pandas.DataFrame({"a": numpy.random.default_rng(0).random(rows)})], pathlib.Path(name))
        except BadInput as error:
            print(error)
gc.collect()
"""
    ran = subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout.count("File too large"), ran.stderr, list(tmp_path.iterdir())) == (5, "", [])
