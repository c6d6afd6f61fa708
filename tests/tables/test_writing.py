import csv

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
