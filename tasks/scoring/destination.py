"""A score file replaces nothing but an earlier score file."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ...schemas.errors import BadInput
from ...tables import list_files


def check_destination(output: Path, sources: Iterable[str]) -> None:
    """`sources` are what this scoring reads."""
    if not output.is_file() or not output.stat().st_size:
        return
    if any(output.samefile(file) for source in sources for file in list_files(source)):
        raise BadInput(f"{output} is a file being scored, and would be lost. Give another --output.")
    titles = _titles(output)
    if not ({"row", "prediction"} <= set(titles) and titles[-2:] == ["warnings", "model_version"]):
        raise BadInput(
            f"{output} is not a score file as crispflow wrote it, and would be lost. "
            "Give another --output, or delete the file first."
        )


def _titles(path: Path) -> list[str]:
    """No titles for a file that we cannot have written, such as a workbook that has gained a sheet."""
    try:
        match Path(path.name.lower().removesuffix(".gz")).suffix:
            case ".parquet":
                from pyarrow.parquet import read_schema

                return read_schema(path).names
            case ".xlsx":
                [sheet] = pd.read_excel(path, sheet_name=None, nrows=0, engine="openpyxl").values()
                return list(sheet)
            case ".jsonl" | ".ndjson":
                return list(pd.read_json(path, lines=True, nrows=1))
            case suffix:
                return list(pd.read_csv(path, sep="\t" if suffix == ".tsv" else ",", nrows=0))
    except Exception:  # each reader has errors of its own, and they all mean the same here
        return []
